//! The names of the passes.

use std::fmt;

/// A pass of the optimizer, for [`Builder::dump_after`](crate::Builder::dump_after).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Pass {
    /// SSA construction, loop unrolling, and scalar replacement of private arrays.
    Simplify,
    /// Fuses products with sums, where the program allows it and no copy of the product is rounded.
    Contract,
    /// Divergence analysis. It changes no code.
    Shapes,
    /// Splits arrays of records in workgroup memory into an array for each word.
    Soa,
    /// Finds the dead values, and those to compute as scalars. It changes no code.
    Scalarize,
    /// If-conversion, and the choice of each memory access's form.
    Lower,
    /// Uses the target's immediate operands and byte shuffles.
    Immediates,
    /// Dead code elimination, loop-invariant code motion, and instruction order.
    Schedule,
    /// Runs several subgroups in each trip of the lane loop.
    Interleave,
    /// Turns a switch that only picks constants into a table.
    Switches,
    /// Merges the stores that every side of a divergent branch ends with.
    Sink,
    /// Adds versions of code with no masks, clamps or bounds checks, and the tests that lead to them.
    Speculate,
}

impl Pass {
    /// Every pass, in the order that they run.
    pub const ALL: &[Pass] = &[
        Pass::Simplify,
        Pass::Contract,
        Pass::Switches,
        Pass::Shapes,
        Pass::Soa,
        Pass::Scalarize,
        Pass::Sink,
        Pass::Speculate,
        Pass::Lower,
        Pass::Immediates,
        Pass::Schedule,
        Pass::Interleave,
    ];

    /// The name that listings and remarks use for it.
    pub fn name(self) -> &'static str {
        match self {
            Pass::Simplify => "simplify",
            Pass::Contract => "contract",
            Pass::Shapes => "shapes",
            Pass::Soa => "soa",
            Pass::Scalarize => "scalarize",
            Pass::Lower => "lower",
            Pass::Immediates => "immediates",
            Pass::Schedule => "schedule",
            Pass::Interleave => "interleave",
            Pass::Switches => "switches",
            Pass::Sink => "sink",
            Pass::Speculate => "speculate",
        }
    }
}

impl fmt::Display for Pass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
