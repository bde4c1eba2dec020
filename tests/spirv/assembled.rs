//! Extensions newer than the assembler that builds the other tests, and code that spirv-opt would rewrite.

use skvm::Arg;
use skvm::spirv::{Bindings, ComputePipeline};
use skvm::{BackendChoice, Options};
use spirv::{BuiltIn, Decoration, ExecutionMode, Op, StorageClass};

use crate::assembler::{Assembler, BOOL, MAIN, ONE, TRUE, UINT};

/// Runs a shader that replaces the one float of a buffer. `body` gets the float type and the old value.
fn transform<T>(
    x: f32,
    declare: impl FnOnce(&mut Assembler, u32) -> T,
    body: impl FnOnce(&mut Assembler, T, u32, u32) -> u32,
) -> f32 {
    let mut module = Assembler::new();
    let float = module.ty(Op::TypeFloat, &[32]);
    let block = module.ty(Op::TypeStruct, &[float]);
    let to_float = module.ty(Op::TypePointer, &[StorageClass::StorageBuffer as u32, float]);
    let (buffer, zero) =
        (module.variable(StorageClass::StorageBuffer, block), module.value(Op::ConstantNull, UINT, &[]));
    module.op(Op::MemberDecorate, &[block, 0, Decoration::Offset as u32, 0]);
    module.op(Op::Decorate, &[buffer, Decoration::Binding as u32, 0]);
    let declared = declare(&mut module, float);
    module.function(MAIN, |module, _| {
        let pointer = module.value(Op::AccessChain, to_float, &[buffer, zero]);
        let old = module.value(Op::Load, float, &[pointer]);
        let new = body(module, declared, float, old);
        module.op(Op::Store, &[pointer, new]);
    });

    let shader = module.compile().unwrap().shader().clone();
    let run = |backend| {
        let (pipeline, mut data) =
            (ComputePipeline::with_options(&shader, &Options::new().backend(backend)).unwrap(), [x]);
        pipeline.dispatch([1; 3], Bindings::new().buffer(0, 0, Arg::write(&mut data))).unwrap();
        data[0]
    };
    let results: Vec<f32> = BackendChoice::available().into_iter().map(run).collect();
    assert!(results.iter().all(|&result| result == results[0]), "{results:?}");
    results[0]
}

#[test]
fn replicated_composites_and_hints() {
    let declare = |module: &mut Assembler, float| {
        let (vector, two) =
            (module.ty(Op::TypeVector, &[float, 3]), module.value(Op::Constant, float, &[2f32.to_bits()]));
        (vector, module.value(Op::ConstantCompositeReplicateEXT, vector, &[two]))
    };
    let result = transform(5.0, declare, |module, (vector, twos), float, x| {
        let xs =
            module.op(Op::AssumeTrueKHR, &[TRUE]).value(Op::CompositeConstructReplicateEXT, vector, &[x]);
        let dot = module.value(Op::Dot, float, &[xs, twos]);
        let bits = module.value(Op::Bitcast, UINT, &[dot]);
        let expected = module.value(Op::ExpectKHR, UINT, &[bits, ONE]);
        module.value(Op::Bitcast, float, &[expected])
    });
    assert_eq!(result, 30.0);
}

#[test]
fn without_fast_math_only_an_explicit_fma_fuses() {
    let strict = |module: &mut Assembler, float| {
        let no_flags = module.value(Op::ConstantNull, UINT, &[]);
        module.op(Op::ExecutionModeId, &[MAIN, ExecutionMode::FPFastMathDefault as u32, float, no_flags]);
        module.value(Op::Constant, float, &[(-1f32).to_bits()])
    };
    // Its square is 1 + 2⁻¹¹ + 2⁻²⁴, whose last term a single can't hold.
    let x = 1.0 + 2f32.powi(-12);
    let apart = transform(x, strict, |module, minus_one, float, x| {
        let square = module.value(Op::FMul, float, &[x, x]);
        module.value(Op::FAdd, float, &[square, minus_one])
    });
    let fused = transform(x, strict, |module, minus_one, float, x| {
        module.value(Op::FmaKHR, float, &[x, x, minus_one])
    });
    assert_eq!((apart, fused), (2f32.powi(-11), 2f32.powi(-11) + 2f32.powi(-24)));
}

#[test]
fn a_product_computed_twice_cancels_exactly() {
    let difference = |module: &mut Assembler, (), float, x| {
        let squares = [(); 2].map(|()| module.value(Op::FMul, float, &[x, x]));
        module.value(Op::FSub, float, &squares)
    };
    assert_eq!(transform(1.0 + 2f32.powi(-12), |_, _| (), difference), 0.0);
}

#[test]
fn an_explicit_half_fma_rounds_once() {
    let declare = |module: &mut Assembler, _| {
        let half = module.ty(Op::TypeFloat, &[16]);
        (
            half,
            [683.0, 2f32.powi(-20)]
                .map(|x| module.value(Op::Constant, half, &[half::f16::from_f32(x).to_bits().into()])),
        )
    };
    let result = transform(3.0, declare, |module, (half, [y, z]), float, x| {
        let x = module.value(Op::FConvert, half, &[x]);
        let sum = module.value(Op::FmaKHR, half, &[x, y, z]);
        module.value(Op::FConvert, float, &[sum])
    });
    assert_eq!(result, 2050.0);
}

#[test]
fn quad_votes_count_the_active_lanes_of_one_quad() {
    let mut module = Assembler::new().with_workgroup_width(14);
    module.op(Op::ExecutionMode, &[MAIN, ExecutionMode::QuadDerivativesKHR as u32]);
    let words = module.array(UINT, 14);
    let block = module.ty(Op::TypeStruct, &[words]);
    let to_word = module.ty(Op::TypePointer, &[StorageClass::StorageBuffer as u32, UINT]);
    let (buffer, lane) =
        (module.variable(StorageClass::StorageBuffer, block), module.variable(StorageClass::Input, UINT));
    let zero = module.value(Op::ConstantNull, UINT, &[]);
    module.op(Op::Decorate, &[words, Decoration::ArrayStride as u32, 4]);
    module.op(Op::MemberDecorate, &[block, 0, Decoration::Offset as u32, 0]);
    module.op(Op::Decorate, &[buffer, Decoration::Binding as u32, 0]);
    module.op(Op::Decorate, &[lane, Decoration::BuiltIn as u32, BuiltIn::LocalInvocationIndex as u32]);
    module.function(MAIN, |module, _| {
        let lane = module.value(Op::Load, UINT, &[lane]);
        let pointer = module.value(Op::AccessChain, to_word, &[buffer, zero, lane]);
        let word = module.value(Op::Load, UINT, &[pointer]);
        let is_set = module.value(Op::IEqual, BOOL, &[word, ONE]);
        let votes = [Op::GroupNonUniformQuadAnyKHR, Op::GroupNonUniformQuadAllKHR].map(|op| {
            let vote = module.value(op, BOOL, &[is_set]);
            module.value(Op::Select, UINT, &[vote, ONE, zero])
        });
        let sum = module.value(Op::IAdd, UINT, &votes);
        module.op(Op::Store, &[pointer, sum]);
    });
    let shader = module.compile().unwrap().shader().clone();
    for backend in BackendChoice::available() {
        let pipeline = ComputePipeline::with_options(&shader, &Options::new().backend(backend)).unwrap();
        let mut words = [0u32, 0, 0, 0, 0, 0, 1, 0, 1, 1, 1, 0, 1, 1];
        pipeline.dispatch([1; 3], Bindings::new().buffer(0, 0, Arg::write(&mut words))).unwrap();
        assert_eq!(words, [0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2]);
    }
}
