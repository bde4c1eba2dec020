//! The arguments that fill a shader's memory.

use skvm::image::{AddressMode, Filter, Sampler};

use crate::arguments::assignment;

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
  FILE             raw bytes, padding included, unless it starts as one of those two does
  raw:FILE         raw bytes, whatever they are";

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
    /// How every sampler filters [default: mipmap for a Shadertoy source, or else linear]
    #[arg(long)]
    filter: Option<Filtering>,
    /// What every sampler does past the edge of its texture
    #[arg(long, default_value = "repeat")]
    wrap: Wrapping,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Filtering {
    Linear,
    Nearest,
    /// Linear within and between mipmap levels, which are made for each 2D or cube texture
    Mipmap,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Wrapping {
    Repeat,
    Mirror,
    Clamp,
}

impl Inputs {
    pub(super) fn wants_mipmaps(&self, is_shadertoy: bool) -> bool {
        self.filter.map_or(is_shadertoy, |filter| matches!(filter, Filtering::Mipmap))
    }

    pub(super) fn sampler(&self, is_shadertoy: bool) -> Sampler {
        let sampler = match self.filter {
            Some(Filtering::Nearest) => Sampler::new().filter(Filter::Nearest),
            _ if self.wants_mipmaps(is_shadertoy) => {
                Sampler::new().filter(Filter::Linear).mipmap(Filter::Linear)
            }
            _ => Sampler::new().filter(Filter::Linear),
        };
        sampler.address(match self.wrap {
            Wrapping::Repeat => AddressMode::Repeat,
            Wrapping::Mirror => AddressMode::MirroredRepeat,
            Wrapping::Clamp => AddressMode::ClampToEdge,
        })
    }
}
