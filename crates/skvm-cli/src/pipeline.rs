//! A compute shader, compiled for speed unless it prints or is to be sanitized.

use std::io::{self, Write};
use std::sync::atomic::AtomicBool;

use rayon::prelude::*;
use skvm::Options;
use skvm::spirv::{
    Bindings, ComputePipeline, DebugPipeline, Dispatch, DispatchError, Error, Finding, Message, Shader,
};

use crate::progress::Progress;

pub enum Pipeline {
    Fast(ComputePipeline),
    Debug(DebugPipeline),
}

impl Pipeline {
    pub fn new(shader: &Shader, sanitize: bool, options: &Options) -> Result<Self, Error> {
        if sanitize {
            DebugPipeline::sanitizing(shader, options).map(Pipeline::Debug)
        } else if shader.prints() {
            DebugPipeline::printing(shader, options).map(Pipeline::Debug)
        } else {
            ComputePipeline::with_options(shader, options).map(Pipeline::Fast)
        }
    }

    pub fn shader(&self) -> &Shader {
        match self {
            Pipeline::Fast(pipeline) => pipeline.shader(),
            Pipeline::Debug(pipeline) => pipeline.shader(),
        }
    }

    /// `findings` gets what the sanitizer found, even if the run was cancelled.
    pub fn dispatch(
        &self,
        groups: [u32; 3],
        bindings: &Bindings<'_>,
        cancel: &AtomicBool,
        progress: Option<&Progress>,
        findings: &mut Vec<Finding>,
    ) -> Result<(), DispatchError> {
        match self {
            Pipeline::Fast(pipeline) => {
                let dispatch = pipeline.bind(groups, bindings)?.cancel_on(cancel);
                progress.map_or_else(|| dispatch.run(), |progress| run_showing(&dispatch, progress))
            }
            Pipeline::Debug(pipeline) => {
                let dispatch = pipeline.bind(groups, bindings).cancel_on(cancel);
                let dispatch = dispatch.on_print(|message| print(&message, progress));
                let mut dispatch = dispatch.on_workgroup(|| progress.iter().for_each(|bar| bar.advance(1)));
                let outcome = dispatch.run();
                *findings = dispatch.findings().to_vec();
                outcome
            }
        }
    }
}

fn print(message: &Message, progress: Option<&Progress>) {
    // The run goes on if the reader has gone, as after `| head`.
    let write = || _ = writeln!(io::stdout(), "{message}");
    progress.map_or_else(write, |progress| progress.suspend(write));
}

fn run_showing(dispatch: &Dispatch<'_>, progress: &Progress) -> Result<(), DispatchError> {
    const STEPS: u64 = 1000;
    let total = dispatch.workgroup_count();
    let step = total.div_ceil(STEPS).max(1);
    (0..total.div_ceil(step)).into_par_iter().try_for_each(|index| {
        let count = step.min(total - index * step);
        dispatch.run_range(index * step..index * step + count)?;
        progress.advance(count);
        Ok(())
    })
}
