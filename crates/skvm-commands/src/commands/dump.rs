//! `skvm dump`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use skvm::spirv::{ComputePipeline, FragmentShader, Shader, ShaderStage, VertexShader};
use skvm::{Builder, Target, Tier};

use crate::shader::{Loaded, ShaderArgs};

const EXAMPLES: &str = "\
Examples:
  skvm dump blur.wgsl --tier interface
  skvm dump blur.wgsl --tier assembly --target aarch64";

/// Show a shader's interface, and its program at any tier
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Dump {
    #[command(flatten)]
    shader: ShaderArgs,
    /// What to show; all of them by default
    #[arg(long = "tier", value_name = "TIER", value_delimiter = ',')]
    #[arg(default_value = "interface,builder,optimized,program,assembly", hide_default_value = true)]
    listings: Vec<Listing>,
    /// What to compile for. Any target works on any host
    #[arg(long, default_value = if cfg!(target_arch = "aarch64") { "aarch64" } else { "x86-64" })]
    target: Machine,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Listing {
    /// Bindings, inputs and outputs
    Interface,
    /// The program as recorded
    Builder,
    /// After optimization
    Optimized,
    /// With registers assigned
    Program,
    /// Machine code
    #[value(alias = "asm")]
    Assembly,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Machine {
    /// With AVX2
    #[value(name = "x86-64", alias = "x86_64")]
    X86_64,
    /// With NEON
    #[value(alias = "arm64")]
    Aarch64,
    /// The interpreter, which has no machine code
    Portable,
}

impl Dump {
    pub fn execute(&self) -> Result<ExitCode> {
        let ShaderArgs { path, choices } = &self.shader;
        let loaded = Loaded::from_file(path, &choices.clone().assuming_overrides())?;
        let shader = loaded.shader(ShaderStage::Compute).with_context(|| path.display().to_string())?;
        for &listing in &self.listings {
            let text = self.list(&shader, listing)?;
            if self.listings.len() > 1 {
                writeln!(io::stdout(), "== {listing:?} ==")?;
            }
            writeln!(io::stdout(), "{}", text.trim_end())?;
        }
        Ok(ExitCode::SUCCESS)
    }

    fn list(&self, shader: &Shader, listing: Listing) -> Result<String> {
        let stage = match listing {
            Listing::Interface => return Ok(shader.interface().to_string()),
            Listing::Builder => Tier::Builder,
            Listing::Optimized => Tier::Optimized,
            Listing::Program => Tier::Program,
            Listing::Assembly => Tier::Assembly,
        };
        let target = match self.target {
            Machine::X86_64 => Target::X86_64,
            Machine::Aarch64 => Target::Aarch64,
            Machine::Portable => Target::Portable,
        };
        Ok(record(shader)?.dump(stage, target)?)
    }
}

/// The program of a shader, with ordinary resources wherever it leaves them open.
pub fn record(shader: &Shader) -> Result<Builder> {
    Ok(match shader.stage() {
        ShaderStage::Vertex => VertexShader::new(shader)?.record()?,
        ShaderStage::Fragment => FragmentShader::new(shader)?.record()?,
        _ => ComputePipeline::record(shader)?,
    })
}
