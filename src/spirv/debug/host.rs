//! Runs a program that has probes, a workgroup at a time, and keeps the clock that tells its invocations apart.

use super::finding::{Finding, Invocation, Message};
use super::logs::{Counted, Logs, merge};
use super::storage::{Lent, Shared};
use crate::ir::SUBGROUP_SIZE;
use crate::program::{EvalError, Runner};
use crate::spirv::analyze::Analyzed;
use crate::spirv::analyze::modes::DerivativeGroup;
use crate::spirv::instrument::clock::CLOCK_LIMIT;
use crate::spirv::instrument::plan::ProbePlan;
use crate::spirv::parse::module::ShaderStage;

pub(super) struct Host<'a> {
    shader: &'a Analyzed,
    plan: &'a ProbePlan,
    groups: [u32; 3],
    /// The id of the first workgroup.
    base: [u32; 3],
    memory: Lent<'a>,
    /// The next workgroup's first stamp.
    clock: u32,
    /// The first stamp of each workgroup since the clock started.
    starts: Vec<u32>,
    /// The number of the first of those workgroups.
    first_workgroup: u64,
    findings: Vec<Counted>,
}

impl<'a> Host<'a> {
    pub fn new(
        shader: &'a Analyzed,
        plan: &'a ProbePlan,
        groups: [u32; 3],
        base: [u32; 3],
        memory: Lent<'a>,
    ) -> Self {
        Host {
            shader,
            plan,
            groups,
            base,
            memory,
            clock: SUBGROUP_SIZE,
            starts: Vec::new(),
            first_workgroup: 0,
            findings: Vec::new(),
        }
    }

    pub fn run_workgroup(
        &mut self,
        runner: &mut Runner<'_>,
        number: u64,
        on_print: &mut dyn FnMut(Message),
    ) -> Result<(), EvalError> {
        if self.clock > CLOCK_LIMIT {
            // The clock starts again, and shadow memory forgets the workgroups so far.
            self.memory.shadow.iter().copied().for_each(Shared::clear);
            (self.clock, self.starts, self.first_workgroup) = (SUBGROUP_SIZE, Vec::new(), number);
        }
        self.starts.push(self.clock);
        let (plan, [x, y, z]) = (self.plan, self.workgroup_id(number));
        let outcome = runner.run(plan.invocations(), [x, y, z, self.clock / SUBGROUP_SIZE]);
        self.clock += (self.memory.last_epoch.take(0) + 1) * plan.epoch_length();

        let invocation = |stamp| self.invocation(stamp);
        let logs = Logs { shader: self.shader, plan, memory: &self.memory, invocation: &invocation };
        logs.take_messages(on_print);
        let findings = logs.take_findings();
        self.findings.extend(findings);
        outcome
    }

    fn workgroup_id(&self, number: u64) -> [u32; 3] {
        let offsets = coordinates(number, self.groups);
        [0, 1, 2].map(|axis| self.base[axis] + offsets[axis])
    }

    fn invocation(&self, stamp: u32) -> Invocation {
        let (plan, starts) = (self.plan, &self.starts);
        let position = starts.partition_point(|&start| start <= stamp).saturating_sub(1);
        let workgroup = self.workgroup_id(self.first_workgroup + position as u64);
        let lane = stamp.wrapping_sub(starts[position]) % plan.epoch_length();
        let local = if self.shader.modes.derivative_group == Some(DerivativeGroup::Quads) {
            let [width, height, depth] = plan.workgroup_size;
            let [x, y, z] = coordinates((lane / 4).into(), [width / 2, height / 2, depth]);
            [2 * x + lane % 2, 2 * y + lane / 2 % 2, z]
        } else {
            coordinates(lane.into(), plan.workgroup_size)
        };
        let global = [0, 1, 2].map(|axis| workgroup[axis] * plan.workgroup_size[axis] + local[axis]);
        let is_pixel = self.shader.entry_point.stage() == ShaderStage::Fragment;
        Invocation { workgroup, local, global, is_pixel }
    }

    pub fn into_findings(self) -> Vec<Finding> {
        merge(self.findings, self.memory.counters)
    }
}

fn coordinates(number: u64, size: [u32; 3]) -> [u32; 3] {
    let [width, height, _] = size.map(u64::from);
    [number % width, number / width % height, number / width / height].map(|coordinate| coordinate as u32)
}
