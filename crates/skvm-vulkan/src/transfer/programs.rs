//! The programs that transfers run, each compiled when it is first needed.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use skvm::image::{AddressMode, Dim, Filter, Image, ImageKind, Lookup, Sampler};
use skvm::pixel::{Component, Format, Packed, Texel};
use skvm::{Builder, Options, Place, Program};

use crate::error::Result;

/// A program for a row of texels. Where it names a component, it writes that one and keeps the other.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kernel {
    /// Its arguments are the source and the target.
    CopyComponent { from: Format, to: Format, component: Component },
    /// Its argument is the target. Its parameters are a colour, or a depth and a stencil value.
    Clear { format: Format, component: Option<Component> },
    /// Its arguments are the source's two, and the target. Its parameters are floats: where in the source the row
    /// starts, as x, y and z, and how far x moves for each texel. The first sample is half a step along.
    Blit { from: ImageKind, filter: Filter, to: Format, component: Option<Component> },
}

pub struct Programs {
    options: Options,
    compiled: HashMap<Kernel, Program>,
}

impl Programs {
    pub fn new(options: Options) -> Self {
        Programs { options, compiled: HashMap::new() }
    }

    pub fn get(&mut self, kernel: Kernel) -> Result<&Program> {
        Ok(match self.compiled.entry(kernel) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let b = Builder::new();
                kernel.record(&b);
                entry.insert(b.compile(&self.options)?)
            }
        })
    }
}

impl Kernel {
    fn record(self, b: &Builder) {
        match self {
            Kernel::CopyComponent { from, to, component } => {
                let (source, target) = (b.varying(from.size()), b.varying(to.size()));
                let field = from.load_packed(source).field(component);
                let texel = Packed::from_words(to, [b.u32(0); 4]).with_field(component, field);
                store(texel, to, target, Some(component));
            }
            Kernel::Clear { format, component } => {
                let value = [0, 1, 2, 3].map(|index| b.param(index));
                let texel = format.encode(value).with_field(Component::Stencil, value[1]);
                store(texel, format, b.varying(format.size()), component);
            }
            Kernel::Blit { from, filter, to, component } => {
                let value = sample_row(b, from, filter);
                let texel = match component {
                    Some(Component::Stencil) => to.encode(value).with_field(Component::Stencil, value[0]),
                    _ => to.encode(value),
                };
                store(texel, to, b.varying(to.size()), component);
            }
        }
    }
}

fn sample_row(b: &Builder, kind: ImageKind, filter: Filter) -> Texel<'_> {
    let [start, y, z, step] = [0, 1, 2, 3].map(|index| b.param(index).as_f32());
    let x = (b.lane_id().as_i32().to_f32() + 0.5).mul_add(step, start);
    let lookup = if kind.dim() == Dim::D3 { Lookup::at([x, y, z]) } else { Lookup::at([x, y]) };
    let sampler = Sampler::new().filter(filter).address(AddressMode::ClampToEdge).unnormalized();
    Image::new(b, kind).sample(&sampler, lookup)
}

fn store<'b>(texel: Packed<'b>, format: Format, place: Place<'b>, only: Option<Component>) {
    match only {
        Some(only) => texel.merge(format.load_packed(place), |component| component == only).store(place),
        None => texel.store(place),
    }
}
