//! In random shaders, the sanitizer reports a race exactly if comparing every pair of accesses finds one.

use fastrand::Rng;

use crate::Folder;

const INVOCATIONS: u32 = 12;
const WORKGROUPS: u32 = 2;

const HEAD: &str = "@group(0) @binding(0) var<storage, read_write> data: array<u32>;
var<workgroup> a: array<u32, 32>;
var<workgroup> b: array<u32, 32>;
var<private> i: u32;
var<private> group: u32;
var<private> sum: u32;
";

/// As WGSL, and as a function of the invocation and its workgroup.
type Formula = (&'static str, fn(u32, u32) -> u32);

const INDICES: [Formula; 5] = [
    ("12 * group + i", |i, group| 12 * group + i),
    ("12 * group + 11 - i", |i, group| 12 * group + 11 - i),
    ("12 * group + (i ^ 1)", |i, group| 12 * group + (i ^ 1)),
    ("12 * group", |_, group| 12 * group),
    ("i", |i, _| i),
];

/// An access is made where its guard is zero.
const GUARDS: [Formula; 5] = [
    ("0u", |_, _| 0),
    ("i", |i, _| i),
    ("i ^ 11", |i, _| i ^ 11),
    ("i & 1", |i, _| i & 1),
    ("group", |_, group| group),
];

enum Statement {
    Access {
        array: &'static str,
        index: Formula,
        guard: Formula,
        writes: bool,
    },
    Barrier,
    Twice(Vec<Statement>),
    /// Only in the first workgroup.
    If(Vec<Statement>),
    /// Called from two places.
    Call(Vec<Statement>),
}

fn statements(rng: &mut Rng, depth: u32) -> Vec<Statement> {
    let statement = |rng: &mut Rng| match rng.u32(..if depth == 0 { 8 } else { 11 }) {
        0..4 => Statement::Barrier,
        4..8 => Statement::Access {
            array: rng.choice(["a", "a", "a", "b", "data"]).unwrap(),
            index: INDICES[rng.usize(..INDICES.len()).min(rng.usize(..INDICES.len()))],
            guard: rng.choice(GUARDS).unwrap(),
            writes: rng.bool(),
        },
        8 => Statement::Twice(statements(rng, depth - 1)),
        9 => Statement::If(statements(rng, depth - 1)),
        _ => Statement::Call(statements(rng, depth - 1)),
    };
    (0..2 + 2 * depth).map(|_| statement(rng)).collect()
}

/// Adds the functions that it calls to `functions`.
fn wgsl(statements: &[Statement], functions: &mut String) -> String {
    let text = |statement: &Statement| match statement {
        Statement::Access { array, index: (index, _), guard: (guard, _), writes: true } => {
            format!("if ({guard}) == 0 {{ {array}[{index}] = sum; }}\n")
        }
        Statement::Access { array, index: (index, _), guard: (guard, _), .. } => {
            format!("if ({guard}) == 0 {{ sum += {array}[{index}]; }}\n")
        }
        Statement::Barrier => "workgroupBarrier();\n".into(),
        Statement::Twice(body) => format!("for (var k = 0; k < 2; k++) {{\n{}}}\n", wgsl(body, functions)),
        Statement::If(body) => format!("if group == 0 {{\n{}}}\n", wgsl(body, functions)),
        Statement::Call(body) => {
            let (body, name) = (wgsl(body, functions), format!("f{}", functions.len()));
            *functions += &format!("fn {name}() {{\n{body}}}\n");
            format!("{name}(); {name}();\n")
        }
    };
    statements.iter().map(text).collect()
}

#[derive(Clone, Copy)]
struct Event {
    place: (&'static str, u32),
    writes: bool,
    group: u32,
    epoch: u32,
    invocation: u32,
}

fn trace(statements: &[Statement], group: u32, epoch: &mut u32, events: &mut Vec<Event>) {
    for statement in statements {
        match *statement {
            Statement::Access { array, index: (_, index), guard: (_, guard), writes } => {
                events.extend((0..INVOCATIONS).filter(|&i| guard(i, group) == 0).map(|invocation| Event {
                    place: (array, index(invocation, group)),
                    writes,
                    group,
                    epoch: *epoch,
                    invocation,
                }));
            }
            Statement::Barrier => *epoch += 1,
            Statement::If(_) if group != 0 => {}
            Statement::If(ref body) => trace(body, group, epoch, events),
            Statement::Twice(ref body) | Statement::Call(ref body) => {
                (0..2).for_each(|_| trace(body, group, epoch, events));
            }
        }
    }
}

fn race(x: &Event, y: &Event) -> bool {
    let are_concurrent = if x.group == y.group {
        x.epoch == y.epoch && x.invocation != y.invocation
    } else {
        x.place.0 == "data"
    };
    x.place == y.place && (x.writes || y.writes) && are_concurrent
}

#[test]
fn every_array_with_a_race_is_reported_and_no_other() {
    const SHADERS: u64 = 60;
    let mut racy_shaders = 0;
    for seed in 0..SHADERS {
        let (body, mut functions, mut events) =
            (statements(&mut Rng::with_seed(seed), 2), String::new(), Vec::new());
        (0..WORKGROUPS).for_each(|group| trace(&body, group, &mut 0, &mut events));
        let main = wgsl(&body, &mut functions);
        let text = format!(
            "{HEAD}{functions}@compute @workgroup_size({INVOCATIONS})
            fn main(@builtin(local_invocation_index) index: u32, @builtin(workgroup_id) id: vec3u) {{
            i = index; group = id.x;\n{main}}}"
        );
        let run = format!("run s.wgsl --groups {WORKGROUPS} --buffer 0:0=zeros:128 --sanitize");
        let outcome = Folder::with("s.wgsl", &text).skvm(&run);
        let expected = ["a", "b", "data"]
            .map(|array| events.iter().any(|x| x.place.0 == array && events.iter().any(|y| race(x, y))));
        let reported =
            ["a", "b", "data"].map(|array| outcome.err.contains(&format!("data race on `{array}[")));
        let is_racy = expected.contains(&true);
        assert_eq!((reported, outcome.code), (expected, is_racy.into()), "{text}\n{}", outcome.err);
        racy_shaders += u64::from(is_racy);
    }
    assert!((SHADERS / 4..SHADERS * 3 / 4).contains(&racy_shaders), "{racy_shaders} had races");
}
