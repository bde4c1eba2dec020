//! What a script does, in order.

use super::graphics::GraphicsCommand;
use super::pipeline::Pipeline;
use super::{Buffer, Id, keywords};
use crate::error::Line;
use crate::number::Number;

#[derive(Clone, Debug)]
pub(crate) enum Command {
    Dispatch { pipeline: Id<Pipeline>, groups: [u32; 3] },
    Graphics { pipeline: Id<Pipeline>, command: GraphicsCommand },
    Copy { from: Id<Buffer>, to: Id<Buffer> },
    Expect { buffer: Id<Buffer>, expectation: Expectation },
    Repeat { count: u32, body: Vec<(Line, Command)> },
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
