//! Extensions newer than the assembler that builds the other tests, and code that spirv-opt would rewrite.

use skvm::Arg;
use skvm::spirv::{Bindings, ComputePipeline};
use skvm::{BackendChoice, Options};
use spirv::{Decoration, ExecutionMode, Op, StorageClass};

use crate::assembler::{Assembler, MAIN, ONE, TRUE, UINT};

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
