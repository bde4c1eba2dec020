//! `skvm render`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::AtomicBool;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use skvm::pixel::Format;
use skvm::spirv::{Bindings, FragmentShader, Port, ShaderStage};
use skvm::{Arg, Builder, F32, U32};

use crate::data::picture;
use crate::engine::Engine;
use crate::files;
use crate::memory::{Inputs, Memory};
use crate::progress::Progress;
use crate::shader::ShaderArgs;

const MAX_SIDE: u32 = 16384;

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
    /// The PNG file to write
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// The picture's width and height
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = size)]
    size: [u32; 2],
    /// The value of `iTime` or `time`
    #[arg(long, value_name = "SECONDS", default_value = "0", allow_negative_numbers = true)]
    time: f32,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    engine: Engine,
}

impl Render {
    pub fn execute(&self) -> Result<ExitCode> {
        let loaded = self.shader.load()?;
        let shader =
            loaded.shader(ShaderStage::Fragment).with_context(|| self.shader.path.display().to_string())?;
        ensure!(
            shader.stage() == ShaderStage::Fragment,
            "render takes a fragment shader; this is {:?}",
            shader.stage()
        );
        let mut memory = Memory::with_defaults(shader.interface(), &self.defaults(), &self.inputs)?;
        if loaded.is_shadertoy {
            memory.prepare_for_shadertoy();
        }
        let bindings = memory.bindings()?;
        let fragment = FragmentShader::new(&shader.with_images(&bindings)?)?;
        self.engine.start_threads()?;
        let mut pixels = self.engine.within_timeout(|cancel| self.draw(&fragment, &bindings, cancel))?;
        let [width, height] = self.size.map(|side| side as usize);
        if loaded.is_shadertoy {
            picture::flip(&mut pixels, 4 * width);
        }
        files::write_all(&[(&self.output, picture::encode(width, height, &pixels)?)])?;
        Ok(ExitCode::SUCCESS)
    }

    fn defaults(&self) -> Vec<(&'static str, String)> {
        let [width, height] = self.size;
        vec![
            ("resolution", format!("{width},{height}")),
            ("iResolution", format!("{width},{height}")),
            ("iResolution", format!("{width},{height},1")),
            ("time", self.time.to_string()),
            ("iTime", self.time.to_string()),
            ("iFrame", ((self.time * 60.0) as i32).to_string()),
            ("iFrameRate", "60".into()),
            ("iTimeDelta", (1.0f32 / 60.0).to_string()),
        ]
    }

    /// Rows of RGBA. Each run of the program covers a band of two rows, in quads.
    fn draw(&self, shader: &FragmentShader, bindings: &Bindings<'_>, cancel: &AtomicBool) -> Result<Vec<u8>> {
        let program = self.record(shader)?.compile(&self.engine.options())?;
        let ([width, height], resources) = (self.size, shader.args(bindings)?);
        let progress = Progress::start(height.into(), "rows");
        let mut pixels = vec![0u8; 4 * width as usize * height as usize];
        pixels.par_chunks_mut(8 * width as usize).enumerate().try_for_each(|(band, rows)| {
            let args: Vec<_> = resources.iter().copied().chain([Arg::write(rows)]).collect();
            program
                .bind(&args)?
                .cancel_on(cancel)
                .run((2 * width).next_multiple_of(8), [2 * band as u32, 0, 0, 0])?;
            progress.iter().for_each(|progress| progress.advance(2));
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
        let center = [x, y].map(|coordinate| coordinate.to_f32() + 0.5);
        let outputs = shader.emit(&resources, is_inside, &|port, _| self.input(&b, port, center))?;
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

    fn input<'b>(&self, b: &'b Builder, port: Port, center: [F32<'b>; 2]) -> U32<'b> {
        match port {
            Port::FragCoord(axis @ (0 | 1)) => center[axis as usize].as_u32(),
            Port::Location { location: 0, component: axis @ (0 | 1) } => {
                (center[axis as usize] / self.size[axis as usize] as f32).as_u32()
            }
            Port::FragCoord(3) => b.f32(1.0).as_u32(),
            Port::SamplePosition(_) => b.f32(0.5).as_u32(),
            Port::FrontFacing | Port::SampleMask => b.u32(1),
            _ => b.u32(0),
        }
    }
}

fn size(text: &str) -> Result<[u32; 2], String> {
    let side = |side: &str| side.trim().parse().ok().filter(|side| (1..=MAX_SIDE).contains(side));
    let size =
        text.split_once(['x', 'X', '×', ',']).and_then(|(width, height)| Some([side(width)?, side(height)?]));
    size.ok_or_else(|| format!("expected a size such as 640x480, with sides from 1 to {MAX_SIDE}"))
}
