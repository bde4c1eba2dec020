//! What a script says, with every name resolved to an index.

pub(crate) mod command;
pub(crate) mod graphics;
pub(crate) mod image;
pub(crate) mod pipeline;

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use skvm_source::TargetEnv;

use crate::error::Line;
use crate::layout::Layout;
use crate::number::Number;
use command::Command;
use image::{Sampler, Shape};
use pipeline::Pipeline;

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

/// An index into a [`Table`].
#[derive(Debug)]
pub(crate) struct Id<T>(usize, PhantomData<T>);

impl<T> Id<T> {
    pub fn index(self) -> usize {
        self.0
    }
}

impl<T> Copy for Id<T> {}

impl<T> Clone for Id<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> PartialEq for Id<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

/// The things of one kind that a script declares.
#[derive(Clone, Debug)]
pub(crate) struct Table<T> {
    entries: Vec<(String, Line, T)>,
    by_name: std::collections::HashMap<String, usize>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Table { entries: Vec::new(), by_name: Default::default() }
    }
}

impl<T> Table<T> {
    pub fn declare(&mut self, name: &str, line: Line, item: T) -> crate::error::Result<Id<T>> {
        if let Some(earlier) = self.find(name) {
            return Err(line.error(format!("`{name}` was declared on line {}", self.line(earlier).0)));
        }
        self.by_name.insert(name.to_owned(), self.entries.len());
        self.entries.push((name.to_owned(), line, item));
        Ok(Id(self.entries.len() - 1, PhantomData))
    }

    pub fn find(&self, name: &str) -> Option<Id<T>> {
        self.by_name.get(name).map(|&index| Id(index, PhantomData))
    }

    pub fn ids(&self) -> impl Iterator<Item = Id<T>> + use<T> {
        (0..self.entries.len()).map(|index| Id(index, PhantomData))
    }

    pub fn name(&self, id: Id<T>) -> &str {
        &self.entries[id.0].0
    }

    pub fn line(&self, id: Id<T>) -> Line {
        self.entries[id.0].1
    }
}

impl<T> Index<Id<T>> for Table<T> {
    type Output = T;

    fn index(&self, id: Id<T>) -> &T {
        &self.entries[id.0].2
    }
}

impl<T> IndexMut<Id<T>> for Table<T> {
    fn index_mut(&mut self, id: Id<T>) -> &mut T {
        &mut self.entries[id.0].2
    }
}
