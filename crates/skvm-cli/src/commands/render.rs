//! `skvm render`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::AtomicBool;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use skvm::pixel::Format;
use skvm::spirv::{Bindings, FragmentShader, Port, Shader, ShaderStage};
use skvm::{Arg, Builder};

use crate::console::exit_code;
use crate::data::picture;
use crate::data::scalar::Scalar;
use crate::debugging::Debugging;
use crate::engine::Engine;
use crate::files::write::write_all;
use crate::memory::Memory;
use crate::memory::inputs::Inputs;
use crate::progress::Progress;
use crate::shader::ShaderArgs;
use crate::shader::loaded::Loaded;
use crate::{cancel, files};

const MAX_SIDE: u32 = 16384;
const FRAME_RATE: f32 = 60.0;

const EXAMPLES: &str = "\
Examples:
  skvm render lake.wgsl -o lake.png --size 1920x1080
  skvm render shadertoy.glsl -o frame.png --time 2.5 --texture iChannel0=noise.png

The input at location 0 runs from (0, 0) at the top left to (1, 1). Uniforms called `resolution` and `time`,
or by Shadertoy's names, are filled in.";

/// Draw a fragment shader, or a Shadertoy `mainImage`, over a whole picture
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Render {
    #[command(flatten)]
    shader: ShaderArgs,
    /// The PNG file to write, or `-` for standard output
    #[arg(long = "out", short, alias = "output", value_name = "FILE.png", value_parser = files::picture_path)]
    output: PathBuf,
    /// The picture's width and height
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = size)]
    size: [u32; 2],
    /// The value of `iTime` or `time`
    #[arg(long, value_name = "SECONDS", default_value = "0", allow_negative_numbers = true, value_parser = time)]
    time: f32,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    engine: Engine,
    #[command(flatten)]
    debugging: Debugging,
}

impl Render {
    pub fn execute(&self) -> Result<ExitCode> {
        let loaded = self.engine.timeout.limit_or_exit(|| self.shader.load())?;
        let shader =
            loaded.shader(ShaderStage::Fragment).map_err(|error| loaded.blame(error, &self.shader.path))?;
        let stage = shader.stage();
        ensure!(
            stage == ShaderStage::Fragment,
            "render takes a fragment shader, and this is a {stage:?} shader"
        );
        let mut memory =
            Memory::with_defaults(shader.interface(), &self.defaults(), &self.inputs, loaded.is_shadertoy)?;
        self.engine.start_threads()?;
        let pixels = self.engine.timeout.limit(|| {
            let cancel = cancel::flag();
            let is_clean = self.debug(&loaded, &shader, &memory, cancel)?;
            let drawn = is_clean.then(|| self.draw(&shader, &memory.bindings()?, cancel)).transpose();
            drawn.map_err(|error| loaded.locate(&error).unwrap_or(error))
        })?;
        let Some(mut pixels) = pixels else { return Ok(exit_code(false)) };
        let [width, height] = self.size.map(|side| side as usize);
        if loaded.is_shadertoy {
            picture::flip(&mut pixels, 4 * width);
        }
        write_all(&[(self.output.clone(), picture::encode(width, height, &pixels)?)])?;
        Ok(exit_code(true))
    }

    /// Uniforms that are filled in, each with the forms that its value can take.
    fn defaults(&self) -> Vec<(&'static str, Vec<String>)> {
        let [width, height] = self.size;
        let resolution = vec![format!("{width},{height}"), format!("{width},{height},1")];
        let one = |value: f32| vec![value.to_string()];
        vec![
            ("resolution", resolution.clone()),
            ("iResolution", resolution),
            ("time", one(self.time)),
            ("iTime", one(self.time)),
            ("iFrame", one((self.time * FRAME_RATE).trunc())),
            ("iFrameRate", one(FRAME_RATE)),
            ("iTimeDelta", one(1.0 / FRAME_RATE)),
            ("iSampleRate", one(44100.0)),
        ]
    }

    /// If the shader prints or is to be sanitized, runs it for that on a copy of its memory. Returns whether
    /// nothing was found.
    fn debug(
        &self,
        loaded: &Loaded,
        shader: &Shader,
        memory: &Memory<'_>,
        cancel: &AtomicBool,
    ) -> Result<bool> {
        let Some(pipeline) = self.debugging.pipeline(shader, &self.engine.options())? else {
            return Ok(true);
        };
        let mut reporter = self.debugging.reporter(loaded, &self.shader.path)?;
        let [width, height] = self.size;
        let progress = Progress::start((width.div_ceil(2) * height.div_ceil(2)).into(), "quads");
        reporter.dispatch(&pipeline, [width, height, 1], &memory.clone().bindings()?, cancel, &progress)?;
        Ok(reporter.is_clean)
    }

    /// Returns rows of RGBA. Each run of the program covers a band of two rows, in quads.
    fn draw(&self, shader: &Shader, bindings: &Bindings<'_>, cancel: &AtomicBool) -> Result<Vec<u8>> {
        let shader = FragmentShader::new(&shader.with_images(bindings)?)?;
        let program = self.record(&shader)?.compile(&self.engine.options())?;
        let ([width, height], resources) = (self.size, shader.args(bindings)?);
        let progress = Progress::start(height.into(), "rows");
        let mut pixels = vec![0u8; 4 * width as usize * height as usize];
        pixels.par_chunks_mut(8 * width as usize).enumerate().try_for_each(|(band, rows)| {
            let args: Vec<_> = resources.iter().copied().chain([Arg::write(rows)]).collect();
            program
                .bind(&args)?
                .cancel_on(cancel)
                .run((2 * width).next_multiple_of(8), [2 * band as u32, 0, 0, 0])?;
            progress.advance(2);
            anyhow::Ok(())
        })?;
        Ok(pixels)
    }

    fn record(&self, shader: &FragmentShader) -> Result<Builder> {
        let (b, [width, height]) = (Builder::new(), self.size);
        b.require_whole_subgroups();
        let (resources, band, lane) = (shader.declare(&b), b.buffer(), b.lane_id());
        let (x, row) = ((lane >> 2 << 1) + (lane & 1), lane >> 1 & 1);
        let y = b.param(0) + row;
        let is_inside = x.lt(width) & y.lt(height);
        let outputs = shader.emit_over_picture(&resources, [x, y], self.size.map(|side| b.u32(side)))?;
        let color = std::array::from_fn(|component| {
            let absent = b.f32(if component == 3 { 1.0 } else { 0.0 }).as_u32();
            outputs.get(Port::Location { location: 0, component: component as _ }).unwrap_or(absent)
        });
        b.if_(is_inside & !outputs.is_discarded(), || {
            Format::R8G8B8A8_UNORM.store(band.index(row * width + x, 4), color)
        });
        drop((outputs, resources));
        Ok(b)
    }
}

fn time(text: &str) -> Result<f32> {
    let mut bytes = [0; 4];
    Scalar::F32.parse(text, &mut bytes)?;
    Ok(f32::from_le_bytes(bytes))
}

fn size(text: &str) -> Result<[u32; 2], String> {
    let side = |side: &str| side.trim().parse().ok().filter(|side| (1..=MAX_SIDE).contains(side));
    let size =
        text.split_once(['x', 'X', '×', ',']).and_then(|(width, height)| Some([side(width)?, side(height)?]));
    size.ok_or_else(|| format!("expected a size such as 640x480, with sides from 1 to {MAX_SIDE}"))
}
