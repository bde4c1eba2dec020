//! Small modules that ask for a great deal are refused by the name of a limit, and large ones within them compile.

use skvm::spirv::{DebugPipeline, ErrorKind, Limits};
use spirv::{Decoration, ExecutionMode, Op, StorageClass};

use crate::assembler::{Assembler, MAIN, ONE, TRUE, UINT, VOID};

#[track_caller]
fn assert_exceeds(module: &Assembler, expected: &str) {
    match module.compile().unwrap_err().kind() {
        ErrorKind::LimitExceeded { name, .. } => assert_eq!(*name, expected),
        other => panic!("{other}"),
    }
}

/// A chain of functions, each of which calls the next some number of times.
fn calls(depth: u32, calls_each: u32) -> Assembler {
    let mut module = Assembler::new();
    let mut function = MAIN;
    for _ in 0..depth {
        let callee = module.id();
        module.function(function, |module, _| {
            for _ in 0..calls_each {
                module.value(Op::FunctionCall, VOID, &[callee]);
            }
        });
        function = callee;
    }
    module.function(function, |_, _| {});
    module
}

#[test]
fn a_huge_id_bound_in_a_tiny_file() {
    let mut module = calls(0, 0);
    module.words[3] = u32::MAX;
    assert_exceeds(&module, "id_bound");
}

#[test]
fn calls_that_double_at_each_level() {
    assert_exceeds(&calls(60, 2), "expanded_size");
    calls(10, 2).compile().unwrap();
}

#[test]
fn deep_calls_take_no_stack() {
    let module = calls(50_000, 1);
    assert_exceeds(&module, "flow_nesting");
    let mut limits = Limits::default();
    limits.flow_nesting = u32::MAX;
    module.compile_within(&limits).unwrap();
}

#[test]
fn deep_branches_take_no_stack() {
    let nested = |depth| {
        let mut module = Assembler::new();
        module.function(MAIN, |module, _| {
            let merges: Vec<u32> = (0..depth).map(|_| module.id()).collect();
            for &merge in &merges {
                let then = module.id();
                module
                    .op(Op::SelectionMerge, &[merge, 0])
                    .op(Op::BranchConditional, &[TRUE, then, merge])
                    .op(Op::Label, &[then]);
            }
            for &merge in merges.iter().rev() {
                module.op(Op::Branch, &[merge]).op(Op::Label, &[merge]);
            }
        });
        module
    };
    assert_exceeds(&nested(50_000), "flow_nesting");
    nested(1023).compile().unwrap();
}

#[test]
fn deep_types() {
    let mut module = Assembler::new();
    (0..10_000).fold(UINT, |inner, _| module.ty(Op::TypeStruct, &[inner]));
    assert_exceeds(&module, "type_nesting");
}

#[test]
fn arrays_of_arrays_of_a_billion_elements() {
    let with_arrays_of = |element: fn(&mut Assembler) -> u32,
                          source: &dyn Fn(&mut Assembler, u32) -> (Op, u32)| {
        let mut module = Assembler::new();
        let element = element(&mut module);
        let huge = (0..3).fold(element, |inner, _| module.array(inner, 1_000_000_000));
        let (op, operand) = source(&mut module, huge);
        module.function(MAIN, |module, _| _ = module.value(op, huge, &[operand]));
        module
    };
    let in_class = |class| move |module: &mut Assembler, ty| (Op::Load, module.variable(class, ty));
    let null = |module: &mut Assembler, ty| (Op::CopyObject, module.value(Op::ConstantNull, ty, &[]));
    let replicated = |module: &mut Assembler, ty| {
        (Op::CopyObject, module.value(Op::ConstantCompositeReplicateEXT, ty, &[ONE]))
    };
    let empty_struct = |module: &mut Assembler| module.ty(Op::TypeStruct, &[]);

    assert_exceeds(&with_arrays_of(|_| UINT, &in_class(StorageClass::Private)), "private_bytes");
    assert_exceeds(&with_arrays_of(|_| UINT, &in_class(StorageClass::Workgroup)), "workgroup_bytes");
    assert_exceeds(&with_arrays_of(|_| UINT, &null), "expanded_size");
    assert_exceeds(&with_arrays_of(|_| UINT, &replicated), "expanded_size");
    assert_exceeds(&with_arrays_of(empty_struct, &in_class(StorageClass::Private)), "expanded_size");
}

#[test]
fn a_workgroup_whose_size_overflows() {
    let mut module = Assembler::new();
    module
        .op(Op::ExecutionMode, &[MAIN, ExecutionMode::LocalSize as u32, 1 << 31, 1 << 31, 4])
        .function(MAIN, |_, _| {});
    assert_exceeds(&module, "workgroup_invocations");
}

#[test]
fn many_copies_of_what_is_just_within_the_limit() {
    let mut constants = Assembler::new();
    let array = constants.array(UINT, 1 << 20);
    let original = constants.value(Op::ConstantCompositeReplicateEXT, array, &[ONE]);
    for _ in 0..10_000 {
        constants.value(Op::SpecConstantOp, array, &[Op::CopyObject as u32, original]);
    }
    assert_exceeds(&constants, "expanded_size");

    let mut buffers = Assembler::new();
    let block = buffers.ty(Op::TypeStruct, &[UINT; 60_000]);
    let variables = [(); 4000].map(|()| buffers.variable(StorageClass::StorageBuffer, block));
    for variable in variables {
        buffers.op(Op::Decorate, &[variable, Decoration::Binding as u32, 0]);
    }
    buffers.function(MAIN, |module, _| {
        for variable in variables {
            module.value(Op::Load, block, &[variable]);
        }
    });
    assert_exceeds(&buffers, "expanded_size");
}

#[test]
fn a_file_that_is_too_long() {
    let mut module = calls(0, 0);
    module.words.resize(1 << 22 | 1, 1 << 16 | Op::Nop as u32);
    assert_exceeds(&module, "module_bytes");
}

#[test]
fn too_many_bindings() {
    let mut module = Assembler::new();
    let variables = [(); 4097].map(|()| module.variable(StorageClass::StorageBuffer, UINT));
    for variable in variables {
        module.op(Op::Decorate, &[variable, Decoration::Binding as u32, variable]);
    }
    module
        .function(MAIN, |module, _| _ = variables.map(|variable| module.value(Op::Load, UINT, &[variable])));
    assert_exceeds(&module, "bindings");
}

#[test]
fn a_copy_of_a_huge_array() {
    let mut module = Assembler::new();
    let array = module.array(UINT, 1 << 17);
    let [from, to] = [(); 2].map(|()| module.variable(StorageClass::Workgroup, array));
    module.function(MAIN, |module, _| _ = module.op(Op::CopyMemory, &[to, from]));
    assert_exceeds(&module, "expanded_size");
}

#[test]
fn large_arrays_that_a_barrier_keeps_for_every_invocation() {
    let with_barriers = |count| {
        let mut module = Assembler::new().with_workgroup_width(4096);
        let (array, workgroup) = (module.array(UINT, 1 << 16), module.value(Op::Constant, UINT, &[2]));
        let private = module.variable(StorageClass::Private, array);
        let element = module.ty(Op::TypePointer, &[StorageClass::Private as u32, UINT]);
        module.function(MAIN, |module, _| {
            let element = module.value(Op::AccessChain, element, &[private, ONE]);
            module.op(Op::Store, &[element, ONE]).op(Op::Store, &[element, workgroup]);
            (0..count).for_each(|_| _ = module.op(Op::ControlBarrier, &[workgroup; 3]));
        });
        module
    };
    assert_exceeds(&with_barriers(1), "scratch_bytes");
    with_barriers(0).compile().unwrap();

    let shader = with_barriers(1).shader_within(&Limits::default()).unwrap();
    for debug in [DebugPipeline::printing, DebugPipeline::sanitizing] {
        let error = debug(&shader, &skvm::Options::new()).unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::LimitExceeded { name: "scratch_bytes", .. }), "{error}");
    }
}

#[test]
fn a_switch_with_as_many_cases_as_spirv_allows() {
    let mut module = Assembler::new();
    let shared = module.variable(StorageClass::Workgroup, UINT);
    module.function(MAIN, |module, _| {
        let (selector, merge) = (module.value(Op::Load, UINT, &[shared]), module.id());
        let cases: Vec<[u32; 2]> = (0..16_383).map(|literal| [literal, module.id()]).collect();
        module
            .op(Op::SelectionMerge, &[merge, 0])
            .op(Op::Switch, &[&[selector, merge], cases.as_flattened()].concat());
        for [_, label] in cases {
            module.op(Op::Label, &[label]).op(Op::Store, &[shared, ONE]).op(Op::Branch, &[merge]);
        }
        module.op(Op::Label, &[merge]);
    });
    assert_eq!(module.compile().unwrap().dispatch([1; 3], &skvm::spirv::Bindings::new()), Ok(()));
}
