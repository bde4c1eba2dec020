//! Mutates the test shaders, and compiles and runs whatever is accepted, with guard pages around the buffers.
//!
//! `SKVM_FUZZ_CASES` sets how many modules are tried, and `SKVM_FUZZ_SEED` the first one's seed. A failure names
//! its seed, and running that one case repeats it. `SKVM_FUZZ_CORPUS` names another folder of valid modules.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::time::Duration;

use skvm::spirv::{
    Bindings, ComputePipeline, DispatchError, ErrorKind, FragmentShader, Limits, Module, Shader, ShaderStage,
    Specialization, VertexShader,
};
use skvm::{Arg, BackendChoice, Options};

use crate::guard_pages::GuardedBytes;
use crate::harness::shader_folder;

const HEADER_WORDS: usize = 5;

/// Steele, Lea and Flood's SplitMix64, so that a seed means the same case with any version of any crate.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let x = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let x = (x ^ x >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((x ^ x >> 31) % bound as u64) as usize
    }

    fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }

    fn awkward_word(&mut self) -> u32 {
        let edge = *self.pick(&[0, 0, 0, 8, 32, 64, 1 << 16, 1 << 20, 1 << 29, 1 << 30, 1 << 31]);
        u32::wrapping_add(edge, self.below(9) as u32).wrapping_sub(4)
    }
}

/// A module as its header and then its instructions.
type Parts = Vec<Vec<u32>>;

/// Every module in a folder, at any depth.
fn modules_in(folder: &Path) -> Vec<Parts> {
    let mut paths: Vec<_> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let modules_at = |path: &PathBuf| match path.extension() {
        _ if path.is_dir() => modules_in(path),
        Some(extension) if extension == "spv" => vec![split(&std::fs::read(path).unwrap())],
        _ => vec![],
    };
    paths.iter().flat_map(modules_at).collect()
}

fn split(bytes: &[u8]) -> Parts {
    let words: Vec<u32> = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    let (header, mut rest) = words.split_at(HEADER_WORDS);
    let instructions = std::iter::from_fn(|| rest.split_off(..(*rest.first()? >> 16) as usize));
    std::iter::once(header).chain(instructions).map(<[u32]>::to_vec).collect()
}

/// Most mutations keep the instructions apart, so that the module gets past the parser.
fn mutate(parts: &mut Parts, corpus: &[Parts], random: &mut Random) {
    let (this, other) = (1 + random.below(parts.len() - 1), 1 + random.below(parts.len() - 1));
    let (word, id_bound) = (random.below(parts[this].len()), parts[0][3] as usize);
    let opcode = |instruction: &[u32]| instruction[0] & 0xFFFF;
    match random.below(16) {
        0 => drop(parts.remove(this)),
        1 => parts.swap(this, other),
        2 => parts.insert(other, parts[this].clone()),
        3 => parts[this].truncate(word + 1),
        4 => parts[this].push(random.below(id_bound) as u32),
        5 => {
            let donor = random.pick(corpus);
            parts[this][0] = random.pick(&donor[1..])[0];
        }
        6 | 7 => parts[this][word] = parts[this][word].wrapping_add(random.below(7) as u32).wrapping_sub(3),
        8 | 9 => *parts[this].last_mut().unwrap() = random.awkward_word(),
        10 => parts[this][word] = random.below(id_bound) as u32,
        // The same operand of a similar instruction is likely to make sense.
        _ => {
            let is_similar = |part: &&Vec<u32>| opcode(part) == opcode(&parts[this]) && word < part.len();
            let similar: Vec<u32> = parts[1..].iter().filter(is_similar).map(|part| part[word]).collect();
            parts[this][word] = *random.pick(&similar);
        }
    }
}

fn mutant(corpus: &[Parts], random: &mut Random) -> Vec<u8> {
    let mut parts = random.pick(corpus).clone();
    for _ in 0..=random.below(4) {
        mutate(&mut parts, corpus, random);
    }
    parts[1..].iter_mut().for_each(|part| part[0] = (part.len() as u32) << 16 | part[0] & 0xFFFF);
    let mut bytes: Vec<u8> = bytemuck::cast_slice(&parts.concat()).to_vec();
    if random.below(16) == 0 {
        let index = random.below(bytes.len());
        bytes[index] = random.below(256) as u8;
    }
    bytes
}

/// Shaders of the other stages are compiled too, but only a compute shader comes back to be run.
fn compile(bytes: &[u8], random: &mut Random) -> Result<Option<ComputePipeline>, skvm::spirv::Error> {
    // Lower limits only make the fuzzer faster.
    let mut limits = Limits::default();
    limits.expanded_size = 1 << 17;
    let module = Module::parse_within(bytes, &limits)?;
    let name = module.entry_points().last().map(|entry_point| entry_point.name());
    let shader = Shader::specialized(&module, name, &Specialization::new())?;
    assert!(!shader.interface().to_string().is_empty());

    let options = Options::new().backend(*random.pick(&BackendChoice::available()));
    let builder = match shader.stage() {
        ShaderStage::Vertex => VertexShader::new(&shader)?.record()?,
        ShaderStage::Fragment => FragmentShader::new(&shader)?.record()?,
        _ => return ComputePipeline::with_options(&shader, &options).map(Some),
    };
    builder.compile(&options)?;
    Ok(None)
}

fn run(pipeline: &ComputePipeline, pages: &mut [GuardedBytes], random: &mut Random) {
    let lend = |pages| {
        let bytes = GuardedBytes::beside_guard(pages, random.below(600), 4, random.below(2) == 0);
        bytes.as_chunks_mut().0.fill_with(|| random.awkward_word().to_le_bytes());
        Arg::write(bytes)
    };
    let buffers: Vec<Arg> = pages.iter_mut().map(lend).collect();
    let mut bindings = Bindings::new();
    for binding in pipeline.shader().interface().bindings() {
        bindings.buffer_array(binding.set(), binding.binding(), &buffers[random.below(buffers.len())..]);
    }
    buffers.iter().for_each(|&buffer| _ = bindings.addressable(buffer));
    bindings.push_constants(&[1u32, 2, 3]);

    let (cancel, (done, is_done)) = (&AtomicBool::new(false), mpsc::channel::<()>());
    let outcome = std::thread::scope(|scope| {
        scope.spawn(move || {
            cancel.store(is_done.recv_timeout(Duration::from_millis(5)).is_err(), Ordering::Relaxed)
        });
        let _signals_when_dropped = done;
        pipeline.bind([2, 2, 1], &bindings)?.cancel_on(cancel).run_range(0..4)
    });
    assert!(!matches!(outcome, Err(DispatchError::Eval(_))), "{outcome:?}");
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

#[test]
fn mutated_modules_are_refused_or_run_safely() {
    let (first, cases) = (setting("SKVM_FUZZ_SEED", 0), setting("SKVM_FUZZ_CASES", 3000));
    let corpus = modules_in(&std::env::var_os("SKVM_FUZZ_CORPUS").map_or_else(shader_folder, PathBuf::from));
    let mut pages = [(); 4].map(|()| GuardedBytes::new());
    let mut accepted = 0;
    for seed in first..first + cases {
        let attempt = AssertUnwindSafe(|| {
            let random = &mut Random(seed);
            match compile(&mutant(&corpus, random), random) {
                Ok(pipeline) => {
                    pipeline.inspect(|pipeline| run(pipeline, &mut pages, random));
                    accepted += 1;
                }
                Err(error) => assert!(!matches!(error.kind(), ErrorKind::Compile(_)), "not located: {error}"),
            }
        });
        assert!(catch_unwind(attempt).is_ok(), "SKVM_FUZZ_SEED={seed} SKVM_FUZZ_CASES=1 repeats this");
    }
    println!("{accepted} of {cases} compiled");
    assert!(accepted >= cases / 10, "too few mutants get as far as a back end");
}
