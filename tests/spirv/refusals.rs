//! What is invalid or unsupported is refused, with what and where.

use skvm::spirv::{ErrorKind, Module};
use spirv::{Capability, ExecutionMode, Op, StorageClass};

use crate::assembler::{Assembler, BOOL, MAIN, ONE, TRUE, UINT, VOID};
use crate::harness::bytes;

/// Why a module with these declarations and this code is refused.
fn refusal<T>(
    declare: impl FnOnce(&mut Assembler) -> T,
    body: impl FnOnce(&mut Assembler, T, u32),
) -> String {
    let mut module = Assembler::new();
    let declared = declare(&mut module);
    module.function(MAIN, |module, label| body(module, declared, label));
    let error = module.compile().unwrap_err();
    assert!(error.word().is_some(), "{error}");
    error.kind().to_string()
}

fn refusal_of_declaration(op: Op, operands: &[u32]) -> String {
    refusal(|module| _ = module.op(op, operands), |_, (), _| {})
}

#[test]
fn files_that_are_not_modules() {
    let saxpy = bytes("api/saxpy");
    let message = |bytes: &[u8]| Module::parse(bytes).unwrap_err().to_string();
    assert_eq!(message(b"#version 450"), "invalid SPIR-V: it doesn't start with SPIR-V's magic number");
    assert_eq!(message(&saxpy[..16]), "invalid SPIR-V: it is cut short, at 16 bytes");
    assert_eq!(message(&saxpy[..24]), "word 5: invalid SPIR-V: an instruction of 2 words, with 1 left");
    assert_eq!(
        message(&[&saxpy[..20], &[0; 4]].concat()),
        "word 5: invalid SPIR-V: an instruction of 0 words, with 1 left"
    );
    let future = [&saxpy[..4], &[0, 7, 1, 0], &saxpy[8..]].concat();
    assert_eq!(message(&future), "unsupported: SPIR-V 1.7; versions 1.0 to 1.6 are supported");
}

#[test]
fn features_are_refused_by_name() {
    for capability in [Capability::Int64Atomics, Capability::DenormFlushToZero, Capability::RoundingModeRTZ] {
        assert_eq!(
            refusal_of_declaration(Op::Capability, &[capability as u32]),
            format!("unsupported: capability {capability:?}")
        );
    }
    assert_eq!(
        refusal_of_declaration(Op::Extension, &[u32::from_le_bytes(*b"SPV\0")]),
        "unsupported: extension SPV"
    );
    let flush = [MAIN, ExecutionMode::DenormFlushToZero as u32, 32];
    assert_eq!(
        refusal_of_declaration(Op::ExecutionMode, &flush),
        "unsupported: execution mode DenormFlushToZero"
    );
    assert_eq!(
        refusal(|_| (), |module, (), _| _ = module.value(Op::ReadClockKHR, UINT, &[ONE])),
        "unsupported: OpReadClockKHR"
    );
}

#[test]
fn an_error_gives_the_word_and_the_id() {
    let mut module = Assembler::new();
    let (mut word, mut id) = (0, 0);
    module.function(MAIN, |module, _| {
        (word, id) = (module.words.len(), module.value(Op::IAdd, UINT, &[ONE, 99]))
    });
    let error = module.compile().unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Invalid(_)));
    assert_eq!((error.word(), error.id()), (Some(word), Some(id)));
    assert_eq!(
        error.to_string(),
        format!("word {word}, %{id} = OpIAdd: invalid SPIR-V: %99 is not a value here")
    );
}

#[test]
fn recursion_and_unstructured_loops() {
    let recursive = refusal(|_| (), |module, (), _| _ = module.value(Op::FunctionCall, VOID, &[MAIN]));
    assert_eq!(recursive, "invalid SPIR-V: function %1 is recursive");

    let without_header = refusal(Assembler::id, |module, exit, entry| {
        module.op(Op::BranchConditional, &[TRUE, entry, exit]).op(Op::Label, &[exit]);
    });
    assert_eq!(without_header, "invalid SPIR-V: a branch goes back, but not to the header of its loop");

    let ids = |module: &mut Assembler| [(); 3].map(|()| module.id());
    let side_entrance = refusal(ids, |module, [header, body, merge], _| {
        module.op(Op::BranchConditional, &[TRUE, body, header]);
        module.op(Op::Label, &[header]).op(Op::LoopMerge, &[merge, body, 0]).op(Op::Branch, &[body]);
        module
            .op(Op::Label, &[body])
            .op(Op::BranchConditional, &[TRUE, header, merge])
            .op(Op::Label, &[merge]);
    });
    assert_eq!(side_entrance, "invalid SPIR-V: a branch enters this loop other than at its header");
}

/// Generated code trusts that a mask is all ones or all zeros.
#[test]
fn a_number_never_passes_for_a_boolean() {
    let of_value =
        |op, ty, operands: &[u32]| refusal(|_| (), |module, (), _| _ = module.value(op, ty, operands));
    assert_eq!(of_value(Op::Bitcast, BOOL, &[ONE]), "invalid SPIR-V: OpBitcast can't make a boolean");
    assert_eq!(of_value(Op::Select, UINT, &[ONE, ONE, ONE]), "invalid SPIR-V: %6 is not a boolean");
    assert_eq!(of_value(Op::Select, BOOL, &[TRUE, ONE, TRUE]), "invalid SPIR-V: expected type %3, found %4");
    assert_eq!(of_value(Op::CompositeConstruct, BOOL, &[ONE]), "invalid SPIR-V: %6 is made of u32, not bool");
    let stored = refusal(
        |module| module.variable(StorageClass::Private, BOOL),
        |module, flag, _| _ = module.op(Op::Store, &[flag, ONE]),
    );
    assert_eq!(stored, "invalid SPIR-V: expected type %3, found %4");
}

#[test]
fn a_variable_used_outside_the_branch_that_declares_it() {
    let pointer_type =
        |module: &mut Assembler| module.ty(Op::TypePointer, &[StorageClass::Function as u32, UINT]);
    let message = refusal(pointer_type, |module, pointer_type, _| {
        let (then, merge) = (module.id(), module.id());
        module
            .op(Op::SelectionMerge, &[merge, 0])
            .op(Op::BranchConditional, &[TRUE, then, merge])
            .op(Op::Label, &[then]);
        let variable = module.value(Op::Variable, pointer_type, &[StorageClass::Function as u32]);
        module.op(Op::Branch, &[merge]).op(Op::Label, &[merge]);
        module.op(Op::Store, &[variable, ONE]).op(Op::Store, &[variable, ONE]);
    });
    assert_eq!(message, "invalid SPIR-V: a use that its definition doesn't dominate");
}

#[test]
fn a_constant_op_that_is_cut_short() {
    for operands in [&[][..], &[UINT], &[UINT, 99]] {
        assert!(refusal_of_declaration(Op::SpecConstantOp, operands).starts_with("invalid SPIR-V"));
    }
}
