//! The arguments that fill a shader's memory.

use skvm::image::{AddressMode, Filter, Sampler};

use crate::commands::assignment;

const DATA_HELP: &str = "\
Fill a binding, or a member or element of one.

NAME is SET:BINDING, the name of a variable, block or member, or a path such as lights[2].color.

DATA is one of:
  1,2.5,3          numbers, which take their types from the shader
  f32:1,2,3        numbers of one type (u8 … u64, i8 … i64, f16, f32, f64)
  zeros            zeros, as many as the type has
  zeros:BYTES      zeros, as many bytes as this
  zeros:WxH        zeros, as many elements as this
  FILE.npy         a NumPy array
  FILE.png         a picture
  FILE             raw bytes, padding included";

#[derive(clap::Args)]
#[command(next_help_heading = "Input")]
pub struct Inputs {
    /// Fill a binding or a member, from a file, from numbers or with zeros:BYTES
    #[arg(long = "buffer", visible_aliases = ["set", "image", "texture"], value_name = "NAME=DATA", value_parser = assignment)]
    #[arg(long_help = DATA_HELP)]
    pub(super) assignments: Vec<(String, String)>,
    /// Fill the push constants
    #[arg(long, value_name = "DATA", allow_hyphen_values = true)]
    pub(super) push: Option<String>,
    /// How every sampler filters
    #[arg(long, default_value = "linear")]
    filter: Filtering,
    /// What every sampler does past the edge of its texture
    #[arg(long, default_value = "repeat")]
    wrap: Wrapping,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Filtering {
    Linear,
    Nearest,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Wrapping {
    Repeat,
    Mirror,
    Clamp,
}

impl Inputs {
    pub(super) fn sampler(&self) -> Sampler {
        let filter = match self.filter {
            Filtering::Linear => Filter::Linear,
            Filtering::Nearest => Filter::Nearest,
        };
        Sampler::new().filter(filter).address(match self.wrap {
            Wrapping::Repeat => AddressMode::Repeat,
            Wrapping::Mirror => AddressMode::MirroredRepeat,
            Wrapping::Clamp => AddressMode::ClampToEdge,
        })
    }
}
