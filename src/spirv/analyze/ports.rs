//! Interface matching: gives each word of an `Input` or `Output` variable its location and component, or built-in.

use spirv::{BuiltIn, Capability, Decoration, StorageClass};

use super::Analyzed;
use super::globals::Variable;
use super::types::{Kind, Scalar, TypeId};
use crate::builder::{F32, U32};
use crate::spirv::error::{Result, invalid, unsupported};

/// The most clip distances that a shader can have, and the most cull distances.
pub const MAX_DISTANCES: u32 = 8;

/// A stage's locations are below this.
const LOCATIONS: u32 = 64;

/// One 32-bit word that goes into or comes out of a vertex or fragment shader.
///
/// Most are named after SPIR-V's built-ins, and a number in one counts its components or elements. A 16-bit value
/// is widened to a word, and a 64-bit one takes two, low first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Port {
    /// Part of an attribute, of a value passed between the stages, or of a colour.
    Location {
        /// Its `Location`.
        location: u32,
        /// From 0 to 3.
        component: u32,
    },
    /// Part of the colour with `Index` 1, for dual-source blending.
    SecondColor(u32),
    /// A vertex's position in clip space.
    Position(u32),
    /// In pixels.
    PointSize,
    /// A primitive is cut where this turns negative.
    ClipDistance(u32),
    /// A primitive is dropped if this is negative at all its vertices.
    CullDistance(u32),
    /// The vertex's index, including the base vertex.
    VertexIndex,
    /// The instance's index, including the base instance.
    InstanceIndex,
    /// What the draw adds to each index, or its first vertex if it has no indices.
    BaseVertex,
    /// The draw's first instance.
    BaseInstance,
    /// The draw's position among several that were issued together.
    DrawIndex,
    /// Which view is being drawn.
    ViewIndex,
    /// The x and y in pixels, the depth, and one over `w`.
    FragCoord(u32),
    /// Nonzero if the primitive faces the front.
    FrontFacing,
    /// The position within a point, from 0 to 1.
    PointCoord(u32),
    /// The primitive's position in its instance.
    PrimitiveId,
    /// Which sample is being shaded.
    SampleId,
    /// Where that is in its pixel, from 0 to 1.
    SamplePosition(u32),
    /// A bit for each sample that is covered; as an output, for each that may stay so.
    SampleMask,
    /// Replaces the interpolated depth.
    FragDepth,
    /// The framebuffer's layer.
    Layer,
    /// Which viewport is in use.
    ViewportIndex,
}

/// How a fragment shader's input varies over a primitive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Interpolation {
    /// Linearly in clip space.
    #[default]
    Perspective,
    /// Linearly in the window.
    Linear,
    /// It is the provoking vertex's everywhere.
    Flat,
}

/// Where in its pixel an input is wanted.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum SamplePoint<'b> {
    /// At the sample that is being shaded, or at the centre if they are all shaded at once.
    Own,
    /// Somewhere that is inside the primitive too.
    Centroid,
    /// At the sample with this number.
    Sample(U32<'b>),
    /// This many pixels from the centre.
    Offset([F32<'b>; 2]),
}

/// What a word of a variable is connected to.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Link {
    Port(Port),
    /// A word of a built-in that the emitter works out for itself.
    Internal(BuiltIn, usize),
    Nothing,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Word {
    pub link: Link,
    pub scalar: Scalar,
    pub qualifiers: Qualifiers,
}

/// The decorations that a struct's members inherit.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Qualifiers {
    pub interpolation: Interpolation,
    pub is_centroid: bool,
    pub is_per_sample: bool,
    is_second_color: bool,
    component: u32,
    built_in: Option<u32>,
}

/// A stage's inputs, or its outputs.
#[derive(Debug, Default)]
pub(crate) struct Side {
    pub variables: Vec<(Variable, Vec<Word>)>,
    /// In order, and each once.
    pub ports: Vec<Port>,
}

impl Side {
    pub fn new(shader: &Analyzed, class: StorageClass) -> Result<Self> {
        let mut side = Side::default();
        for &variable in shader.variables_in(class) {
            let is_block = matches!(shader.globals.types[variable.pointee].kind, Kind::Struct { .. });
            let mut walk = Walk { shader, is_block, location: None, words: Vec::new() };
            walk.variable(&variable).map_err(|error| shader.globals.blame(error, variable.id))?;
            side.variables.push((variable, walk.words));
        }
        side.ports = side.words().filter_map(Word::port).collect();
        side.ports.sort_unstable();
        side.ports.dedup();
        Ok(side)
    }

    pub fn words(&self) -> impl Iterator<Item = &Word> {
        self.variables.iter().flat_map(|(_, words)| words)
    }
}

impl Word {
    pub fn port(&self) -> Option<Port> {
        if let Link::Port(port) = self.link { Some(port) } else { None }
    }

    /// What the shader holds when its port has this value.
    pub fn narrow<'b>(&self, value: U32<'b>) -> U32<'b> {
        match self.scalar {
            Scalar::Float { bits: 16 } => value.as_f32().to_f16_bits(),
            Scalar::Int { bits: bits @ ..32, .. } => value & ((1u32 << bits) - 1),
            _ => value,
        }
    }

    /// What the port gets when the shader holds this value.
    pub fn widen<'b>(&self, value: U32<'b>) -> U32<'b> {
        match self.scalar {
            Scalar::Float { bits: 16 } => value.f16_bits_to_f32().as_u32(),
            Scalar::Int { bits: bits @ ..32, is_signed: true } => {
                let spare = 32 - bits as i32;
                (value.as_i32() << spare >> spare).as_u32()
            }
            _ => value,
        }
    }
}

/// Lists the words of one variable.
struct Walk<'a> {
    shader: &'a Analyzed,
    is_block: bool,
    /// The next free location.
    location: Option<u32>,
    words: Vec<Word>,
}

impl Walk<'_> {
    fn variable(&mut self, variable: &Variable) -> Result<()> {
        let globals = &self.shader.globals;
        if globals.types[variable.pointee].parts > 16 * LOCATIONS {
            unsupported!("more than {LOCATIONS} locations");
        }
        self.decorated(variable.pointee, Qualifiers::default(), |kind| {
            globals.module.decorations.get(variable.id, kind)
        })
    }

    /// A variable or a member.
    fn decorated(
        &mut self,
        ty: TypeId,
        outer: Qualifiers,
        decoration: impl Fn(Decoration) -> Option<u32>,
    ) -> Result<()> {
        let has = |kind| decoration(kind).is_some();
        self.location = decoration(Decoration::Location).or(self.location);
        let qualifiers = Qualifiers {
            interpolation: match (has(Decoration::Flat), has(Decoration::NoPerspective)) {
                (true, _) => Interpolation::Flat,
                (_, true) => Interpolation::Linear,
                _ => outer.interpolation,
            },
            is_centroid: outer.is_centroid || has(Decoration::Centroid),
            is_per_sample: outer.is_per_sample || has(Decoration::Sample),
            is_second_color: decoration(Decoration::Index).map_or(outer.is_second_color, |index| index == 1),
            component: decoration(Decoration::Component).unwrap_or(0),
            built_in: decoration(Decoration::BuiltIn),
        };
        self.value(ty, qualifiers, self.words.len())
    }

    /// `first` is where the words of the variable or member that it is part of start.
    fn value(&mut self, ty: TypeId, qualifiers: Qualifiers, first: usize) -> Result<()> {
        let globals = &self.shader.globals;
        let declared = &globals.types[ty];
        match (&declared.kind, declared.scalar, globals.types.elements(ty)) {
            (Kind::Scalar(_) | Kind::Vector { .. }, Some(scalar), _) => {
                self.vector(scalar, declared.words, qualifiers, first)
            }
            (_, _, Some((element, count))) => {
                (0..count).try_for_each(|_| self.value(element, qualifiers, first))
            }
            (Kind::Struct { .. }, ..) => {
                (0..).zip(globals.types.members(ty)).try_for_each(|(index, member)| {
                    let decoration = |kind| globals.module.decorations.of_member(declared.id, index, kind);
                    self.decorated(member.ty, qualifiers, &decoration as &dyn Fn(Decoration) -> Option<u32>)
                })
            }
            _ => unsupported!("a pointer or an image as an input or output"),
        }
    }

    fn vector(&mut self, scalar: Scalar, words: u32, mut qualifiers: Qualifiers, first: usize) -> Result<()> {
        if !matches!(scalar, Scalar::Float { bits: ..=32 }) {
            qualifiers.interpolation = Interpolation::Flat;
        }
        let components = qualifiers.component % 4..qualifiers.component % 4 + words;
        for component in components.clone() {
            let link = match (qualifiers.built_in, self.location.map(|at| at.saturating_add(component / 4))) {
                (Some(built_in), _) => self.built_in(built_in, (self.words.len() - first) as u32)?,
                (None, Some(_)) if qualifiers.is_second_color => Link::Port(Port::SecondColor(component % 4)),
                (None, Some(location @ ..LOCATIONS)) => {
                    Link::Port(Port::Location { location, component: component % 4 })
                }
                (None, Some(location)) => unsupported!("location {location}; the last is {}", LOCATIONS - 1),
                (None, None) => invalid!("an input or output has neither a Location nor a BuiltIn"),
            };
            self.words.push(Word { link, scalar, qualifiers });
        }
        self.location = self.location.map(|location| location.saturating_add(components.end.div_ceil(4)));
        Ok(())
    }

    fn built_in(&self, number: u32, word: u32) -> Result<Link> {
        use BuiltIn::*;
        let module = &self.shader.globals.module;
        let Some(built_in) = BuiltIn::from_u32(number) else { unsupported!("built-in {number}") };
        // glslang puts both arrays of distances in every `gl_PerVertex`, but declares their capabilities only if they
        // are used. A variable of its own counts regardless: Zink declares nothing for OpenGL's clip planes.
        let is_unused = |capability| self.is_block && !module.declares(capability);
        Ok(Link::Port(match (built_in, word) {
            (ClipDistance, _) if is_unused(Capability::ClipDistance) => return Ok(Link::Nothing),
            (CullDistance, _) if is_unused(Capability::CullDistance) => return Ok(Link::Nothing),
            (ClipDistance, ..MAX_DISTANCES) => Port::ClipDistance(word),
            (CullDistance, ..MAX_DISTANCES) => Port::CullDistance(word),
            (Position, ..4) => Port::Position(word),
            (FragCoord, ..4) => Port::FragCoord(word),
            (PointCoord, ..2) => Port::PointCoord(word),
            (SamplePosition, ..2) => Port::SamplePosition(word),
            (SampleMask, 1..) => return Ok(Link::Nothing),
            (SampleMask, 0) => Port::SampleMask,
            (PointSize, 0) => Port::PointSize,
            (VertexIndex, 0) => Port::VertexIndex,
            (InstanceIndex, 0) => Port::InstanceIndex,
            (BaseVertex, 0) => Port::BaseVertex,
            (BaseInstance, 0) => Port::BaseInstance,
            (DrawIndex, 0) => Port::DrawIndex,
            (ViewIndex, 0) => Port::ViewIndex,
            (FrontFacing, 0) => Port::FrontFacing,
            (PrimitiveId, 0) => Port::PrimitiveId,
            (SampleId, 0) => Port::SampleId,
            (FragDepth, 0) => Port::FragDepth,
            (Layer, 0) => Port::Layer,
            (ViewportIndex, 0) => Port::ViewportIndex,
            (ClipDistance | CullDistance, _) => unsupported!("more than {MAX_DISTANCES} of {built_in:?}"),
            _ => return Ok(Link::Internal(built_in, word as usize)),
        }))
    }
}
