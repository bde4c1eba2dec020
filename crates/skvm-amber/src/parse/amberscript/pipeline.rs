//! `PIPELINE`, `DERIVE_PIPELINE`, and the statements in them about shaders.

use skvm::SUBGROUP_SIZE;

use super::parser::Parser;
use crate::error::{Line, Result};
use crate::layout::scalar_field;
use crate::script::pipeline::{Attached, Pipeline, PipelineKind};
use crate::script::shader::Stage;

impl Parser<'_> {
    pub(super) fn pipeline(&mut self, line: Line) -> Result<()> {
        self.refuse(&["raytracing"], "pipelines")?;
        let kind = self.tokens.keyword()?;
        let name = self.tokens.name()?;
        self.pipeline_body(line, name, Pipeline::new(kind))
    }

    pub(super) fn derived_pipeline(&mut self, line: Line) -> Result<()> {
        let name = self.tokens.name()?;
        let parent = self.tokens.require("FROM")?.declared("pipeline", &self.script.pipelines)?;
        self.pipeline_body(line, name, self.script.pipelines[parent].clone())
    }

    fn pipeline_body(&mut self, opening: Line, name: &str, mut pipeline: Pipeline) -> Result<()> {
        self.tokens.end_statement()?;
        while let Some(word) = self.tokens.next_in_block(opening)? {
            self.charge(pipeline.clone_bytes())?;
            match word {
                "ATTACH" => self.attach(&mut pipeline)?,
                "SHADER_OPTIMIZATION" => self.optimization(&mut pipeline)?,
                "SUBGROUP" => self.subgroup(&mut pipeline)?,
                "BIND" => self.bind(&mut pipeline)?,
                "COMPILE_OPTIONS" | "SET" => return Err(self.tokens.line().unsupported("OpenCL kernels")),
                _ => self.graphics_state(word, &mut pipeline.graphics)?,
            }
            self.tokens.end_statement()?;
        }
        // A graphics pipeline needs no fragment shader.
        let stage = stages(pipeline.kind)[0];
        if pipeline.stage(stage).is_none() {
            return Err(opening.error(format!("`{name}` has no {stage:?} shader attached")));
        }
        if pipeline.kind == PipelineKind::Graphics {
            self.complete_framebuffer(opening, &mut pipeline.graphics)?;
        }
        self.charge(pipeline.clone_bytes())?;
        self.script.pipelines.declare(name, opening, pipeline).map(drop)
    }

    fn attach(&mut self, pipeline: &mut Pipeline) -> Result<()> {
        let shader = self.tokens.declared("shader", &self.script.shaders)?;
        let stage = if self.tokens.eat("TYPE") { self.stage()? } else { self.script.shaders[shader].stage };
        if !stages(pipeline.kind).contains(&stage) {
            let why = format!("a {:?} pipeline can't have a {stage:?} shader", pipeline.kind);
            return Err(self.tokens.line().error(why));
        }
        let entry_point =
            self.tokens.option("ENTRY_POINT", |tokens| tokens.name())?.unwrap_or("main").to_owned();
        let mut specialization = Vec::new();
        while self.tokens.eat("SPECIALIZE") {
            let id = self.tokens.unsigned()?;
            let word_type = |name| scalar_field(name).filter(|field| field.bits == 32);
            let field = self.tokens.require("AS")?.take("int32, uint32 or float", word_type)?;
            specialization.push((id, field.encode(self.tokens.number()?) as u32));
        }
        pipeline.shaders.retain(|attached| attached.stage != stage);
        pipeline.shaders.push(Attached { shader, stage, entry_point, specialization, passes: Vec::new() });
        Ok(())
    }

    fn attached<'p>(&mut self, pipeline: &'p mut Pipeline) -> Result<&'p mut Attached> {
        let shaders = &self.script.shaders;
        self.tokens.take("the name of an attached shader", |name| {
            pipeline.shaders.iter_mut().find(|attached| shaders.name(attached.shader) == name)
        })
    }

    fn optimization(&mut self, pipeline: &mut Pipeline) -> Result<()> {
        let opening = self.tokens.line();
        let attached = self.attached(pipeline)?;
        attached.passes.clear();
        while let Some(pass) = self.tokens.next_in_block(opening)? {
            attached.passes.push(if pass.starts_with('-') { pass.to_owned() } else { format!("--{pass}") });
        }
        Ok(())
    }

    /// skvm's subgroups have one size and are full wherever the workgroup's size allows, so only `REQUIRED_SIZE` can
    /// be refused.
    fn subgroup(&mut self, pipeline: &mut Pipeline) -> Result<()> {
        let opening = self.tokens.line();
        self.attached(pipeline)?;
        while let Some(word) = self.tokens.next_in_block(opening)? {
            match word {
                "FULLY_POPULATED" | "VARYING_SIZE" => _ = self.tokens.switch()?,
                "REQUIRED_SIZE" if self.tokens.eat("MIN") || self.tokens.eat("MAX") => {}
                "REQUIRED_SIZE" => {
                    let size = self.tokens.positive()?;
                    if size != SUBGROUP_SIZE {
                        let what = format!("subgroups of {size}; ours have {SUBGROUP_SIZE} invocations");
                        return Err(self.tokens.line().unsupported(what));
                    }
                }
                _ => {
                    return Err(self
                        .tokens
                        .unexpected(word, "FULLY_POPULATED, VARYING_SIZE or REQUIRED_SIZE"));
                }
            }
        }
        Ok(())
    }
}

/// The stages that a pipeline can have. It must have the first.
fn stages(kind: PipelineKind) -> &'static [Stage] {
    match kind {
        PipelineKind::Compute => &[Stage::Compute],
        PipelineKind::Graphics => &[Stage::Vertex, Stage::Fragment],
    }
}
