//! A render pass: attachments in the caller's memory, and the draws that go into them.

use std::collections::BTreeMap;
use std::ops::Range;

use skvm::pixel::{Component, Format};

use crate::attachment::Attachment;
use crate::draw::Draw;
use crate::error::Error;
use crate::grid::{Grid, MAX_SIZE, Rect, Samples};
use crate::layout::tile::Formats;
use crate::layout::transfer::TransferUniforms;

/// Colour attachments have locations below this.
pub const MAX_COLOR_ATTACHMENTS: u32 = 8;

/// What [`Pass::clear_rect`] clears, and to what value.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Clear {
    /// A colour attachment.
    Color {
        /// The attachment's location.
        location: u32,
        /// The texel as a shader would write it: integers, or else the bits of floats.
        bits: [u32; 4],
    },
    /// Depth.
    Depth(f32),
    /// Stencil.
    Stencil(u8),
}

/// A clear among the draws of a pass.
#[derive(Clone, Debug)]
pub(crate) struct ClearRect {
    pub clear: Clear,
    pub rect: Rect,
    /// How many draws come before it.
    pub position: usize,
}

/// Attachments, and what to draw on them. Nothing happens until a [`Renderer`](crate::Renderer) is given it.
///
/// Draws reach the attachments in order. What their shaders store elsewhere is in no particular order, so a pass can't read
/// what it writes: that takes a second pass.
#[derive(Clone, Debug)]
#[must_use]
pub struct Pass<'a> {
    pub(crate) grid: Grid,
    area: Rect,
    colors: BTreeMap<u32, Attachment<'a>>,
    depth_stencil: Option<Attachment<'a>>,
    pub(crate) draws: Vec<Draw<'a>>,
    pub(crate) clears: Vec<ClearRect>,
}

impl<'a> Pass<'a> {
    /// A framebuffer with one sample in each pixel, and no attachments yet.
    pub fn new(width: u32, height: u32) -> Self {
        let grid = Grid { size: [width, height], samples: Samples::One };
        Pass {
            grid,
            area: Rect::EVERYWHERE,
            colors: BTreeMap::new(),
            depth_stencil: None,
            draws: Vec::new(),
            clears: Vec::new(),
        }
    }

    /// Sets the number of samples in each pixel of every attachment.
    pub fn samples(mut self, samples: Samples) -> Self {
        self.grid.samples = samples;
        self
    }

    /// Sets the render area. No pixel outside these columns and rows is cleared, drawn, stored or resolved.
    pub fn area(self, columns: Range<u32>, rows: Range<u32>) -> Self {
        Pass { area: Rect([columns, rows]), ..self }
    }

    /// Receives the fragment shader's output at `location`.
    pub fn color(mut self, location: u32, attachment: Attachment<'a>) -> Self {
        self.colors.insert(location, attachment);
        self
    }

    /// Holds depth, stencil or both. A test always passes if the attachment lacks its aspect.
    pub fn depth_stencil(self, attachment: Attachment<'a>) -> Self {
        Pass { depth_stencil: Some(attachment), ..self }
    }

    /// Adds a draw after the others.
    pub fn draw(mut self, draw: Draw<'a>) -> Self {
        self.draws.push(draw);
        self
    }

    /// Clears every sample of a rectangle, after the draws that have been added and before those that follow.
    ///
    /// It does nothing if the pass has no such attachment, or the attachment has no such aspect.
    pub fn clear_rect(mut self, clear: Clear, columns: Range<u32>, rows: Range<u32>) -> Self {
        self.clears.push(ClearRect { clear, rect: Rect([columns, rows]), position: self.draws.len() });
        self
    }

    /// The part of the render area that is inside the framebuffer.
    pub(crate) fn visible_area(&self) -> Rect {
        self.area.intersect(&self.grid.bounds())
    }

    /// In the order of [`Formats::all`].
    pub(crate) fn attachments(&self) -> impl Iterator<Item = &Attachment<'a>> {
        self.colors.values().chain(&self.depth_stencil)
    }

    /// Checks the size and the attachments.
    pub(crate) fn describe(&self) -> Result<(Formats, Vec<TransferUniforms>), Error> {
        let [width, height] = self.grid.size;
        if !self.grid.size.iter().all(|side| (1..=MAX_SIZE).contains(side)) {
            return Err(Error::Size { width, height });
        }
        let area_start = self.visible_area().start();
        let locations = self.colors.keys().copied().map(Some).chain([None]);
        let uniforms = self.attachments().zip(locations).map(|(attachment, location)| {
            let checked = check_role(attachment.format, location)
                .and_then(|()| attachment.uniforms(self.grid, area_start));
            checked.map_err(|reason| Error::Attachment { location, reason })
        });
        let formats = Formats {
            samples: self.grid.samples,
            colors: self.colors.iter().map(|(&location, attachment)| (location, attachment.format)).collect(),
            depth_stencil: self.depth_stencil.map(|attachment| attachment.format),
        };
        Ok((formats, uniforms.collect::<Result<_, _>>()?))
    }
}

/// Adds draws after the others.
impl<'a> Extend<Draw<'a>> for Pass<'a> {
    fn extend<I: IntoIterator<Item = Draw<'a>>>(&mut self, draws: I) {
        self.draws.extend(draws);
    }
}

fn check_role(format: Format, location: Option<u32>) -> Result<(), String> {
    match (location, format.has(Component::Depth) || format.has(Component::Stencil)) {
        (Some(MAX_COLOR_ATTACHMENTS..), _) => Err(format!("locations end at {}", MAX_COLOR_ATTACHMENTS - 1)),
        (Some(_), true) => Err(format!("{format} holds no colour")),
        (None, false) => Err(format!("{format} holds neither depth nor stencil")),
        _ => Ok(()),
    }
}
