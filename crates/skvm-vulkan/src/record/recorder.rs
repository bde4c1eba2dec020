//! A command buffer, while it is recorded and after.

use std::sync::Arc;

use ash::vk;

use super::command::{Command, Dispatch, Draw, DrawSource, Grid};
use super::state::{BoundSet, DrawState, Resources};
use crate::error::{Error, Result};
use crate::objects::descriptor_set::Contents;
use crate::objects::dynamic_state::DynamicState;
use crate::objects::pipeline::{ComputePipeline, GraphicsPipeline, Pipeline};
use crate::objects::query::Queries;
use crate::objects::render_pass::RenderPassInstance;
use crate::objects::set_layout::SetLayout;

#[derive(Default)]
pub struct Recorder {
    commands: Vec<Command>,
    /// What `commands` became when recording ended. A submission shares it.
    finished: Option<Arc<Vec<Command>>>,
    /// Recording commands return nothing, so their first error waits for `vkEndCommandBuffer`.
    failure: Option<vk::Result>,

    compute_pipeline: Option<Arc<ComputePipeline>>,
    compute_resources: Arc<Resources>,
    graphics_pipeline: Option<Arc<GraphicsPipeline>>,
    graphics_resources: Arc<Resources>,
    draw_state: Arc<DrawState>,
    occlusion_query: Option<Queries>,
    /// The render pass that has begun, and the index of its current subpass.
    render_pass: Option<(RenderPassInstance, usize)>,
}

impl Recorder {
    pub fn push(&mut self, command: Command) {
        self.commands.push(command);
    }

    pub fn fail(&mut self, code: vk::Result) {
        self.failure.get_or_insert(code);
    }

    /// Ends recording, and lets go of what is bound.
    pub fn finish(&mut self) -> Result {
        let Recorder { commands, failure, .. } = std::mem::take(self);
        failure.map_or(Ok(()), Err)?;
        self.finished = Some(Arc::new(commands));
        Ok(())
    }

    pub fn finished(&self) -> Result<Arc<Vec<Command>>> {
        self.finished.clone().ok_or_else(|| Error::refused("a command buffer is used before it is recorded"))
    }

    pub fn bind_pipeline(&mut self, pipeline: &Pipeline) {
        match pipeline {
            Pipeline::Compute(pipeline) => self.compute_pipeline = Some(pipeline.clone()),
            Pipeline::Graphics(pipeline) => {
                self.dynamic_state().bind(&pipeline.fixed, &pipeline.dynamic);
                self.graphics_pipeline = Some(pipeline.clone());
            }
        }
    }

    /// The draws that are already recorded keep the state that they had.
    pub fn draw_state(&mut self) -> &mut DrawState {
        Arc::make_mut(&mut self.draw_state)
    }

    pub fn dynamic_state(&mut self) -> &mut DynamicState {
        &mut self.draw_state().dynamic
    }

    pub fn resources(&mut self, bind_point: vk::PipelineBindPoint) -> &mut Resources {
        Arc::make_mut(match bind_point {
            vk::PipelineBindPoint::COMPUTE => &mut self.compute_resources,
            _ => &mut self.graphics_resources,
        })
    }

    /// The descriptors that are pushed to a set. They build on those already there, if the layout is the same.
    pub fn pushed_set(
        &mut self,
        bind_point: vk::PipelineBindPoint,
        set: u32,
        layout: &Arc<SetLayout>,
    ) -> &mut Contents {
        let slot = &mut self.resources(bind_point).sets[set as usize];
        slot.take_if(|bound| !bound.contents.layout.is_like(layout));
        let bound = slot.get_or_insert_with(|| BoundSet {
            contents: Arc::new(Contents::new(layout.clone())),
            dynamic_offsets: Vec::new(),
        });
        Arc::make_mut(&mut bound.contents)
    }

    pub fn push_constants(&mut self, stages: vk::ShaderStageFlags, offset: u32, bytes: &[u8]) {
        for (bind_point, its_stages) in [
            (vk::PipelineBindPoint::COMPUTE, vk::ShaderStageFlags::COMPUTE),
            (vk::PipelineBindPoint::GRAPHICS, vk::ShaderStageFlags::ALL_GRAPHICS),
        ] {
            if stages.intersects(its_stages) {
                self.resources(bind_point).push_constants[offset as usize..][..bytes.len()]
                    .copy_from_slice(bytes);
            }
        }
    }

    pub fn dispatch(&mut self, grid: Grid) -> Result {
        let pipeline =
            self.compute_pipeline.clone().ok_or_else(|| Error::refused("a dispatch has no pipeline"))?;
        self.push(Command::Dispatch(Dispatch { pipeline, resources: self.compute_resources.clone(), grid }));
        Ok(())
    }

    pub fn draw(&mut self, is_indexed: bool, source: DrawSource) -> Result {
        self.push(Command::Draw(Draw {
            pipeline: self
                .graphics_pipeline
                .clone()
                .ok_or_else(|| Error::refused("a draw has no pipeline"))?,
            resources: self.graphics_resources.clone(),
            state: self.draw_state.clone(),
            query: self.occlusion_query.clone(),
            is_indexed,
            source,
        }));
        Ok(())
    }

    pub fn begin_query(&mut self, query: Queries) {
        self.occlusion_query = Some(query);
    }

    pub fn end_query(&mut self, query: Queries) {
        self.occlusion_query = None;
        self.push(Command::EndQuery(query));
    }

    pub fn begin_render_pass(&mut self, instance: RenderPassInstance) {
        self.begin_subpass(instance, 0);
    }

    pub fn next_subpass(&mut self) -> Result {
        let (instance, index) = self.end_subpass()?;
        self.begin_subpass(instance, index + 1);
        Ok(())
    }

    pub fn end_render_pass(&mut self) -> Result {
        self.end_subpass().map(drop)
    }

    fn begin_subpass(&mut self, instance: RenderPassInstance, index: usize) {
        if let Some(clear) = instance.resolve_clear(index) {
            self.commands.extend([Command::BeginRendering(Arc::new(clear)), Command::EndRendering]);
        }
        self.push(Command::BeginRendering(Arc::new(instance.rendering(index))));
        // Input attachments are read from memory, so a clear must get there first.
        if instance.render_pass.subpasses[index].has_feedback() {
            self.push(Command::Barrier);
        }
        self.render_pass = Some((instance, index));
    }

    fn end_subpass(&mut self) -> Result<(RenderPassInstance, usize)> {
        self.push(Command::EndRendering);
        self.render_pass.take().ok_or_else(|| Error::refused("no render pass has begun"))
    }

    /// Copies in a secondary command buffer's commands. Its draws inherit the occlusion query.
    pub fn execute(&mut self, secondary: &[Command]) {
        self.commands.extend(secondary.iter().cloned().map(|mut command| {
            if let Command::Draw(Draw { query: query @ None, .. }) = &mut command {
                query.clone_from(&self.occlusion_query);
            }
            command
        }));
    }
}
