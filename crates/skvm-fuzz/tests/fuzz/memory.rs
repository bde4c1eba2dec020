//! Random buffers and images for whatever a shader declares. Each touches a guard page on one side.

use skvm::Arg;
use skvm::image::{AddressMode, Dim, Filter, ImageKind, ImageLayout, ImageView, Sampler};
use skvm::pixel::Format;
use skvm::spirv::{Binding, Bindings, Shader};
use skvm_fuzz::spirv::awkward_word;
use skvm_fuzz::{Rng, pick};

use crate::guard_pages::GuardedBytes;

/// The pages that are still free. When they run out, a buffer is empty.
pub struct Lender<'a> {
    pub pages: std::slice::IterMut<'a, GuardedBytes>,
    pub random: &'a mut Rng,
}

impl<'a> Lender<'a> {
    pub fn bytes(&mut self, len: usize) -> &'a mut [u8] {
        let Some(pages) = self.pages.next() else { return &mut [] };
        // Atomics refuse a buffer that isn't aligned.
        let alignment = *pick(&[1, 4, 4, 4], self.random);
        let bytes = pages.beside_guard(len, alignment, self.random.bool());
        let word: fn(&mut Rng) -> u32 = match self.random.usize(..4) {
            0 => awkward_word,
            1 => |random| random.u32(..6),
            2 => |random| (random.f32() * 3.0 - 1.0).to_bits(),
            _ => |random| random.u32(..) >> random.u32(..32),
        };
        bytes.as_chunks_mut().0.fill_with(|| word(self.random).to_le_bytes());
        bytes
    }

    pub fn buffer(&mut self) -> Arg<'a> {
        let len = self.random.usize(..1024) >> pick(&[0, 0, 2, 5], self.random);
        Arg::write(self.bytes(len))
    }

    pub fn bindings(&mut self, shader: &Shader) -> Bindings<'a> {
        let mut bindings = Bindings::new();
        let len = self.random.usize(..130);
        bindings.push_constants(&*self.bytes(len));
        let buffers = [(); 5].map(|()| self.buffer());
        buffers[..3].iter().for_each(|&buffer| _ = bindings.addressable(buffer));
        for (index, declared) in shader.interface().bindings().enumerate() {
            let (set, binding) = (declared.set(), declared.binding());
            bindings.buffer_array(set, binding, &buffers[index % buffers.len()..]);
            bindings.sampler(set, binding, self.sampler());
            bindings.image_array(set, binding, &self.images(declared));
        }
        bindings
    }

    fn images(&mut self, declared: Binding<'_>) -> Vec<ImageView<'a>> {
        let Some(kind) = declared.image_kind() else { return Vec::new() };
        let image = |_| {
            let layout = self.layout(kind);
            ImageView::new(&layout, Arg::write(self.bytes(layout.byte_size().unwrap()))).ok()
        };
        (0..2).filter_map(image).collect()
    }

    fn layout(&mut self, declared: ImageKind) -> ImageLayout {
        let random = &mut *self.random;
        let other = *pick(Format::ALL, random);
        let fits = other.is_integer() == declared.is_integer() && random.bool();
        let format = if fits { other } else { declared.format() };
        let [x, y, z] = [(); 3].map(|()| random.u32(1..6));
        let (size, layers) = match declared.dim() {
            Dim::D1 => ([x, 1, 1], z),
            Dim::D2 => ([x, y, 1], z),
            Dim::D3 => ([x, y, z], 1),
            _ => ([x, x, 1], 6 * z.div_ceil(3)),
        };
        let layout = ImageLayout::new(format, declared.dim(), size).layers(layers);
        if declared.dim() == Dim::D2 && random.usize(..4) == 0 {
            layout.samples(4)
        } else {
            layout.levels(random.u32(1..=x.ilog2() + 1))
        }
    }

    fn sampler(&mut self) -> Sampler {
        use AddressMode::*;
        let modes = [Repeat, MirroredRepeat, ClampToEdge, ClampToBorder, MirrorClampToEdge];
        let [filter, mipmap] = [(); 2].map(|()| *pick(&[Filter::Nearest, Filter::Linear], self.random));
        let sampler = Sampler::new().filter(filter).mipmap(mipmap).address(*pick(&modes, self.random));
        match self.random.usize(..8) {
            0 => sampler.unnormalized(),
            1 => sampler.anisotropy(4.0),
            _ => sampler,
        }
    }
}
