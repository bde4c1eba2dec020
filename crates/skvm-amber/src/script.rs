//! What a script says, with every name resolved to an index.

pub(crate) mod command;
pub(crate) mod graphics;
pub(crate) mod image;
pub(crate) mod pipeline;
mod table;

use skvm_source::TargetEnv;

use crate::error::Line;
use crate::layout::Layout;
use crate::number::Number;
use command::Command;
use image::{Sampler, Shape};
use pipeline::Pipeline;
pub(crate) use table::{Id, Table};

/// An enum whose variants a script spells as words.
pub(crate) trait Keyword: Copy + 'static {
    const WORDS: &[(&str, Self)];
}

macro_rules! keywords {
    ($($(#[$meta:meta])* $name:ident { $($variant:ident = $($word:literal)|+,)+ })+) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum $name { $($variant,)+ }

        impl $crate::script::Keyword for $name {
            const WORDS: &[(&str, Self)] = &[$($(($word, Self::$variant),)+)+];
        }
    )+};
}
pub(crate) use keywords;

/// A parsed AmberScript file.
#[derive(Clone, Debug, Default)]
pub struct Script {
    /// The oldest that has the features which it asks for.
    pub(crate) target_env: TargetEnv,
    pub(crate) shaders: Table<Shader>,
    pub(crate) buffers: Table<Buffer>,
    pub(crate) samplers: Table<Sampler>,
    pub(crate) pipelines: Table<Pipeline>,
    pub(crate) commands: Vec<(Line, Command)>,
}

keywords! {
    Stage {
        Compute = "compute",
        Vertex = "vertex",
        Fragment = "fragment",
        Multi = "multi",
    }
    Language {
        Glsl = "GLSL",
        Assembly = "SPIRV-ASM",
        Hex = "SPIRV-HEX",
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Shader {
    pub stage: Stage,
    pub language: Language,
    pub target_env: Option<TargetEnv>,
    pub source: Source,
}

#[derive(Clone, Debug)]
pub(crate) enum Source {
    /// `text` begins on the line after `after`.
    Inline {
        after: Line,
        text: String,
    },
    File(String),
}

/// A buffer or an image.
#[derive(Clone, Debug)]
pub(crate) struct Buffer {
    pub layout: Layout,
    pub shape: Shape,
    pub contents: Contents,
}

#[derive(Clone, Debug)]
pub(crate) enum Contents {
    Zero,
    Data(Vec<Number>),
    Fill(Number),
    Series { start: Number, step: Number },
    BinaryFile(String),
    TextFile(String),
}
