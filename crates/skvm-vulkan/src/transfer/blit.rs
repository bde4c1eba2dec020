//! Blits, which scale, flip and convert.

use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use rayon::prelude::*;
use skvm::image::{Dim, Filter};
use skvm::pixel::Component;

use super::programs::{Kernel, Programs};
use super::site::lone_component;
use crate::error::Result;
use crate::objects::image::Image;
use crate::objects::image_view::{IDENTITY, ImageView, Selection};

/// A thread takes rows of at least this many texels in all, so that a small blit wakes no other.
const TEXELS_PER_TASK: u32 = 1 << 14;

/// A box in some layers of an image.
#[derive(Clone)]
pub struct BlitBox {
    pub image: Arc<Image>,
    pub level: u32,
    pub layers: Range<u32>,
    /// Opposite corners. On any axis, the second may come first.
    pub corners: [[u32; 3]; 2],
}

#[derive(Clone)]
pub struct Blit {
    pub from: BlitBox,
    pub to: BlitBox,
    pub aspects: vk::ImageAspectFlags,
    pub filter: Filter,
}

/// How the target's texels map to the source on one axis.
struct Axis {
    /// The lowest coordinate in the target.
    first: u32,
    count: u32,
    /// Where the lower edge of that texel lies in the source.
    start: f64,
    step: f64,
}

impl Axis {
    fn new(from: &BlitBox, to: &BlitBox, axis: usize) -> Self {
        let mut ends = [0, 1].map(|end| (to.corners[end][axis], f64::from(from.corners[end][axis])));
        ends.sort_by_key(|end| end.0);
        let [(first, start), (last, end)] = ends;
        Axis { first, count: last - first, start, step: (end - start) / f64::from(last - first) }
    }

    /// Where the centre of the target's texel `index` lies in the source.
    fn centre(&self, index: u32) -> f64 {
        self.start + (f64::from(index) + 0.5) * self.step
    }
}

impl Blit {
    pub fn run(&self, programs: &mut Programs) -> Result {
        for (from_layer, to_layer) in self.from.layers.clone().zip(self.to.layers.clone()) {
            // A lookup gives depth or stencil, but not both.
            for aspect in
                [vk::ImageAspectFlags::COLOR, vk::ImageAspectFlags::DEPTH, vk::ImageAspectFlags::STENCIL]
            {
                if self.aspects.contains(aspect) {
                    self.run_layer(programs, aspect, from_layer, to_layer)?;
                }
            }
        }
        Ok(())
    }

    fn run_layer(&self, programs: &mut Programs, aspect: vk::ImageAspectFlags, from: u32, to: u32) -> Result {
        let source = self.source(from, aspect)?;
        let source = source.texels.view();
        let format = self.to.image.shape.format.texel;
        let program = programs.get(Kernel::Blit {
            from: source.kind(),
            filter: self.filter,
            to: format,
            component: lone_component(format, aspect),
        })?;
        let [x, y, z] = [0, 1, 2].map(|axis| Axis::new(&self.from, &self.to, axis));
        let target = self.to.image.surface(self.to.level, [x.first, y.first, z.first + to])?;

        let rows_per_task = TEXELS_PER_TASK.div_ceil(x.count.max(1)) as usize;
        (0..y.count * z.count).into_par_iter().with_min_len(rows_per_task).try_for_each(|row| {
            let (row, slice) = (row % y.count, row / y.count);
            let params =
                [x.start, y.centre(row), z.centre(slice), x.step].map(|value| (value as f32).to_bits());
            let [descriptor, texels] = source.args();
            let args = [descriptor, texels, target.row(row, slice, x.count).arg()];
            Ok(program.eval_with_params(x.count as usize, params, &args)?)
        })
    }

    fn source(&self, layer: u32, aspect: vk::ImageAspectFlags) -> Result<ImageView> {
        let BlitBox { image, level, .. } = &self.from;
        let format = image.shape.format;
        let selection = Selection {
            format,
            dim: if image.shape.is_volume { Dim::D3 } else { Dim::D2 },
            levels: *level..level + 1,
            layers: layer..layer + 1,
            swizzle: IDENTITY,
            is_stencil: lone_component(format.texel, aspect) == Some(Component::Stencil),
        };
        ImageView::new(image.clone(), selection)
    }
}
