//! Copies among images and buffers.

use ash::vk;

use super::decode::decode;
use super::programs::{Kernel, Programs};
use super::site::{Site, lone_component};
use crate::error::Result;
use crate::objects::image::Surface;

/// A copy of a box of texels or blocks, to or from an image.
#[derive(Clone)]
pub struct ImageCopy {
    pub from: Site,
    pub to: Site,
    /// Columns and rows of blocks, and planes.
    pub size: [u32; 3],
    pub aspects: vk::ImageAspectFlags,
}

impl ImageCopy {
    pub fn run(&self, programs: &mut Programs) -> Result {
        let (source, target) = (self.from.surface()?, self.to.surface()?);
        let (from, to) = (self.from.format(), self.to.format());
        let [width, height, planes] = joined(self.size, source, target);
        match lone_component(from, self.aspects).or(lone_component(to, self.aspects)) {
            Some(component) => {
                let program = programs.get(Kernel::CopyComponent { from, to, component })?;
                for (y, plane) in rows(height, planes) {
                    let args = [source, target].map(|surface| surface.row(y, plane, width).arg());
                    program.eval(width as usize, &args)?;
                }
            }
            None => {
                for (y, plane) in rows(height, planes) {
                    target.row(y, plane, width).copy_from(source.row(y, plane, width));
                }
            }
        }
        match &self.to {
            Site::Image(site) => decode(site, self.size),
            Site::Buffer(_) => Ok(()),
        }
    }
}

/// The same box with one long row for each plane, if its rows adjoin in both surfaces.
fn joined([width, height, planes]: [u32; 3], source: Surface<'_>, target: Surface<'_>) -> [u32; 3] {
    let adjoins = |surface: Surface<'_>| surface.row_pitch == width as usize * surface.block_bytes;
    if adjoins(source) && adjoins(target) { [width * height, 1, planes] } else { [width, height, planes] }
}

fn rows(height: u32, planes: u32) -> impl Iterator<Item = (u32, u32)> {
    (0..planes).flat_map(move |plane| (0..height).map(move |y| (y, plane)))
}
