//! Finds the descriptor that an image or sampler value names. Such a value is a variable's id and an element.

use std::collections::BTreeMap;

use super::ShaderEmitter;
use crate::builder::{Builder, Memory, U32};
use crate::image::array::{numbered, switch};
use crate::image::sampler::{SamplerKind, SamplerNumbers, SamplerState};
use crate::image::{Image, ImageArray};
use crate::pixel::Texel;
use crate::spirv::analyze::images::{ImageState, ImageType};
use crate::spirv::analyze::resources::{BindingCount, Resource};

/// The id of a variable, and an element of it.
pub(super) type Handle<'b> = [U32<'b>; 2];

enum Images<'b> {
    One(Image<'b>),
    Array(ImageArray<'b>),
}

struct Samplers<'b> {
    distinct: Vec<SamplerKind>,
    /// Which kind each element has. Without it, the first sampler serves them all.
    cases: Option<Memory<'b>>,
    /// It is absent if no kind reads any.
    numbers: Option<Memory<'b>>,
}

const NUMBERS_SIZE: u32 = size_of::<SamplerNumbers>() as u32;

/// A shader's images and samplers on one Builder, by the ids of their variables.
#[derive(Default)]
pub(super) struct ImageBindings<'b> {
    images: BTreeMap<u32, (ImageType, Images<'b>)>,
    samplers: BTreeMap<u32, Samplers<'b>>,
}

impl<'b> ImageBindings<'b> {
    /// Declares two arguments if the resource has images, one if each element has its own sampler, and one if its
    /// samplers have numbers.
    pub fn declare(&mut self, builder: &'b Builder, resource: &Resource, state: &ImageState) {
        let id = resource.variable.id.0;
        if let Some(ty) = state.ty {
            let images = match resource.count {
                BindingCount::One => Images::One(Image::new(builder, state.kinds[0])),
                _ => Images::Array(ImageArray::new(builder, &state.kinds)),
            };
            self.images.insert(id, (ty, images));
        }
        let cases = state.has_sampler_cases.then(|| builder.uniforms(0));
        let numbers = state.has_sampler_numbers().then(|| builder.uniforms(NUMBERS_SIZE));
        if !state.samplers.is_empty() {
            self.samplers.insert(id, Samplers { distinct: state.samplers.clone(), cases, numbers });
        }
    }
}

impl<'b> ShaderEmitter<'_, 'b> {
    /// What `body` makes of the image that `handle` names; zeros if nothing suitable is there.
    ///
    /// The variable is nearly always known. If a shader chooses between them, each that `may_be` it has a case.
    pub(super) fn with_image(
        &self,
        [variable, element]: Handle<'b>,
        may_be: &dyn Fn(ImageType) -> bool,
        body: &dyn Fn(Image<'b>) -> Texel<'b>,
    ) -> Texel<'b> {
        let visit = |ty: ImageType, image: Image<'b>| {
            let is_usable = !image.kind().is_null && ty.mismatch(image.kind()).is_none();
            if is_usable && self.has_room() { body(image) } else { [self.builder.u32(0); 4] }
        };
        let candidates = self.candidates(&self.image_bindings.images, variable);
        switch(
            variable,
            candidates.filter(|(_, (ty, _))| variable.constant().is_some() || may_be(*ty)),
            |(ty, images)| match images {
                Images::One(image) => visit(*ty, *image),
                Images::Array(images) => images.with(element, |image| visit(*ty, image)),
            },
        )
    }

    pub(super) fn with_sampler(
        &self,
        [variable, element]: Handle<'b>,
        body: &dyn Fn(&SamplerState<'b>) -> Texel<'b>,
    ) -> Texel<'b> {
        let b = self.builder;
        switch(variable, self.candidates(&self.image_bindings.samplers, variable), |samplers| {
            let (case, element) =
                samplers.cases.map_or((b.u32(1), b.u32(0)), |cases| (cases.gather32(element), element));
            let numbers =
                samplers.numbers.map_or([b.u32(0); 8], |all| all.index(element, NUMBERS_SIZE).load_words());
            switch(case, numbered(&samplers.distinct), |kind| body(&SamplerState { kind, numbers }))
        })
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
