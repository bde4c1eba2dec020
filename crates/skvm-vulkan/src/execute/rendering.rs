//! Turns a rendering into the rasterizer's passes: one for each layer or view, between each two barriers.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use ash::vk;
use skvm::spirv::Bindings;
use skvm_raster::Error::{Compile, Spirv};
use skvm_raster::{Attachment, Clear, Pass, Renderer, Samples};

use super::bindings::{bindings, decode_written, resource_name};
use super::draw::{columns_and_rows, debug_log, raster_draws};
use crate::error::Result;
use crate::objects::image_view::ImageView;
use crate::objects::memory::Addressable;
use crate::objects::render_pass::{Rendering, Target};
use crate::record::command::{Command, Draw};
use crate::transfer::copy::ImageCopy;
use crate::transfer::decode::decode_view;
use crate::transfer::programs::Programs;
use crate::transfer::site::{ImageSite, Site};

/// Commands of a rendering that have no barrier between them, or none that matters.
pub struct Segment<'a> {
    pub rendering: &'a Rendering,
    pub commands: &'a [Command],
    /// Only the first clears the attachments.
    pub is_first: bool,
    /// Only the last resolves or discards them.
    pub is_last: bool,
}

/// The bindings of a segment's draws. A draw that binds nothing new shares those of the one before.
struct DrawBindings<'a> {
    distinct: Vec<Bindings<'a>>,
    /// Which of those each draw has.
    indices: Vec<usize>,
}

impl<'a> DrawBindings<'a> {
    fn new(draws: impl Iterator<Item = &'a Draw>, addresses: &'a Addressable) -> Self {
        let (mut distinct, mut indices, mut last) = (Vec::new(), Vec::new(), None);
        for Draw { pipeline, resources, .. } in draws {
            let key = (Arc::as_ptr(pipeline), Arc::as_ptr(resources));
            if last.replace(key) != Some(key) {
                distinct.push(bindings(&pipeline.uses, resources, addresses));
            }
            indices.push(distinct.len() - 1);
        }
        DrawBindings { distinct, indices }
    }
}

impl<'a> Segment<'a> {
    /// Whether a command other than a barrier is the last of its segment.
    ///
    /// The rasterizer can't read in a pass what it writes there, so a wait ends one. So does a draw with probes,
    /// which makes its shadow memory the only one in use, and tells whose findings are whose.
    pub fn ends_with(command: &Command) -> bool {
        match command {
            Command::WaitEvent(_) => true,
            Command::Draw(draw) => debug_log(draw).is_some(),
            _ => false,
        }
    }

    pub fn render(
        &self,
        renderer: &mut Renderer,
        programs: &mut Programs,
        addresses: &Addressable,
        cancel: &AtomicBool,
    ) -> Result {
        let Rendering { area, layer_count, view_mask, colors, .. } = self.rendering;
        if area.extent.width == 0 || area.extent.height == 0 {
            return Ok(());
        }
        let bindings = DrawBindings::new(self.draws(), addresses);
        let layers = match *view_mask {
            0 => Vec::from_iter(0..*layer_count),
            mask => Vec::from_iter((0..u32::BITS).filter(|view| mask >> view & 1 == 1)),
        };
        for layer in layers {
            let mut render = || -> Result<_> {
                Ok(renderer
                    .render_until(&self.with_commands(self.empty_pass(layer)?, layer, &bindings), cancel))
            };
            let mut outcome = render()?;
            let must_retry = self.report_probes(&outcome);
            if must_retry {
                outcome = render()?;
            }
            outcome?;
            if self.is_last {
                self.resolve_depth_stencil(programs, layer)?;
            }
        }
        for Target { view, resolve, .. } in colors.iter().flatten() {
            [view].into_iter().chain(resolve).try_for_each(|view| decode_view(view))?;
        }
        self.draws().try_for_each(|draw| decode_written(&draw.pipeline.uses, &draw.resources))
    }

    /// Reports what the last draw's probes logged. Returns true if the draw couldn't run with them: it then loses
    /// them, and the pass must be rendered again.
    fn report_probes(&self, outcome: &Result<(), skvm_raster::Error>) -> bool {
        let Some(Command::Draw(draw)) = self.commands.last() else { return false };
        let (Some(inspection), Some(_)) = (&draw.pipeline.inspection, debug_log(draw)) else { return false };
        inspection.report_draws(&|descriptor| resource_name(&draw.resources, descriptor));
        // These errors come before anything is drawn.
        let Err(error @ (Spirv(_) | Compile(_) | skvm_raster::Error::Bindings { .. })) = outcome else {
            return false;
        };
        inspection.abandon(error);
        true
    }

    fn draws(&self) -> impl Iterator<Item = &'a Draw> + use<'a> {
        self.commands.iter().filter_map(|command| match command {
            Command::Draw(draw) => Some(draw),
            _ => None,
        })
    }

    fn with_commands<'p>(&self, mut pass: Pass<'p>, layer: u32, bindings: &'p DrawBindings<'p>) -> Pass<'p>
    where
        'a: 'p,
    {
        let is_multiview = self.rendering.view_mask != 0;
        let mut bindings = bindings.indices.iter().map(|&index| &bindings.distinct[index]);
        for command in self.commands {
            match command {
                // No shader can choose a layer, so without multiview everything is drawn on the first.
                Command::Draw(draw) if is_multiview || layer == 0 => {
                    let bindings = bindings.next().expect("each draw has bindings");
                    pass.extend(raster_draws(draw, self.rendering, bindings, layer));
                }
                Command::ClearAttachment { clear, rect, layers }
                    if (is_multiview || layers.contains(&layer)) && self.is_attached(*clear) =>
                {
                    let (columns, rows) = columns_and_rows(*rect);
                    pass = pass.clear_rect(*clear, columns, rows);
                }
                _ => {}
            }
        }
        pass
    }

    fn is_attached(&self, clear: Clear) -> bool {
        match clear {
            Clear::Depth(_) => self.rendering.depth.is_some(),
            Clear::Stencil(_) => self.rendering.stencil.is_some(),
            _ => true,
        }
    }

    /// A layer's attachments, with nothing to draw yet.
    fn empty_pass(&self, layer: u32) -> Result<Pass<'a>> {
        let Rendering { area, colors, depth, stencil, .. } = self.rendering;
        let samples = match colors.iter().chain([depth, stencil]).flatten().next() {
            Some(target) => Samples::from_count(target.view.image.shape.samples),
            None => self.draws().next().map(|draw| draw.pipeline.samples),
        };
        let (columns, rows) = columns_and_rows(*area);
        let mut pass =
            Pass::new(columns.end, rows.end).samples(samples.unwrap_or(Samples::One)).area(columns, rows);
        for (location, target) in (0..).zip(colors) {
            if let Some(target) = target {
                pass = pass.color(location, self.color(target, layer)?);
            }
        }
        if let Some(Target { view, .. }) = depth.as_ref().or(stencil.as_ref()) {
            pass = pass.depth_stencil(self.depth_stencil(view, layer)?);
        }
        Ok(pass)
    }

    fn color(&self, target: &'a Target, layer: u32) -> Result<Attachment<'a>> {
        let mut attachment = attachment(&target.view, layer)?;
        if let Some(bits) = self.clear_value(target, layer) {
            attachment = attachment.clear_bits(bits);
        }
        if let (true, Some(resolve)) = (self.is_last, &target.resolve) {
            let surface = resolve.layer(layer)?;
            attachment = attachment.resolve_to(surface.bytes.arg()).resolve_row_stride(surface.row_pitch);
        }
        Ok(if self.is_last && !target.is_stored { attachment.discard() } else { attachment })
    }

    /// If either aspect is needed, both are stored. One that wasn't attached gets back what was loaded.
    fn depth_stencil(&self, view: &'a ImageView, layer: u32) -> Result<Attachment<'a>> {
        let Rendering { depth, stencil, .. } = self.rendering;
        let mut attachment = attachment(view, layer)?;
        if let Some([bits, ..]) = depth.as_ref().and_then(|depth| self.clear_value(depth, layer)) {
            attachment = attachment.clear_depth(f32::from_bits(bits));
        }
        if let Some([value, ..]) = stencil.as_ref().and_then(|stencil| self.clear_value(stencil, layer)) {
            attachment = attachment.clear_stencil(value as u8);
        }
        let is_needed =
            depth.iter().chain(stencil).any(|target| target.is_stored || target.resolve.is_some());
        Ok(if self.is_last && !is_needed { attachment.discard() } else { attachment })
    }

    /// Copies the first sample. The rasterizer would resolve both aspects, and Vulkan may ask for only one.
    fn resolve_depth_stencil(&self, programs: &mut Programs, layer: u32) -> Result {
        let Rendering { area, depth, stencil, .. } = self.rendering;
        let (columns, rows) = columns_and_rows(*area);
        let site = |view: &ImageView| {
            let origin = [columns.start, rows.start, view.first_plane(layer)];
            Site::Image(ImageSite { image: view.image.clone(), level: view.selection.levels.start, origin })
        };
        let size = [columns.len() as u32, rows.len() as u32, 1];
        for (target, aspects) in
            [(depth, vk::ImageAspectFlags::DEPTH), (stencil, vk::ImageAspectFlags::STENCIL)]
        {
            if let Some(Target { view, resolve: Some(resolve), .. }) = target {
                ImageCopy { from: site(view), to: site(resolve), size, aspects }.run(programs)?;
            }
        }
        Ok(())
    }

    fn clear_value(&self, target: &Target, layer: u32) -> Option<[u32; 4]> {
        let view = if self.rendering.view_mask == 0 { 0 } else { layer };
        (self.is_first && target.cleared_views >> view & 1 == 1).then_some(target.clear_value)
    }
}

fn attachment(view: &ImageView, layer: u32) -> Result<Attachment<'_>> {
    let surface = view.layer(layer)?;
    let attachment = Attachment::new(view.format(), surface.bytes.arg());
    Ok(attachment.row_stride(surface.row_pitch).sample_stride(surface.plane_pitch))
}
