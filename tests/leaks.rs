//! Compiling, running and dropping programs gives back all memory and mappings.
//!
//! It measures the whole process, so it is a binary of its own with one test.

use peak_alloc::PeakAlloc;
use skvm::{Arg, BackendChoice, Builder, Options};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

fn compile_and_run(factor: u32, backend: BackendChoice) {
    let b = Builder::new();
    let (io, table) = (b.varying(4), b.constants(&[1, 2, 3]));
    b.if_(io.load32().lt(3), || io.store32(table.gather8(io.load32()) * factor));
    let mut data = [2u32, 5];
    b.compile(&Options::new().backend(backend)).unwrap().eval(2, &[Arg::write(&mut data)]).unwrap();
    assert_eq!(data, [3 * factor, 5]);
}

/// The size of all the process's mappings. Only Linux lists them, so elsewhere only the heap is checked.
fn mapped_bytes() -> u64 {
    if !cfg!(target_os = "linux") {
        return 0;
    }
    let size = |line: &str| {
        let mut addresses = line.split(['-', ' ']).map(|hex| u64::from_str_radix(hex, 16));
        let start = addresses.next()?.ok()?;
        Some(addresses.next()?.ok()? - start)
    };
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    maps.lines().map(|line| size(line).expect("a line starts with its range")).sum()
}

#[test]
fn dropped_programs_leave_nothing_behind() {
    let count = std::env::var("SKVM_LEAK_TEST_PROGRAMS").map_or(3000, |count| count.parse().unwrap());
    for backend in BackendChoice::available() {
        // A thread keeps its scratch memory, and may keep a pool of code pages.
        (0..1000).for_each(|factor| compile_and_run(factor, backend));
        let (mapped, heap) = (mapped_bytes(), HEAP.current_usage());
        (0..count).for_each(|factor| compile_and_run(factor, backend));
        assert!(HEAP.current_usage() < heap + 2000, "{backend:?} leaks memory");
        assert!(mapped_bytes() < mapped + (1 << 20), "{backend:?} leaks mappings");
    }
}
