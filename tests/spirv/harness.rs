//! Loads the test shaders, and checks those that are written on `cases.glsl` or `test.inc`.

use std::panic::Location;
use std::path::PathBuf;

use skvm::spirv::{Bindings, ComputePipeline, Module, Shader, Specialization};
use skvm::{Arg, BackendChoice, Options};

/// The specialization constant `LANES_PER_CASE`.
const LANES_PER_CASE: u32 = 100;

pub type Case = [u32; 4];

pub fn shader_folder() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/spirv/shaders")
}

pub fn bytes(name: &str) -> Vec<u8> {
    std::fs::read(shader_folder().join(format!("{name}.spv"))).unwrap()
}

pub fn module(name: &str) -> Module {
    Module::parse(&bytes(name)).unwrap()
}

/// Calls `test` with the shader as compiled and as optimized, on each back end.
pub fn each_pipeline(name: &str, constants: &Specialization, mut test: impl FnMut(&ComputePipeline)) {
    for name in [name.to_owned(), format!("{name}.opt")] {
        let shader = Shader::specialized(&module(&name), None, constants).unwrap();
        for backend in BackendChoice::available() {
            println!("{name} on {backend:?}, with {constants:?}");
            test(&ComputePipeline::with_options(&shader, &Options::new().backend(backend)).unwrap());
        }
    }
}

/// Runs a grid with `before` as bindings 0, 1 and so on, and expects them to end as `after`.
#[track_caller]
pub fn check_buffers(name: &str, groups: u32, before: &[&[u32]], after: &[&[u32]]) {
    each_pipeline(name, &Specialization::new(), |pipeline| {
        let mut buffers: Vec<Vec<u32>> = before.iter().map(|buffer| buffer.to_vec()).collect();
        pipeline.dispatch([groups, 1, 1], &in_order(&mut buffers)).unwrap();
        assert_eq!(buffers, after);
    });
}

pub fn in_order(buffers: &mut [Vec<u32>]) -> Bindings<'_> {
    let mut bindings = Bindings::new();
    for (binding, buffer) in (0..).zip(buffers) {
        bindings.buffer(0, binding, Arg::write(buffer));
    }
    bindings
}

pub fn bits<const N: usize>(floats: [f32; N]) -> [u32; N] {
    floats.map(f32::to_bits)
}

/// Checks each case's results with `expect`: first with a case for each lane, then with one for each subgroup.
pub fn check_cases(name: &str, cases: &[Case], expect: impl Fn(Case, &mut Results)) {
    each_layout(name, &Specialization::new(), |run| {
        run.check(cases, Bindings::new(), |case, _, put| expect(case, put))
    });
}

/// Calls `test` for each pipeline, once divergent and once uniform.
pub fn each_layout(name: &str, constants: &Specialization, mut test: impl FnMut(Run<'_>)) {
    for lanes_per_case in [1, 8] {
        let constants = constants.clone().set(LANES_PER_CASE, lanes_per_case);
        each_pipeline(name, &constants, |pipeline| {
            test(Run { pipeline, lanes_per_case: lanes_per_case as usize })
        });
    }
}

pub struct Run<'a> {
    pub pipeline: &'a ComputePipeline,
    pub lanes_per_case: usize,
}

impl Run<'_> {
    /// `expect` gets each invocation's case and id. Cases repeat to fill the last workgroup.
    pub fn check(&self, cases: &[Case], others: Bindings<'_>, expect: impl Fn(Case, usize, &mut Results)) {
        const MOST_RESULTS: usize = 1024;
        const UNWRITTEN: u32 = 0xDEAD_BEEF;
        let group_size = self.pipeline.shader().interface().workgroup_size()[0] as usize;
        let invocations = (cases.len() * self.lanes_per_case).next_multiple_of(group_size);
        let cases: Vec<Case> =
            cases.iter().cycle().take(invocations / self.lanes_per_case).copied().collect();
        let mut words = vec![UNWRITTEN; invocations * MOST_RESULTS];

        let mut bindings = others;
        bindings.buffer(0, 0, Arg::read(&cases)).buffer(0, 1, Arg::write(&mut words));
        self.pipeline.dispatch([(invocations / group_size) as u32, 1, 1], &bindings).unwrap();
        for id in 0..invocations {
            let case = cases[id / self.lanes_per_case];
            let mut results = Results { words: &words[id..], stride: invocations, taken: 0, case };
            expect(case, id, &mut results);
            results.uint(UNWRITTEN);
        }
    }
}

/// What one invocation `put`. Each method takes the next result, and checks it.
pub struct Results<'a> {
    words: &'a [u32],
    stride: usize,
    taken: usize,
    case: Case,
}

impl Results<'_> {
    fn next(&mut self) -> u32 {
        self.taken += 1;
        self.words[(self.taken - 1) * self.stride]
    }

    fn next_long(&mut self) -> u64 {
        u64::from(self.next()) | u64::from(self.next()) << 32
    }

    #[track_caller]
    fn assert<T: std::fmt::Debug>(&mut self, is_right: bool, found: T, expected: T) -> &mut Self {
        let (position, case, line) = (self.taken - 1, self.case, Location::caller());
        assert!(is_right, "{line}: word {position} of case {case:X?} is {found:X?}, not {expected:X?}");
        self
    }

    #[track_caller]
    pub fn uint(&mut self, expected: u32) -> &mut Self {
        let found = self.next();
        self.assert(found == expected, found, expected)
    }

    #[track_caller]
    pub fn uints(&mut self, expected: impl IntoIterator<Item = u32>) -> &mut Self {
        for expected in expected {
            self.uint(expected);
        }
        self
    }

    #[track_caller]
    pub fn int(&mut self, expected: i32) -> &mut Self {
        self.uint(expected.cast_unsigned())
    }

    #[track_caller]
    pub fn bools(&mut self, expected: impl IntoIterator<Item = bool>) -> &mut Self {
        self.uints(expected.into_iter().map(u32::from))
    }

    #[track_caller]
    pub fn long(&mut self, expected: u64) -> &mut Self {
        let found = self.next_long();
        self.assert(found == expected, found, expected)
    }

    /// To the bit, except that any NaN will do for another.
    #[track_caller]
    pub fn float(&mut self, expected: f32) -> &mut Self {
        let found = f32::from_bits(self.next());
        self.assert(
            found.to_bits() == expected.to_bits() || found.is_nan() && expected.is_nan(),
            found,
            expected,
        )
    }

    #[track_caller]
    pub fn double(&mut self, expected: f64) -> &mut Self {
        let found = f64::from_bits(self.next_long());
        self.assert(
            found.to_bits() == expected.to_bits() || found.is_nan() && expected.is_nan(),
            found,
            expected,
        )
    }

    /// Floats within 10⁻⁵: relative above 1, and absolute below.
    #[track_caller]
    pub fn near(&mut self, expected: impl IntoIterator<Item = f64>) -> &mut Self {
        for expected in expected {
            let found = f64::from(f32::from_bits(self.next()));
            let is_near = (found - expected).abs() <= 1e-5 * expected.abs().max(1.0);
            self.assert(is_near || found.is_nan() && expected.is_nan(), found, expected);
        }
        self
    }
}
