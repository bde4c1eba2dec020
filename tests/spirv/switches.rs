//! Large switches, which the structurizer splits into groups of cases.

use skvm::spirv::{Bindings, ComputePipeline, Limits, Shader};
use skvm::{Arg, BackendChoice, Options, Pass, Target};
use spirv::{BuiltIn, Decoration, Op, StorageClass};

use crate::assembler::{Assembler, MAIN, UINT, VOID};

/// Case `i` turns a trace `t` into `31 × t + i + 1`.
struct Switch {
    /// Each literal and its case. A case past the end is the merge block.
    literals: Vec<(u32, usize)>,
    default: usize,
    falls_through: Vec<bool>,
    /// The trace starts as zero, so the switch can become a table. Otherwise it starts as the selector.
    is_constant: bool,
}

impl Switch {
    fn dense(cases: usize, falls_through: bool, default: usize) -> Self {
        let literals = (0..cases).map(|case| (case as u32, case)).collect();
        Switch { literals, default, falls_through: vec![falls_through; cases], is_constant: false }
    }

    fn random(seed: u64) -> Self {
        let mut state = seed;
        let mut below = |limit: usize| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            (state >> 33) as usize % limit
        };
        let cases = 14 + below(30);
        let mut literals: Vec<_> = (0..cases + below(20))
            .map(|i| ((2 * i as u32).wrapping_sub(20), if i < cases { i } else { below(cases + 1) }))
            .collect();
        for _ in 0..below(2) * cases {
            let (i, j) = (below(literals.len()), below(literals.len()));
            (literals[i].0, literals[j].0) = (literals[j].0, literals[i].0);
        }
        let percent = [0, 40, 95][below(3)];
        let falls_through = (0..cases).map(|_| below(100) < percent).collect();
        Switch { literals, default: below(cases + 8).min(cases), falls_through, is_constant: below(3) == 0 }
    }

    fn trace(&self, selector: u32) -> u32 {
        let found = self.literals.iter().find(|&&(literal, _)| literal == selector);
        let mut trace = if self.is_constant { 0 } else { selector };
        for case in found.map_or(self.default, |&(_, case)| case)..self.falls_through.len() {
            trace = trace.wrapping_mul(31).wrapping_add(case as u32 + 1);
            if !self.falls_through[case] {
                break;
            }
        }
        trace
    }

    /// A shader that, `calls` times, replaces a word with its trace. `id` says which word an invocation takes.
    fn shader(&self, id: BuiltIn, calls: usize) -> Shader {
        let mut module = Assembler::new().with_workgroup_width(8);
        let words = module.ty(Op::TypeRuntimeArray, &[UINT]);
        let block = module.ty(Op::TypeStruct, &[words]);
        let buffer = module.variable(StorageClass::StorageBuffer, block);
        let vector = module.ty(Op::TypeVector, &[UINT, 3]);
        let ids = module.variable(StorageClass::Input, vector);
        let trace = module.variable(StorageClass::Private, UINT);
        let to_word = module.ty(Op::TypePointer, &[StorageClass::StorageBuffer as u32, UINT]);
        module.op(Op::Decorate, &[words, Decoration::ArrayStride as u32, 4]);
        module.op(Op::MemberDecorate, &[block, 0, Decoration::Offset as u32, 0]);
        module.op(Op::Decorate, &[buffer, Decoration::Binding as u32, 0]);
        module.op(Op::Decorate, &[ids, Decoration::BuiltIn as u32, id as u32]);
        let cases = self.falls_through.len();
        let numbers: Vec<_> =
            (0..=cases.max(31) as u32).map(|n| module.value(Op::Constant, UINT, &[n])).collect();

        let function = module.id();
        module.function(function, |module, _| {
            let labels: Vec<_> = (0..=cases).map(|_| module.id()).collect();
            let ids = module.value(Op::Load, vector, &[ids]);
            let x = module.value(Op::CompositeExtract, UINT, &[ids, 0]);
            let word = module.value(Op::AccessChain, to_word, &[buffer, numbers[0], x]);
            let mut operands = vec![module.value(Op::Load, UINT, &[word]), labels[self.default]];
            operands.extend(self.literals.iter().flat_map(|&(literal, case)| [literal, labels[case]]));
            module.op(Op::Store, &[trace, if self.is_constant { numbers[0] } else { operands[0] }]);
            module.op(Op::SelectionMerge, &[labels[cases], 0]).op(Op::Switch, &operands);
            for (case, &falls_through) in self.falls_through.iter().enumerate() {
                let old = module.op(Op::Label, &[labels[case]]).value(Op::Load, UINT, &[trace]);
                let product = module.value(Op::IMul, UINT, &[old, numbers[31]]);
                let new = module.value(Op::IAdd, UINT, &[product, numbers[case + 1]]);
                module.op(Op::Store, &[trace, new]);
                module.op(Op::Branch, &[labels[if falls_through { case + 1 } else { cases }]]);
            }
            let result = module.op(Op::Label, &[labels[cases]]).value(Op::Load, UINT, &[trace]);
            module.op(Op::Store, &[word, result]);
        });
        module.function(MAIN, |module, _| {
            for _ in 0..calls {
                module.value(Op::FunctionCall, VOID, &[function]);
            }
        });
        module.shader_within(&Limits::default()).unwrap()
    }
}

#[test]
fn every_selector_reaches_its_case() {
    let selectors: Vec<u32> = (0..160u32).map(|i| (i * 7 % 160).wrapping_sub(24)).collect();
    for seed in 0..40 {
        let switch = Switch::random(seed);
        let expected: Vec<u32> = selectors.iter().map(|&selector| switch.trace(selector)).collect();
        for (id, groups) in [(BuiltIn::GlobalInvocationId, 20), (BuiltIn::WorkgroupId, 160)] {
            let shader = switch.shader(id, 1);
            for backend in BackendChoice::available() {
                let pipeline =
                    ComputePipeline::with_options(&shader, &Options::new().backend(backend)).unwrap();
                let mut words = selectors.clone();
                pipeline
                    .dispatch([groups, 1, 1], Bindings::new().buffer(0, 0, Arg::write(&mut words)))
                    .unwrap();
                assert_eq!(words, expected, "seed {seed}, by {id:?}, on {backend:?}");
            }
        }
    }
}

fn lowered(shader: &Shader) -> String {
    ComputePipeline::record(shader).unwrap().dump_after(Pass::Lower, Target::X86_64).unwrap()
}

#[test]
fn a_divergent_switch_grows_linearly_with_its_cases_and_its_calls() {
    // The words of the listing count the inputs of phis as well as the instructions.
    let size = |switch: Switch, calls| {
        lowered(&switch.shader(BuiltIn::GlobalInvocationId, calls)).split_whitespace().count()
    };
    for (falls_through, has_early_default) in [(false, false), (true, false), (true, true)] {
        let switch = |cases| Switch::dense(cases, falls_through, if has_early_default { 0 } else { cases });
        let small = size(switch(64), 1);
        let (longer, repeated) = (size(switch(256), 1), size(switch(64), 4));
        assert!(longer < 5 * small && repeated < 5 * small, "{small} grows to {longer} and {repeated}");
    }
}

#[test]
fn a_uniform_switch_is_scalar_branches_that_pass_eight_cases_at_a_time() {
    let listing = lowered(&Switch::dense(64, false, 64).shader(BuiltIn::WorkgroupId, 1));
    let branches =
        |test: &str| listing.lines().filter(|line| line.contains("break") && line.contains(test)).count();
    assert_eq!((branches("eq_i32"), branches("le_u32"), branches("none")), (64, 8, 0), "{listing}");
}
