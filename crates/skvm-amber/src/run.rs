//! Carries out a script's commands, in order, until one fails.

mod bindings;
mod buffers;
mod compute;
mod context;
mod expect;
mod files;
mod graphics;
mod images;
mod shaders;

use crate::error::{Error, Line, Result};
use crate::options::Options;
use crate::script::Script;
use crate::script::buffer::Buffer;
use crate::script::command::Command;
use crate::script::table::Id;
use buffers::Buffers;
use compute::Compute;
use context::Context;
use graphics::Drawing;
use shaders::Shaders;

/// How a run ended, and what it left in the buffers.
#[derive(Debug)]
#[must_use]
pub struct Report<'s> {
    script: &'s Script,
    buffers: Buffers,
    result: Result<()>,
}

impl Report<'_> {
    /// Whether the script passed.
    ///
    /// # Errors
    /// The first failure, or the first thing that couldn't be honoured: see [`Error::is_unsupported`].
    pub fn result(&self) -> Result<(), Error> {
        self.result.clone()
    }

    /// The bytes of the buffer or image called `name`, if the run got as far as making it.
    ///
    /// A VkScript's buffers are called `framebuffer`, `depth_buffer`, and by their set and binding, as in `0:1`.
    pub fn buffer(&self, name: &str) -> Option<&[u8]> {
        self.buffers.get(self.script.buffers.find(name)?)
    }

    /// The width and height of the image or attachment called `name`, and its pixels as 8-bit RGBA.
    ///
    /// It takes the largest level and the first sample. Values are clamped to 0 and 1, and sRGB stays encoded.
    pub fn picture(&self, name: &str) -> Option<([u32; 2], Vec<u8>)> {
        let id = self.script.buffers.find(name)?;
        let layout = &self.script.buffers[id].layout;
        let format = layout.format.as_ref()?;
        let bytes = self.buffers.get(id)?;
        let [width, height, _] = buffers::current_size(&self.script.buffers[id], bytes);
        let texels = bytes.chunks_exact(layout.stride()).take(width as usize * height as usize);
        Some(([width, height], texels.flat_map(|texel| format.to_rgba8(texel)).collect()))
    }
}

impl Script {
    /// Compiles the shaders, runs the commands and checks the expectations.
    pub fn run(&self, options: &Options<'_>) -> Report<'_> {
        let mut buffers = Buffers::default();
        let result =
            Runner::new(self, options, &mut buffers).and_then(|mut runner| runner.run(&self.commands));
        Report { script: self, buffers, result }
    }
}

struct Runner<'a> {
    context: Context<'a>,
    buffers: &'a mut Buffers,
    compute: Compute,
    drawing: Drawing,
}

impl<'a> Runner<'a> {
    fn new(script: &'a Script, options: &'a Options<'a>, buffers: &'a mut Buffers) -> Result<Self> {
        *buffers = Buffers::new(script, options)?;
        let context = Context { script, options, shaders: Shaders::new(script, options)? };
        let compute = Compute::new(&context)?;
        Ok(Runner { context, buffers, compute, drawing: Drawing::new(&options.vm()) })
    }

    fn run(&mut self, commands: &[(Line, Command)]) -> Result<()> {
        commands.iter().try_for_each(|&(line, ref command)| {
            let outcome = self.command(line, command);
            // A cancelled command did only part of its work, so its outcome means nothing.
            self.context.options.check_cancel(line).and(outcome)
        })
    }

    fn command(&mut self, line: Line, command: &Command) -> Result<()> {
        let context = &self.context;
        match *command {
            Command::Dispatch { pipeline, groups } => {
                self.compute.dispatch(context, self.buffers, line, pipeline, groups)
            }
            Command::Graphics { pipeline, command } => {
                self.drawing.command(context, self.buffers, line, pipeline, command)
            }
            Command::Copy { from, to, resizes } => self.copy(line, from, to, resizes),
            Command::Write { buffer, ref write } => self.buffers.write(buffer, write, line),
            Command::Expect { buffer, ref expectation } => {
                expect::check(context, self.buffers, buffer, expectation).map_err(|found| line.error(found))
            }
            Command::Repeat { ref body, .. } if body.is_empty() => Ok(()),
            Command::Repeat { count, ref body } => (0..count).try_for_each(|_| self.run(body)),
        }
    }

    fn copy(&mut self, line: Line, from: Id<Buffer>, to: Id<Buffer>, resizes: bool) -> Result<()> {
        if resizes {
            self.buffers.resize(to, self.buffers[from].len(), line)?;
        }
        let sizes = [from, to].map(|buffer| self.buffers[buffer].len());
        if sizes[0] != sizes[1] {
            return Err(line.error(format!("can't copy {} bytes to a buffer of {}", sizes[0], sizes[1])));
        }
        self.buffers.copy(from, to, self.context.options);
        Ok(())
    }
}
