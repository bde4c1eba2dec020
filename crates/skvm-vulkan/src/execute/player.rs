//! Plays a list of commands.

use std::cell::LazyCell;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use skvm::Options;
use skvm_raster::Renderer;

use super::bindings::{bindings, decode_written, resource_name};
use super::hazards::Hazards;
use super::rendering::Segment;
use crate::error::{Error, Result};
use crate::objects::heap::Heap;
use crate::objects::query::{Queries, Slot};
use crate::objects::render_pass::Rendering;
use crate::objects::sync::Monitor;
use crate::record::command::{Command, Dispatch, Grid};
use crate::transfer::programs::Programs;

/// What the queue keeps from one submission to the next.
pub struct Player {
    renderer: Renderer,
    programs: Programs,
    monitor: Arc<Monitor>,
    heap: Arc<Heap>,
    /// Timestamps count from here.
    epoch: Instant,
    /// A rendering's views. It is one outside a rendering, and if that isn't multiview.
    view_count: u32,
}

impl Player {
    pub fn new(options: &Options, monitor: Arc<Monitor>, heap: Arc<Heap>) -> Self {
        let (renderer, programs) = (Renderer::with_options(options), Programs::new(options.clone()));
        Player { renderer, programs, monitor, heap, epoch: Instant::now(), view_count: 1 }
    }

    pub fn play(&mut self, mut commands: &[Command]) -> Result {
        while let [command, rest @ ..] = commands {
            self.monitor.check()?;
            commands = rest;
            if let Command::BeginRendering(rendering) = command {
                let length = rest.iter().position(|command| matches!(command, Command::EndRendering));
                let inside;
                (inside, commands) =
                    rest.split_at(length.ok_or_else(|| Error::refused("a render pass never ends"))?);
                self.render(rendering, inside)?;
            } else {
                self.run(command)?;
            }
        }
        Ok(())
    }

    /// Cuts a rendering into segments, and renders each.
    fn render(&mut self, rendering: &Rendering, commands: &[Command]) -> Result {
        self.view_count = rendering.view_mask.count_ones().max(1);
        let hazards = LazyCell::new(|| Hazards::find(rendering, commands));
        let ends_segment = |&position: &usize| match &commands[position] {
            Command::Barrier => hazards.needs_barrier(position),
            command => Segment::ends_with(command),
        };
        let mut start = 0;
        loop {
            let end = (start..commands.len()).find(ends_segment);
            let (part, is_first) =
                (&commands[start..end.map_or(commands.len(), |last| last + 1)], start == 0);
            let segment = Segment { rendering, commands: part, is_first, is_last: end.is_none() };
            let addresses = self.heap.addresses.snapshot();
            segment.render(&mut self.renderer, &mut self.programs, &addresses, self.monitor.cancel_flag())?;
            // Its queries end now that their draws have.
            part.iter().try_for_each(|command| self.run(command))?;
            if segment.is_last {
                self.view_count = 1;
                return Ok(());
            }
            start += part.len();
        }
    }

    /// Runs any command but those that a [`Segment`] does.
    fn run(&mut self, command: &Command) -> Result {
        match command {
            Command::Dispatch(dispatch) => self.dispatch(dispatch)?,

            Command::BeginRendering(_)
            | Command::Draw(_)
            | Command::ClearAttachment { .. }
            | Command::Barrier
            | Command::EndRendering => {}

            Command::CopyBuffer { from, to } => to.span().copy_from(from.span()),
            Command::FillBuffer { to, word } => to.span().fill(*word),
            Command::UpdateBuffer { to, bytes } => to.span().write(0, bytes),
            Command::CopyImage(copy) => copy.run(&mut self.programs)?,
            Command::ClearImage(clear) => clear.run(&mut self.programs)?,
            Command::Blit(blit) => blit.run(&mut self.programs)?,
            Command::Resolve(resolve) => resolve.run(&mut self.renderer)?,

            Command::ResetQueries(queries) => queries.slots().iter().for_each(Slot::reset),
            Command::EndQuery(query) => self.end_query(query),
            Command::WriteTimestamp(query) => {
                query.slots()[0].value.store(self.epoch.elapsed().as_nanos() as u64, Relaxed);
                self.end_query(query);
            }
            // Whatever was going to become available already has, so there is nothing to wait for.
            Command::CopyQueryResults { queries, to, stride, flags } => {
                for (index, slot) in queries.slots().iter().enumerate() {
                    slot.report(*flags, |offset, bytes| to.span().write(index * stride + offset, bytes));
                }
            }

            Command::SetEvent { event, is_set } => event.set(*is_set),
            Command::WaitEvent(event) => self.monitor.wait(|| event.is_set())?,
        }
        Ok(())
    }

    fn dispatch(&self, Dispatch { pipeline, resources, grid }: &Dispatch) -> Result {
        let (base, groups) = match grid {
            Grid::Direct { base, groups } => (*base, *groups),
            Grid::Indirect(record) => ([0; 3], record.span().read(0)),
        };
        if groups.contains(&0) {
            return Ok(());
        }
        let addresses = self.heap.addresses.snapshot();
        let bindings = bindings(&pipeline.uses, resources, &addresses);
        let (cancel, namer) = (self.monitor.cancel_flag(), |descriptor| resource_name(resources, descriptor));
        let has_run = match &pipeline.inspection {
            Some(inspection) => inspection.dispatch([base, groups], &bindings, cancel, &namer)?,
            None => false,
        };
        if !has_run {
            pipeline.compiled.bind(groups, &bindings)?.starting_at(base)?.cancel_on(cancel).run()?;
        }
        decode_written(&pipeline.uses, resources)
    }

    fn end_query(&self, query: &Queries) {
        query.slots_for_views(self.view_count).iter().for_each(Slot::make_available);
        self.monitor.notify();
    }
}
