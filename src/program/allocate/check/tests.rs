//! The checker must accept a right plan, and refuse it once any one part is broken.

use super::check;
use super::dataflow::{Claim, Dataflow, Written};
use crate::backend::plan::{Action, Loc, Plan, RegisterFile, Step};
use crate::builder::Builder;
use crate::ir::{Class, Machine, Val};
use crate::optimize::Target;
use crate::program::allocate::{allocate, fewest_registers};

const NO_MEMORY_OPERANDS: RegisterFile = RegisterFile {
    vectors: 16,
    scalars: 8,
    spare_vector: None,
    memory_operands: |_| 0,
    overwritten_operands: |_| 0,
    places_constants: false,
};

/// A loop whose phis swap, with a barrier, and more live values than registers.
fn program() -> Builder {
    let b = Builder::new();
    let (io, shared) = (b.varying(4), b.workgroup_memory(64));
    let start = io.load32();
    let (x, y, trips) = (b.var(start), b.var(start * start), b.var(b.param(0)));
    b.loop_(|exit| {
        exit.break_if(trips.get().eq(0));
        let old_x = x.get();
        x.set(y.get());
        y.set(old_x);
        trips.set(trips.get() - 1);
    });
    shared.at(0).store32(start);
    b.barrier();
    io.store32((x.get() - y.get()) ^ start ^ shared.at(0).load32());
    b
}

/// What the checker says of the plan once `change` has been applied to it.
fn verdict(change: impl FnOnce(&mut Plan)) -> Result<(), String> {
    let scheduled = program().scheduled(Target::Aarch64).unwrap();
    let file = fewest_registers(&scheduled, &NO_MEMORY_OPERANDS);
    let mut plan = allocate(scheduled.clone(), &file).unwrap();
    change(&mut plan);
    check(&scheduled.code, scheduled.loop_start, &plan, &file).map_err(|fault| format!("{fault}\n{plan}"))
}

fn steps_where(wanted: impl Fn(&Step) -> bool) -> Vec<usize> {
    let mut found = Vec::new();
    verdict(|plan| found.extend((0..plan.steps.len()).filter(|&index| wanted(&plan.steps[index])))).unwrap();
    assert!(!found.is_empty(), "the program has no such step");
    found
}

#[test]
fn a_missing_reload_is_found() {
    let is_reload =
        |step: &Step| step.action == Action::Move(Class::Vector) && matches!(step.args[0], Loc::Frame(_));
    let after_the_barrier = steps_where(|step| step.action == Action::Machine(Machine::Barrier))[0];
    for index in steps_where(is_reload).into_iter().filter(|&index| index > after_the_barrier) {
        let fault = verdict(|plan| _ = plan.steps.remove(index)).unwrap_err();
        assert!(fault.contains("doesn't hold"), "{fault}");
    }
}

#[test]
fn a_missing_spill_is_found() {
    for index in steps_where(|step| matches!(step.result, Loc::Frame(_))) {
        let fault = verdict(|plan| _ = plan.steps.remove(index)).unwrap_err();
        assert!(fault.contains("doesn't hold"), "{fault}");
    }
}

/// The first trip is right, so this shows only once the back edge has been joined.
#[test]
fn a_swap_without_its_temporary_is_found() {
    let saves_for_a_cycle =
        |plan: &Plan, index: usize| plan.steps[index].result == Loc::Shared(plan.layout.staging);
    let fault = verdict(|plan| {
        let index = (0..plan.steps.len())
            .find(|&index| saves_for_a_cycle(plan, index))
            .unwrap_or_else(|| panic!("no cycle in {plan}"));
        plan.steps.swap(index, index + 1);
    });
    assert!(fault.unwrap_err().contains("doesn't hold"));
}

#[test]
fn operands_in_the_wrong_order_are_found() {
    let is_binary = |step: &Step| {
        matches!(step.action, Action::Lane(Class::Vector, op) if op.arity() == 2)
            && step.args[0] != step.args[1]
    };
    for index in steps_where(is_binary) {
        assert!(verdict(|plan| plan.steps[index].args.swap(0, 1)).is_err());
    }
}

#[test]
fn a_register_that_the_back_end_lacks_is_found() {
    let index = steps_where(|step| matches!(step.action, Action::Lane(Class::Vector, _)))[0];
    let fault = verdict(|plan| plan.steps[index].result = Loc::Vector(15)).unwrap_err();
    assert!(fault.contains("isn't one of the Vector registers"), "{fault}");
}

/// Whether a register that is set on entry is proved to hold the same value after what `record` adds.
fn survives(record: impl FnOnce(&mut Dataflow<'_>, Loc)) -> bool {
    let scheduled = program().scheduled(Target::Aarch64).unwrap();
    let (loc, val) = (Loc::Vector(0), Val(0));
    let mut dataflow = Dataflow::new(&scheduled.code);
    dataflow.write(loc, Written::Result(val));
    record(&mut dataflow, loc);
    dataflow.finish();
    dataflow.prove(Claim { point: dataflow.here(), loc, val })
}

/// `block { break if …; loop { break if …; overwrite } }`, where a second trip leaves with the wrong value.
#[test]
fn a_write_after_a_loops_last_break_is_found() {
    for overwrites in [false, true] {
        let is_proved = survives(|dataflow, loc| {
            let early_break = dataflow.here();
            dataflow.start_block(None, vec![early_break]);
            let header = dataflow.start_block(None, vec![dataflow.here()]);
            let loop_break = dataflow.here();
            dataflow.start_block(None, vec![loop_break]);
            dataflow.write(if overwrites { loc } else { Loc::Vector(1) }, Written::Garbage);
            dataflow.add_back_edge(header);
            dataflow.start_block(None, Vec::new());
            dataflow.start_block(None, vec![early_break, loop_break]);
        });
        assert_eq!(is_proved, !overwrites);
    }
}

#[test]
fn a_write_anywhere_in_a_long_chain_of_branches_is_found() {
    const LENGTH: usize = 40;
    for overwriting_branch in 0..=LENGTH {
        let is_proved = survives(|dataflow, loc| {
            for branch in 0..LENGTH {
                let skip = dataflow.here();
                dataflow.start_block(None, vec![skip]);
                dataflow
                    .write(if branch == overwriting_branch { loc } else { Loc::Vector(1) }, Written::Garbage);
                dataflow.start_block(None, vec![skip, dataflow.here()]);
            }
        });
        assert_eq!(is_proved, overwriting_branch == LENGTH);
    }
}
