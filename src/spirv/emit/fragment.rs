//! What only a fragment shader can do: interpolate, discard, and run helper lanes.
//!
//! A helper lane runs only so that its quad has derivatives. A demoted lane becomes one.
//!
//! A killed lane stops, and Vulkan then leaves its quad's derivatives undefined. But HLSL's and WGSL's `discard`
//! mean demotion and are often compiled to a kill. So where a derivative may follow, the lane *lingers*: it
//! becomes a helper, and falls through to the next code that other lanes can reach.

use smallvec::smallvec;
use spirv::{GlslStd450Op, Op, StorageClass};

use super::cells::Cell;
use super::pointer::{Pointer, VariableStorage};
use super::subgroup::quad_ballot;
use super::{ShaderEmitter, Words};
use crate::builder::{Block, I32, Mask, Memory, U32, Var};
use crate::spirv::analyze::globals::Variable;
use crate::spirv::analyze::ports::{Port, SamplePoint};
use crate::spirv::analyze::types::TypeId;
use crate::spirv::error::{Result, invalid};
use crate::spirv::instruction::Id;

/// The state of a fragment shader's lanes.
#[derive(Clone, Copy)]
pub(crate) struct Fragment<'s, 'b> {
    /// The end of the shader, once it has begun.
    pub exit: Option<Block<'b>>,
    pub killed_lanes_linger: bool,
    /// A mask, held as the word that a boolean variable would be.
    pub is_helper: Var<'b, U32<'b>>,
    pub is_discarded: Var<'b, Mask<'b>>,
    /// The words of an `Input` variable at some point.
    pub interpolate: &'s dyn Fn(Id, SamplePoint<'b>) -> Result<Vec<U32<'b>>>,
    /// Any port of the renderer's.
    pub input: &'s dyn Fn(Port, SamplePoint<'b>) -> U32<'b>,
}

impl<'b> Fragment<'_, 'b> {
    fn stop_if(self, condition: Mask<'b>) {
        self.exit.expect("run_fragment has opened the block").break_if(condition);
    }
}

impl<'s, 'b> ShaderEmitter<'s, 'b> {
    fn fragment(&self) -> Result<Fragment<'s, 'b>> {
        let Some(fragment) = self.fragment else { invalid!("this is allowed only in a fragment shader") };
        Ok(fragment)
    }

    /// Records the entry point, for the lanes that aren't idle.
    pub fn run_fragment(&mut self, is_idle: Mask<'b>) -> Result<()> {
        let exit = self.builder.begin_block();
        self.fragment = Some(Fragment { exit: Some(exit), ..self.fragment()? });
        exit.break_if(is_idle);
        self.run()?;
        exit.end();
        Ok(())
    }

    /// The lanes that may write to buffers and images.
    pub(super) fn may_write(&self) -> Mask<'b> {
        self.fragment
            .map_or(self.builder.mask(true), |fragment| !Mask::from_canonical(fragment.is_helper.get()))
    }

    /// Makes a pointer into a buffer invalid in helper lanes, so that their stores are dropped.
    pub(super) fn without_helpers(&self, mut pointer: Pointer<'b>) -> Pointer<'b> {
        if self.fragment.is_some() && !matches!(pointer.class, StorageClass::Function | StorageClass::Private)
        {
            pointer.require(self.may_write());
        }
        pointer
    }

    /// `OpKill`, `OpTerminateInvocation` and `OpDemoteToHelperInvocation`.
    pub(super) fn discard(&mut self, op: Op) -> Result<()> {
        let (fragment, always) = (self.fragment()?, self.builder.mask(true));
        fragment.is_discarded.set(always);
        self.flow.is_unreachable = op != Op::DemoteToHelperInvocation;
        if op == Op::DemoteToHelperInvocation || fragment.killed_lanes_linger {
            fragment.is_helper.set(always.as_u32());
        } else {
            fragment.stop_if(always);
        }
        Ok(())
    }

    /// Recorded at the top of each loop. A lingering lane may never meet the exit condition, so it is stopped once its
    /// whole quad has been discarded.
    pub(super) fn stop_lingering_alone(&self) {
        if let Some(fragment) = self.fragment.filter(|fragment| fragment.killed_lanes_linger) {
            fragment.stop_if(quad_ballot(self.builder, !fragment.is_discarded.get()).eq(0));
        }
    }

    /// The pixel's x and y, and two zeros.
    pub(super) fn fragment_position(&self) -> Result<[I32<'b>; 4]> {
        let (input, zero) = (self.fragment()?.input, self.builder.i32(0));
        let [x, y] =
            [0, 1].map(|axis| input(Port::FragCoord(axis), SamplePoint::Own).as_f32().trunc_to_i32());
        Ok([x, y, zero, zero])
    }

    pub(super) fn view_index(&self) -> Result<U32<'b>> {
        Ok((self.fragment()?.input)(Port::ViewIndex, SamplePoint::Own))
    }

    pub(super) fn is_helper(&self) -> Result<Words<'b>> {
        Ok(smallvec![self.fragment()?.is_helper.get()])
    }

    /// Makes a word of an `Input` variable say whether the lane is a helper at the time that it is read.
    pub fn track_helpers(&mut self, variable: &Variable, word: usize) -> Result<()> {
        let cell = self.cells_of(variable)?.start + word;
        self.values.cells[cell] = Cell::Var(self.fragment()?.is_helper);
        Ok(())
    }

    /// A renderer may shade many fragments in one lane, and private memory starts as zeros only for the first.
    pub(super) fn clear_for_fragment(&self, memory: Memory<'b>, words: u32) {
        let b = self.builder;
        if self.fragment.is_some() {
            let next = b.var(b.u32(0));
            b.loop_(|done| {
                done.break_if(next.get().ge(words));
                memory.scatter32(next.get(), b.u32(0));
                next.set(next.get() + 1);
            });
        }
    }

    /// `InterpolateAtCentroid`, `InterpolateAtSample` and `InterpolateAtOffset`.
    pub(super) fn interpolate(
        &mut self,
        op: GlslStd450Op,
        [interpolant, operand, _]: [Id; 3],
        ty: TypeId,
    ) -> Result<Words<'b>> {
        let pointer = self.pointer(interpolant)?;
        if pointer.class != StorageClass::Input {
            invalid!("{op:?} needs a pointer into an Input variable");
        }
        self.expect_type(pointer.layout.ty, ty)?;
        let point = match op {
            GlslStd450Op::InterpolateAtCentroid => SamplePoint::Centroid,
            GlslStd450Op::InterpolateAtSample => SamplePoint::Sample(self.index(operand)?),
            _ => match self.floats(operand)?[..] {
                [x, y] => SamplePoint::Offset([x.single(), y.single()]),
                _ => invalid!("an offset must have two components"),
            },
        };
        // The pointer picks from a copy of the whole variable, of which the rest is dead code.
        let words = (self.fragment()?.interpolate)(pointer.variable, point)?;
        self.spend(words.len() as u64)?;
        let storage =
            VariableStorage::Cells { first: self.values.cells.len() as u32, count: words.len() as u32 };
        self.values.cells.extend(words.into_iter().map(Cell::Known));
        self.load(&Pointer { storage, ..pointer })
    }
}
