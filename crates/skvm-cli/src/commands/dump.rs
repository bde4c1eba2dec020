//! `skvm dump`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use skvm::spirv::{ComputePipeline, FragmentShader, Shader, ShaderStage, VertexShader};
use skvm::{Builder, Pass, Target, Tier};

use crate::shader::{ShaderArgs, load};

const EXAMPLES: &str = "\
Examples:
  skvm dump blur.wgsl --tier interface
  skvm dump blur.wgsl --tier assembly --target aarch64
  skvm dump blur.wgsl --after shapes,lower
  skvm dump blur.wgsl --remarks";

/// Show a shader's interface, and its program at any tier
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Dump {
    #[command(flatten)]
    shader: ShaderArgs,
    /// What to show; all of them, unless --after or --remarks is given
    #[arg(long = "tier", value_name = "TIER", value_delimiter = ',')]
    listings: Vec<Listing>,
    /// Show the code after these passes of the optimizer, with each value's shape
    #[arg(long, value_name = "PASS", value_delimiter = ',', value_parser = pass_parser())]
    after: Vec<Pass>,
    /// Say what the optimizer did or declined to do, and why
    #[arg(long)]
    remarks: bool,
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

/// One part of the output.
#[derive(Clone, Copy)]
enum Section {
    Listing(Listing),
    After(Pass),
    Remarks,
}

impl Section {
    fn title(self) -> String {
        match self {
            Section::Listing(listing) => format!("{listing:?}"),
            Section::After(pass) => format!("After {pass}"),
            Section::Remarks => "Remarks".into(),
        }
    }
}

fn pass_parser() -> impl TypedValueParser<Value = Pass> {
    PossibleValuesParser::new(Pass::ALL.iter().map(|pass| pass.name()))
        .try_map(|name| Pass::ALL.iter().copied().find(|pass| pass.name() == name).ok_or("no such pass"))
}

impl Dump {
    pub fn execute(&self) -> Result<ExitCode> {
        let ShaderArgs { path, choices } = &self.shader;
        let loaded = load(path, &choices.clone().assuming_overrides())?;
        let shader = loaded.shader(ShaderStage::Compute).with_context(|| path.display().to_string())?;
        let sections = self.sections();
        for &section in &sections {
            let text = self.list(&shader, section)?;
            if sections.len() > 1 {
                writeln!(io::stdout(), "== {} ==", section.title())?;
            }
            writeln!(io::stdout(), "{}", text.trim_end())?;
        }
        Ok(ExitCode::SUCCESS)
    }

    fn sections(&self) -> Vec<Section> {
        let wants_default = self.listings.is_empty() && self.after.is_empty() && !self.remarks;
        let listings = if wants_default { Listing::value_variants() } else { &self.listings };
        let mut sections: Vec<_> = listings.iter().copied().map(Section::Listing).collect();
        sections.extend(self.after.iter().copied().map(Section::After));
        if self.remarks {
            sections.push(Section::Remarks);
        }
        sections
    }

    fn list(&self, shader: &Shader, section: Section) -> Result<String> {
        let target = match self.target {
            Machine::X86_64 => Target::X86_64,
            Machine::Aarch64 => Target::Aarch64,
            Machine::Portable => Target::Portable,
        };
        let tier = match section {
            Section::After(pass) => return Ok(record(shader)?.dump_after(pass, target)?),
            Section::Remarks => return Ok(record(shader)?.dump_remarks(target)?),
            Section::Listing(Listing::Interface) => return Ok(shader.interface().to_string()),
            Section::Listing(Listing::Builder) => Tier::Builder,
            Section::Listing(Listing::Optimized) => Tier::Optimized,
            Section::Listing(Listing::Program) => Tier::Program,
            Section::Listing(Listing::Assembly) => Tier::Assembly,
        };
        Ok(record(shader)?.dump(tier, target)?)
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
