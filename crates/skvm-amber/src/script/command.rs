//! What a script does, in order.

use super::buffer::Buffer;
use super::graphics::GraphicsCommand;
use super::keyword::keywords;
use super::pipeline::Pipeline;
use super::table::Id;
use crate::error::Line;
use crate::layout::ElementLayout;
use crate::number::Number;

#[derive(Clone, Debug)]
pub(crate) enum Command {
    Dispatch {
        pipeline: Id<Pipeline>,
        groups: [u32; 3],
    },
    Graphics {
        pipeline: Id<Pipeline>,
        command: GraphicsCommand,
    },
    /// With `resizes`, `to` takes the size of `from`, which a file may have set.
    Copy {
        from: Id<Buffer>,
        to: Id<Buffer>,
        resizes: bool,
    },
    Write {
        buffer: Id<Buffer>,
        write: Write,
    },
    Expect {
        buffer: Id<Buffer>,
        expectation: Expectation,
    },
    Repeat {
        count: u32,
        body: Vec<(Line, Command)>,
    },
}

/// Stores whole elements to a buffer, which grows if it is too short.
#[derive(Clone, Debug)]
pub(crate) struct Write {
    /// In bytes.
    pub offset: usize,
    pub layout: ElementLayout,
    pub values: Vec<Number>,
}

#[derive(Clone, Debug)]
pub(crate) enum Expectation {
    Values(Values),
    Pixels(Pixels),
    EqualTo(Id<Buffer>),
    /// The root mean square of the differences between numbers is at most `limit`.
    RmseWithin {
        other: Id<Buffer>,
        limit: f64,
    },
    /// The earth mover's distance between each channel's histograms is at most `limit`.
    HistogramWithin {
        other: Id<Buffer>,
        limit: f64,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct Values {
    /// In bytes.
    pub offset: usize,
    /// The type to read, if it isn't the buffer's own.
    pub layout: Option<ElementLayout>,
    pub comparator: Comparator,
    pub tolerance: Option<Tolerance>,
    pub values: Vec<Number>,
}

#[derive(Clone, Debug)]
pub(crate) struct Pixels {
    pub origin: [u32; 2],
    pub size: [u32; 2],
    /// RGB or RGBA, from 0 to 1.
    pub color: Vec<f64>,
    /// For R, G, B and A.
    pub tolerances: [Tolerance; 4],
}

impl Pixels {
    /// About half a step of an 8-bit channel.
    pub const DEFAULT_TOLERANCES: [Tolerance; 4] = [Tolerance::Absolute(0.002); 4];
}

keywords! {
    Comparator {
        Equal = "EQ",
        NotEqual = "NE",
        Less = "LT",
        LessOrEqual = "LE",
        Greater = "GT",
        GreaterOrEqual = "GE",
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Tolerance {
    Absolute(f64),
    /// Of the expected value.
    Percent(f64),
}

impl Tolerance {
    /// Reads `0.5` or `2%`.
    pub fn parse(word: &str) -> Option<Tolerance> {
        Some(match word.strip_suffix('%') {
            Some(percent) => Tolerance::Percent(Number::parse(percent)?.to_f64()),
            None => Tolerance::Absolute(Number::parse(word)?.to_f64()),
        })
    }
}
