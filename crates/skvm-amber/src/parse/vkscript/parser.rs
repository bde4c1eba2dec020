//! The parser's state, and the pipelines that are made from it. Each sibling module adds the methods for one family
//! of statements.

use std::collections::BTreeMap;

use crate::error::{Line, Result};
use crate::format::Format;
use crate::layout::ElementLayout;
use crate::limits::CopyBudget;
use crate::script::Script;
use crate::script::buffer::Buffer;
use crate::script::command::Tolerance;
use crate::script::graphics::{Blend, ColorAttachment, Graphics, LogicOp};
use crate::script::pipeline::{Attached, Binding, Pipeline, PipelineKind};
use crate::script::shader::{Shader, Stage};
use crate::script::table::Id;
use crate::tokens::Tokens;

pub(super) struct Parser<'a> {
    /// The section that is being parsed.
    pub tokens: Tokens<'a>,
    pub script: Script,
    pub framebuffer: Id<Buffer>,
    /// At most one for each stage, with its current entry point.
    pub shaders: Vec<Attached>,
    /// By set and binding.
    pub buffers: BTreeMap<(u32, u32), BoundBuffer>,
    pub push_constants: Option<Id<Buffer>>,
    pub graphics: Graphics,
    pub optional: OptionalState,
    pub tolerances: Option<[Tolerance; 4]>,
    /// The latest pipeline of each kind, unless the state has changed since it was declared.
    pub compute_pipeline: Option<Id<Pipeline>>,
    pub graphics_pipeline: Option<Id<Pipeline>>,
    clear_pipeline: Option<Id<Pipeline>>,
    budget: CopyBudget,
}

/// A storage or uniform buffer.
pub(super) struct BoundBuffer {
    pub id: Id<Buffer>,
    pub binding: Binding,
    /// Whether a command has given its type. Until one does, its elements are bytes.
    pub has_type: bool,
}

/// State that has an effect only while its flag is on. A script can set the flag and the values in any order.
pub(super) struct OptionalState {
    pub blend_enable: bool,
    pub blend: Blend,
    pub depth_bias_enable: bool,
    pub depth_bias: [f32; 3],
    pub logic_op_enable: bool,
    pub logic_op: LogicOp,
    pub depth_bounds_test_enable: bool,
}

impl Parser<'_> {
    pub fn new() -> Result<Self> {
        let mut script = Script::default();
        let framebuffer = script.buffers.declare("framebuffer", Line(1), Buffer::default_framebuffer())?;
        let color = ColorAttachment { buffer: framebuffer, location: 0, base_mip_level: 0 };
        Ok(Parser {
            tokens: Tokens::new(""),
            script,
            framebuffer,
            shaders: Vec::new(),
            buffers: BTreeMap::new(),
            push_constants: None,
            graphics: Graphics { color_attachments: vec![color], ..Graphics::default() },
            optional: OptionalState {
                blend_enable: false,
                blend: Blend::REPLACE,
                depth_bias_enable: false,
                depth_bias: [0.0; 3],
                logic_op_enable: false,
                logic_op: LogicOp::Clear,
                depth_bounds_test_enable: false,
            },
            tolerances: None,
            compute_pipeline: None,
            graphics_pipeline: None,
            clear_pipeline: None,
            budget: CopyBudget::default(),
        })
    }

    pub fn set_framebuffer_format(&mut self, format: Format) {
        self.script.buffers[self.framebuffer].layout = ElementLayout::of_texel(format);
    }

    pub fn add_depth_stencil(&mut self, line: Line, format: Format) -> Result<()> {
        let buffer = Buffer::empty(ElementLayout::of_texel(format));
        self.graphics.depth_stencil_attachment =
            Some(self.script.buffers.declare("depth_buffer", line, buffer)?);
        Ok(())
    }

    pub fn shader(&mut self, line: Line, shader: Shader) -> Result<()> {
        let stage = shader.stage;
        let shader = self.script.shaders.declare(&section_name(stage), line, shader)?;
        let entry_point = "main".to_owned();
        self.shaders.push(Attached {
            shader,
            stage,
            entry_point,
            specialization: Vec::new(),
            passes: Vec::new(),
        });
        Ok(())
    }

    /// The shader of a stage that the current command needs.
    pub fn attached(&mut self, stage: Stage) -> Result<&mut Attached> {
        let line = self.tokens.line();
        let attached = self.shaders.iter_mut().find(|attached| attached.stage == stage);
        attached.ok_or_else(|| line.error(format!("this command needs a {} section", section_name(stage))))
    }

    pub fn pipeline_for_dispatch(&mut self) -> Result<Id<Pipeline>> {
        if let Some(pipeline) = self.compute_pipeline {
            return Ok(pipeline);
        }
        let shaders = vec![self.attached(Stage::Compute)?.clone()];
        let pipeline = self.declare(Pipeline { shaders, ..Pipeline::new(PipelineKind::Compute) })?;
        self.compute_pipeline = Some(pipeline);
        Ok(pipeline)
    }

    pub fn pipeline_for_draw(&mut self) -> Result<Id<Pipeline>> {
        if let Some(pipeline) = self.graphics_pipeline {
            return Ok(pipeline);
        }
        self.attached(Stage::Vertex)?;
        let mut graphics = self.graphics.clone();
        graphics.blend = self.optional.blend_enable.then_some(self.optional.blend);
        graphics.logic_op = self.optional.logic_op_enable.then_some(self.optional.logic_op);
        graphics.depth.bias = self.optional.depth_bias_enable.then_some(self.optional.depth_bias);
        let shaders =
            self.shaders.iter().filter(|attached| attached.stage != Stage::Compute).cloned().collect();
        let pipeline =
            self.declare(Pipeline { shaders, graphics, ..Pipeline::new(PipelineKind::Graphics) })?;
        self.graphics_pipeline = Some(pipeline);
        Ok(pipeline)
    }

    /// Clear values belong to a pipeline, so every clear uses this one. It has attachments but no shaders.
    pub fn pipeline_for_clear(&mut self) -> Result<Id<Pipeline>> {
        if let Some(pipeline) = self.clear_pipeline {
            return Ok(pipeline);
        }
        let graphics = self.graphics.clone();
        let pipeline = self.declare(Pipeline { graphics, ..Pipeline::new(PipelineKind::Graphics) })?;
        self.clear_pipeline = Some(pipeline);
        Ok(pipeline)
    }

    fn declare(&mut self, pipeline: Pipeline) -> Result<Id<Pipeline>> {
        let line = self.tokens.line();
        self.budget.charge(pipeline.clone_bytes(), line)?;
        let name = format!("pipeline {}", self.script.pipelines.ids().len());
        self.script.pipelines.declare(&name, line, pipeline)
    }

    pub fn finish(mut self) -> Result<Script> {
        // A shader that no command runs is still compiled, so that a script can't pass with one that is invalid.
        let has_pipeline = |script: &Script, stage| {
            script.pipelines.ids().any(|id| script.pipelines[id].stage(stage).is_some())
        };
        for stage in [Stage::Compute, Stage::Vertex] {
            if self.attached(stage).is_ok() && !has_pipeline(&self.script, stage) {
                if stage == Stage::Compute {
                    self.pipeline_for_dispatch()?
                } else {
                    self.pipeline_for_draw()?
                };
            }
        }

        // As in Amber, every command sees every buffer that the script mentions.
        for id in self.script.pipelines.ids() {
            let line = self.script.pipelines.line(id);
            let pipeline = &mut self.script.pipelines[id];
            pipeline.bindings = self.buffers.values().map(|buffer| buffer.binding.clone()).collect();
            pipeline.push_constants = self.push_constants;
            self.budget.charge(pipeline.clone_bytes(), line)?;
        }

        let [width, height] = self.graphics.framebuffer_size;
        for id in [Some(self.framebuffer), self.graphics.depth_stencil_attachment].into_iter().flatten() {
            self.script.buffers[id].shape.size = [width, height, 1];
        }
        Ok(self.script)
    }
}

fn section_name(stage: Stage) -> String {
    format!("[{stage:?} shader]").to_lowercase()
}
