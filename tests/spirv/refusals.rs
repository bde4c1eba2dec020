//! What is invalid or unsupported is refused, with what and where.

use skvm::spirv::{ComputePipeline, ErrorKind, Module, Shader, Specialization};
use spirv::{Capability, Decoration, ExecutionMode, Op, StorageClass};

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

/// An opcode that no extension has.
const UNKNOWN: u32 = 60_000;

fn unknown(module: &mut Assembler, operands: &[u32]) {
    module.words.push((operands.len() as u32 + 1) << 16 | UNKNOWN);
    module.words.extend(operands);
}

/// Declares something unsupported, and returns a type and a value that depend on it.
type Feature = fn(&mut Assembler) -> [u32; 2];

fn null_array_of(module: &mut Assembler, element: u32) -> [u32; 2] {
    let array = module.array(element, 2);
    let null = module.value(Op::ConstantNull, element, &[]);
    [array, module.value(Op::ConstantComposite, array, &[null, null])]
}

const FEATURES: [(&str, Feature); 8] = [
    ("OpTypeRayQueryKHR", |module| {
        let query = module.ty(Op::TypeRayQueryKHR, &[]);
        null_array_of(module, query)
    }),
    ("numbers of 4 bits in this encoding", |module| {
        let nibble = module.ty(Op::TypeInt, &[4, 0]);
        null_array_of(module, nibble)
    }),
    ("opcode 60000", |module| {
        let ty = module.id();
        unknown(module, &[ty, 32]);
        null_array_of(module, ty)
    }),
    ("opcode 60000", |module| {
        let constant = module.id();
        unknown(module, &[UINT, constant]);
        [UINT, module.value(Op::SpecConstantOp, UINT, &[Op::IAdd as u32, constant, ONE])]
    }),
    ("storage class RayPayloadKHR", |module| [UINT, module.variable(StorageClass::RayPayloadKHR, UINT)]),
    ("decoration PerVertexKHR", |module| {
        let variable = module.variable(StorageClass::Input, UINT);
        module.op(Op::Decorate, &[variable, Decoration::PerVertexKHR as u32]);
        [UINT, variable]
    }),
    ("decoration 60000", |module| {
        let block = module.ty(Op::TypeStruct, &[UINT]);
        module.op(Op::MemberDecorate, &[block, 0, UNKNOWN]);
        null_array_of(module, block)
    }),
    ("instruction set AMD", |module| {
        let set = module.ty(Op::ExtInstImport, &[u32::from_le_bytes(*b"AMD\0")]);
        [UINT, module.value(Op::ExtInst, UINT, &[set, 1])]
    }),
];

/// A module that declares unsupported features and stages, and has `body` in a function that `main` may call.
fn compile_with_extras<T>(
    is_called: bool,
    declare: impl FnOnce(&mut Assembler) -> T,
    body: impl FnOnce(&mut Assembler, T),
) -> Result<(), String> {
    let mut module = Assembler::new();
    let other = module.id();
    module.op(Op::Capability, &[Capability::Tessellation as u32]).op(Op::Capability, &[UNKNOWN]);
    // A linker repeats an extension, and the error must not.
    for _ in 0..2 {
        module.op(Op::Extension, &[u32::from_le_bytes(*b"SPV\0")]);
    }
    module.op(Op::EntryPoint, &[UNKNOWN, other, 0]).op(Op::ExecutionMode, &[other, UNKNOWN]);
    let declared = declare(&mut module);
    module.function(other, |module, _| body(module, declared));
    module.function(MAIN, |module, _| {
        if is_called {
            module.value(Op::FunctionCall, VOID, &[other]);
        }
    });
    let module = Module::from_words(&module.words).unwrap();
    let shader = Shader::specialized(&module, Some("main"), &Specialization::new());
    shader.and_then(|shader| ComputePipeline::new(&shader)).map(drop).map_err(|error| error.to_string())
}

#[test]
fn a_feature_is_refused_only_if_the_entry_point_uses_it() {
    let check = |what: &str, compile: &dyn Fn(bool) -> Result<(), String>| {
        assert_eq!(compile(false), Ok(()), "{what}");
        let declared =
            "the module declares the unsupported capability Tessellation, capability 60000, extension SPV";
        let message = compile(true).unwrap_err();
        assert!(message.ends_with(&format!(": unsupported: {what}; {declared}")), "{message}");
    };
    for (what, declare) in FEATURES {
        check(what, &|is_called| {
            compile_with_extras(is_called, declare, |module, [ty, value]| {
                _ = module.value(Op::CopyObject, ty, &[value])
            })
        });
    }
    check("opcode 60000", &|is_called| {
        compile_with_extras(is_called, |_| (), |module, ()| unknown(module, &[]))
    });
    check("OpBeginInvocationInterlockEXT", &|is_called| {
        compile_with_extras(
            is_called,
            |_| (),
            |module, ()| _ = module.op(Op::BeginInvocationInterlockEXT, &[]),
        )
    });
}

#[test]
fn an_operand_of_an_unused_op_is_not_taken_for_its_result() {
    let mut module = Assembler::new();
    let other = module.id();
    module
        .function(MAIN, |_, _| {})
        .function(other, |module, _| _ = module.op(Op::SetMeshOutputsEXT, &[ONE, MAIN]));
    module.compile().unwrap();
}

#[test]
fn derivatives_need_whole_quads() {
    let declare = |module: &mut Assembler| {
        let float = module.ty(Op::TypeFloat, &[32]);
        (float, module.value(Op::ConstantNull, float, &[]))
    };
    let message = refusal(declare, |module, (float, zero), _| _ = module.value(Op::DPdx, float, &[zero]));
    assert!(message.contains("a compute shader with a derivative group"), "{message}");
    for mode in [ExecutionMode::DerivativeGroupQuadsKHR, ExecutionMode::DerivativeGroupLinearKHR] {
        let message = refusal_of_declaration(Op::ExecutionMode, &[MAIN, mode as u32]);
        assert!(message.ends_with("and the workgroup is [1, 1, 1]"), "{message}");
    }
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
