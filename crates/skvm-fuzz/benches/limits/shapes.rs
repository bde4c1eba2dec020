//! Modules of any size, in the shapes that cost the most for their share of a limit.

use spirv::{BuiltIn, Decoration, GlslStd450Op, Op, Scope, StorageClass};

use crate::assembler::{Assembler, BOOL, MAIN, ONE, UINT, VOID};

pub type Shape = fn(u32) -> Assembler;

pub const SHAPES: &[(&str, Shape)] = &[
    ("multiplications", |size| repeated(size, |k| k.update(|k, x| k.apply(Op::IMul, &[x, x])))),
    ("divisions", |size| repeated(size, |k| k.update(|k, x| k.apply(Op::SDiv, &[k.lane, x])))),
    ("powers", |size| repeated(size, Kernel::power)),
    ("gathers", |size| repeated(size, |k| k.update(Kernel::gather))),
    ("scatters", |size| repeated(size, Kernel::scatter)),
    ("atomics", |size| repeated(size, Kernel::atomic)),
    ("barriers", |size| repeated(size, Kernel::barrier)),
    ("branches", |size| repeated(size, |k| k.nest(1, Kernel::branch, |k| k.update(Kernel::gather)))),
    ("loops", |size| repeated(size, |k| k.nest(1, Kernel::repeat, |k| k.update(Kernel::gather)))),
    ("nested branches", |size| with_variables(1, |k| k.nest(size, Kernel::branch, Kernel::change_variables))),
    ("nested loops", |size| with_variables(1, |k| k.nest(size, Kernel::repeat, Kernel::change_variables))),
    ("variables × branches", |size| {
        with_variables(size, |k| k.nest(size, Kernel::branch, Kernel::change_variables))
    }),
    ("variables × loops", |size| {
        with_variables(size, |k| k.nest(size, Kernel::repeat, Kernel::change_variables))
    }),
    ("variables × exits", |size| with_variables(size, |k| k.exits(size, 1, 0, Kernel::change_variables))),
    ("exits × loops", |size| with_variables(1, |k| k.exits(size, size, size, Kernel::change_variables))),
    ("exits from branches", |size| with_variables(1, |k| k.exits(size, size, 0, Kernel::scatter))),
    ("a switch", |size| with_variables(1, |k| k.switch(size))),
    ("variables, then loops", |size| {
        with_variables(size, |k| {
            k.change_variables();
            (0..size).for_each(|_| k.nest(1, Kernel::repeat, Kernel::barrier));
        })
    }),
    ("a copy of an array", |size| copies(size, StorageClass::StorageBuffer)),
    ("a copy to private memory", |size| copies(size, StorageClass::Private)),
    ("buffers", |size| memories(size, StorageClass::StorageBuffer)),
    ("workgroup variables", |size| memories(size, StorageClass::Workgroup)),
    ("private arrays", |size| memories(size, StorageClass::Private)),
    ("decorations", |size| {
        declarations(size, |m, id| _ = m.op(Op::Decorate, &[id, Decoration::Flat as u32]))
    }),
    ("types", |size| declarations(size, |module, _| _ = module.ty(Op::TypeStruct, &[UINT]))),
    ("empty instructions", |size| declarations(size, |module, _| _ = module.op(Op::Nop, &[]))),
];

/// A shader with divergent lanes. It stores its result to a buffer, so that its work is not dead code.
struct Kernel {
    module: Assembler,
    lane_input: u32,
    /// The lane's number, once a function has loaded it.
    lane: u32,
    /// A private variable that holds the running result.
    state: u32,
    variables: Vec<u32>,
    buffer: u32,
    element_pointer: u32,
    zero: u32,
    workgroup_scope: u32,
    float: u32,
    glsl: u32,
}

/// Begins a construct, and returns the labels that its end branches to and then starts.
type Construct = fn(&mut Kernel) -> [u32; 2];

impl Kernel {
    fn new() -> Self {
        let mut module = Assembler::new();
        let lane_input = module.variable(StorageClass::Input, UINT);
        module.op(
            Op::Decorate,
            &[lane_input, Decoration::BuiltIn as u32, BuiltIn::LocalInvocationIndex as u32],
        );
        let words = module.ty(Op::TypeRuntimeArray, &[UINT]);
        Kernel {
            lane_input,
            lane: 0,
            state: module.variable(StorageClass::Private, UINT),
            variables: Vec::new(),
            buffer: block(&mut module, StorageClass::StorageBuffer, words),
            element_pointer: module.ty(Op::TypePointer, &[StorageClass::StorageBuffer as u32, UINT]),
            zero: module.value(Op::Constant, UINT, &[0]),
            workgroup_scope: module.value(Op::Constant, UINT, &[Scope::Workgroup as u32]),
            float: module.ty(Op::TypeFloat, &[32]),
            glsl: module
                .ty(Op::ExtInstImport, &[*b"GLSL", *b".std", *b".450", [0; 4]].map(u32::from_le_bytes)),
            module: module.with_workgroup_width(64),
        }
    }

    fn function(&mut self, id: u32, body: impl FnOnce(&mut Self)) {
        self.module.begin_function(id);
        self.lane = self.apply(Op::Load, &[self.lane_input]);
        body(self);
        self.module.end_function();
    }

    fn main(mut self, body: impl FnOnce(&mut Self)) -> Assembler {
        self.function(MAIN, |k| {
            k.update(|k, _| k.gather(k.lane));
            body(&mut *k);
            for variable in k.variables.clone() {
                let value = k.apply(Op::Load, &[variable]);
                k.update(|k, x| k.apply(Op::BitwiseXor, &[x, value]));
            }
            k.scatter();
        });
        self.module
    }

    fn apply(&mut self, op: Op, operands: &[u32]) -> u32 {
        self.module.value(op, UINT, operands)
    }

    fn update(&mut self, change: impl FnOnce(&mut Self, u32) -> u32) {
        let old = self.apply(Op::Load, &[self.state]);
        let new = change(self, old);
        self.module.op(Op::Store, &[self.state, new]);
    }

    fn element(&mut self, index: u32) -> u32 {
        self.module.value(Op::AccessChain, self.element_pointer, &[self.buffer, self.zero, index])
    }

    fn gather(&mut self, index: u32) -> u32 {
        let pointer = self.element(index);
        self.apply(Op::Load, &[pointer])
    }

    fn scatter(&mut self) {
        let state = self.apply(Op::Load, &[self.state]);
        let pointer = self.element(state);
        self.module.op(Op::Store, &[pointer, self.lane]);
    }

    fn atomic(&mut self) {
        self.update(|k, x| {
            let pointer = k.element(x);
            k.apply(Op::AtomicUMax, &[pointer, ONE, k.zero, x])
        });
    }

    fn barrier(&mut self) {
        self.update(Kernel::gather);
        self.module.op(Op::ControlBarrier, &[self.workgroup_scope, self.workgroup_scope, self.zero]);
    }

    fn power(&mut self) {
        self.update(|k, x| {
            let x = k.module.value(Op::Bitcast, k.float, &[x]);
            let power = k.module.value(Op::ExtInst, k.float, &[k.glsl, GlslStd450Op::Pow as u32, x, x]);
            k.apply(Op::Bitcast, &[power])
        });
    }

    fn change_variables(&mut self) {
        for variable in self.variables.clone() {
            self.update(|k, x| {
                let old = k.apply(Op::Load, &[variable]);
                let new = k.apply(Op::IAdd, &[old, x]);
                k.module.op(Op::Store, &[variable, new]);
                new
            });
        }
    }

    /// Some lanes go to `target`, and the rest go on.
    fn jump(&mut self, target: u32, merge: Option<(Op, &[u32])>) {
        self.update(|k, x| k.apply(Op::IMul, &[x, x]));
        let (state, next) = (self.apply(Op::Load, &[self.state]), self.module.id());
        let leaves = self.module.value(Op::ULessThan, BOOL, &[state, self.lane]);
        merge.inspect(|&(op, operands)| _ = self.module.op(op, operands));
        self.module.op(Op::BranchConditional, &[leaves, target, next]).op(Op::Label, &[next]);
    }

    fn branch(&mut self) -> [u32; 2] {
        let merge = self.module.id();
        self.jump(merge, Some((Op::SelectionMerge, &[merge, 0])));
        [merge, merge]
    }

    fn repeat(&mut self) -> [u32; 2] {
        let [header, merge] = [(); 2].map(|()| self.module.id());
        self.module.op(Op::Branch, &[header]).op(Op::Label, &[header]);
        self.jump(merge, Some((Op::LoopMerge, &[merge, header, 0])));
        [header, merge]
    }

    fn nest(&mut self, depth: u32, construct: Construct, body: impl FnOnce(&mut Self)) {
        let ends = Vec::from_iter((0..depth).map(|_| construct(self)));
        body(self);
        for &[target, next] in ends.iter().rev() {
            self.module.op(Op::Branch, &[target]).op(Op::Label, &[next]);
        }
    }

    fn switch(&mut self, cases: u32) {
        let (selector, merge) = (self.apply(Op::Load, &[self.state]), self.module.id());
        // An instruction has at most 65,535 words.
        let targets = Vec::from_iter((0..cases.min(32_766)).map(|literal| [literal, self.module.id()]));
        self.module.op(Op::SelectionMerge, &[merge, 0]);
        self.module.op(Op::Switch, &[&[selector, merge], targets.as_flattened()].concat());
        for [_, label] in targets {
            self.module.op(Op::Label, &[label]);
            self.update(Kernel::gather);
            self.scatter();
            self.module.op(Op::Branch, &[merge]);
        }
        self.module.op(Op::Label, &[merge]);
    }

    /// `body`, then `count` jumps. They leave nested branches in turn, from inside nested loops.
    fn exits(&mut self, count: u32, branches: u32, loops: u32, body: impl FnOnce(&mut Self)) {
        let merges = Vec::from_iter((0..branches).map(|_| self.branch()[0]));
        self.nest(loops, Kernel::repeat, |k| {
            body(k);
            merges.iter().cycle().take(count as usize).for_each(|&merge| k.jump(merge, None));
        });
        for &merge in merges.iter().rev() {
            self.module.op(Op::Branch, &[merge]).op(Op::Label, &[merge]);
        }
    }
}

/// A variable whose only member is an array of words.
fn block(module: &mut Assembler, class: StorageClass, array: u32) -> u32 {
    let ty = module.ty(Op::TypeStruct, &[array]);
    let variable = module.variable(class, ty);
    module.op(Op::Decorate, &[array, Decoration::ArrayStride as u32, 4]);
    module.op(Op::MemberDecorate, &[ty, 0, Decoration::Offset as u32, 0]);
    module.op(Op::Decorate, &[variable, Decoration::Binding as u32, variable]);
    variable
}

/// Calls keep the module small, so that it is the size after inlining that counts.
fn repeated(count: u32, step: fn(&mut Kernel)) -> Assembler {
    const STEPS_IN_A_CALL: u32 = 16;
    let mut kernel = Kernel::new();
    let callee = kernel.module.id();
    kernel.function(callee, |k| (0..STEPS_IN_A_CALL).for_each(|_| step(k)));
    kernel.main(|k| {
        (0..count / STEPS_IN_A_CALL).for_each(|_| _ = k.module.value(Op::FunctionCall, VOID, &[callee]))
    })
}

fn with_variables(count: u32, body: impl FnOnce(&mut Kernel)) -> Assembler {
    let mut kernel = Kernel::new();
    kernel.variables = (0..count).map(|_| kernel.module.variable(StorageClass::Private, UINT)).collect();
    kernel.main(body)
}

fn copies(words: u32, class: StorageClass) -> Assembler {
    let mut kernel = Kernel::new();
    let array = kernel.module.array(UINT, words);
    let [from, to] =
        [StorageClass::StorageBuffer, class].map(|class| block(&mut kernel.module, class, array));
    kernel.main(|k| _ = k.module.op(Op::CopyMemory, &[to, from]).op(Op::CopyMemory, &[from, to]))
}

fn memories(count: u32, class: StorageClass) -> Assembler {
    let mut kernel = Kernel::new();
    let (array, pointer) =
        (kernel.module.array(UINT, 2), kernel.module.ty(Op::TypePointer, &[class as u32, UINT]));
    let variables = Vec::from_iter((0..count).map(|_| block(&mut kernel.module, class, array)));
    kernel.main(|k| {
        for variable in variables {
            k.update(|k, x| {
                let [to, from] =
                    [x, k.lane].map(|i| k.module.value(Op::AccessChain, pointer, &[variable, k.zero, i]));
                k.module.op(Op::Store, &[to, x]).value(Op::Load, UINT, &[from])
            });
        }
    })
}

fn declarations(count: u32, declare: fn(&mut Assembler, u32)) -> Assembler {
    let mut kernel = Kernel::new();
    (0..count).for_each(|index| declare(&mut kernel.module, index.wrapping_mul(7919) % 16 + 1));
    kernel.main(|_| {})
}
