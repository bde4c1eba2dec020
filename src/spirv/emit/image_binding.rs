//! From the value of an image or a sampler, which is a variable's id and an element, to what is bound there.

use std::collections::BTreeMap;

use super::Emitter;
use crate::image::{Image, ImageArray, Sampler, numbered, switch};
use crate::pixel::Texel;
use crate::spirv::BindingCount;
use crate::spirv::images::{ImageState, ImageType};
use crate::spirv::resources::Resource;
use crate::{Builder, Memory, U32};

/// The id of a variable, and an element of it.
pub(super) type Handle<'b> = [U32<'b>; 2];

enum Images<'b> {
    One(Image<'b>),
    Array(ImageArray<'b>),
}

enum Samplers<'b> {
    One(Sampler),
    Array { distinct: Vec<Sampler>, cases: Memory<'b> },
}

/// A shader's images and samplers on one Builder, by the ids of their variables.
#[derive(Default)]
pub(super) struct ImageBindings<'b> {
    images: BTreeMap<u32, (ImageType, Images<'b>)>,
    samplers: BTreeMap<u32, Samplers<'b>>,
}

impl<'b> ImageBindings<'b> {
    /// Declares two arguments if the resource has images, and then one if each element has its own sampler.
    pub fn declare(&mut self, builder: &'b Builder, resource: &Resource, state: &ImageState) {
        let id = resource.variable.id.0;
        if let Some(ty) = state.ty {
            let images = match resource.count {
                BindingCount::One => Images::One(Image::new(builder, state.kinds[0])),
                _ => Images::Array(ImageArray::new(builder, &state.kinds)),
            };
            self.images.insert(id, (ty, images));
        }
        if state.has_sampler_cases {
            let (distinct, cases) = (state.samplers.clone(), builder.uniforms(0));
            self.samplers.insert(id, Samplers::Array { distinct, cases });
        } else if let Some(&sampler) = state.samplers.first() {
            self.samplers.insert(id, Samplers::One(sampler));
        }
    }
}

impl<'b> Emitter<'_, 'b> {
    /// What `body` makes of the image that `handle` names; zeros if nothing suitable is there.
    ///
    /// The variable is nearly always known. If a shader chooses between them, each that `may_be` it has a case.
    pub(super) fn with_image(
        &self,
        [variable, element]: Handle<'b>,
        may_be: &dyn Fn(ImageType) -> bool,
        body: &dyn Fn(Image<'b>) -> Texel<'b>,
    ) -> Texel<'b> {
        let candidates = self.candidates(&self.image_bindings.images, variable);
        switch(
            variable,
            candidates.filter(|(_, (ty, _))| variable.constant().is_some() || may_be(*ty)),
            |(ty, images)| match images {
                Images::One(image) => body(*image),
                Images::Array(images) => images.with(element, |image| match ty.mismatch(image.kind()) {
                    None if self.has_room() => body(image),
                    _ => [self.builder.u32(0); 4],
                }),
            },
        )
    }

    pub(super) fn with_sampler(
        &self,
        [variable, element]: Handle<'b>,
        body: &dyn Fn(Sampler) -> Texel<'b>,
    ) -> Texel<'b> {
        switch(
            variable,
            self.candidates(&self.image_bindings.samplers, variable),
            |samplers| match samplers {
                Samplers::One(sampler) => body(*sampler),
                Samplers::Array { distinct, cases } => {
                    switch(cases.gather32(element), numbered(distinct), body)
                }
            },
        )
    }

    /// The entries that `variable` may name. They stop once the shader is too large, which `check_size` then reports.
    fn candidates<'a, T>(
        &'a self,
        all: &'a BTreeMap<u32, T>,
        variable: U32<'b>,
    ) -> impl Iterator<Item = (u32, &'a T)> {
        let ids = variable.constant().map_or(0..=u32::MAX, |id| id..=id);
        all.range(ids).map(|(&id, entry)| (id, entry)).take_while(|_| self.has_room())
    }
}
