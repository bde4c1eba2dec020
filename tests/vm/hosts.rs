//! Which back end a host gets, what it is told when that is the interpreter, and the perf map.

use skvm::{Arg, Backend, BackendChoice, Builder, CompileError, Fallback, Options, Program};

fn square_roots() -> Builder {
    let b = Builder::new();
    let io = b.varying(4);
    io.store32(io.load32().as_f32().sqrt());
    b
}

fn assert_works(program: &Program) {
    let mut data = [4.0f32, 2.0, 0.25];
    program.eval(3, &[Arg::write(&mut data)]).unwrap();
    assert_eq!(data, [2.0, std::f32::consts::SQRT_2, 0.5]);
}

/// What this build should choose on this CPU, if the system lets it map code.
fn expected_backend() -> Result<Backend, String> {
    if !cfg!(feature = "jit") {
        return Err(Fallback::FeatureOff.to_string());
    }
    #[cfg(target_arch = "x86_64")]
    if !is_x86_feature_detected!("avx2") {
        return Err("the CPU lacks avx2".into());
    }
    match std::env::consts::ARCH {
        "x86_64" => Ok(Backend::Avx2),
        "aarch64" => Ok(Backend::Neon),
        _ => Err(Fallback::OtherArchitecture.to_string()),
    }
}

/// Checks that programs are interpreted unless the JIT is required, and returns the reason given.
fn assert_falls_back() -> String {
    let program = square_roots().done().unwrap();
    assert_eq!(program.backend(), Backend::Interpreter);
    assert_works(&program);
    assert_eq!(BackendChoice::available(), [BackendChoice::Interpreter]);

    let why = program.fallback().expect("a fallback has a reason").clone();
    let required = square_roots().compile(&Options::new().backend(BackendChoice::Jit));
    assert_eq!(required.unwrap_err(), CompileError::NoJit(why.clone()));
    why.to_string()
}

/// Other tests run on whichever back ends there are, so this is the one that notices a missing JIT.
#[test]
fn the_best_back_end_is_chosen() {
    match expected_backend() {
        Ok(backend) => {
            let program = square_roots().done().unwrap();
            assert_eq!((program.backend(), program.fallback()), (backend, None));
            assert_works(&program);
        }
        Err(why) => assert_eq!(assert_falls_back(), why),
    }
}

#[test]
fn asking_for_the_interpreter_is_no_fallback() {
    let program = square_roots().compile(&Options::new().backend(BackendChoice::Interpreter)).unwrap();
    assert_eq!((program.backend(), program.fallback()), (Backend::Interpreter, None));
    assert_works(&program);
}

#[cfg(target_os = "linux")]
mod linux {
    use libc::{
        BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W, seccomp_data, sock_filter, sock_fprog,
    };
    use std::mem::offset_of;

    use super::*;

    /// Makes the kernel refuse this thread's requests to make memory executable, as a sandbox would.
    fn forbid_executable_memory() {
        let step =
            |code: u32, k: u32, skip_if_not: u8| sock_filter { code: code as u16, jt: 0, jf: skip_if_not, k };
        let protection = offset_of!(seccomp_data, args) + 2 * size_of::<u64>();
        let mut filter = [
            step(BPF_LD | BPF_W | BPF_ABS, offset_of!(seccomp_data, nr) as u32, 0),
            step(BPF_JMP | BPF_JEQ, libc::SYS_mprotect as u32, 3),
            step(BPF_LD | BPF_W | BPF_ABS, protection as u32, 0),
            step(BPF_JMP | BPF_JSET, libc::PROT_EXEC as u32, 1),
            step(BPF_RET, libc::SECCOMP_RET_ERRNO | libc::EACCES as u32, 0),
            step(BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
        ];
        let program = sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
        // SAFETY: the kernel copies the filter, which binds only this thread.
        let is_installed = unsafe {
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1usize, 0usize, 0usize, 0usize) == 0
                && libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER as usize, &program) == 0
        };
        assert!(is_installed, "seccomp, which QEMU lacks, failed: {}", std::io::Error::last_os_error());
    }

    #[test]
    fn a_sandbox_that_refuses_code_gets_the_interpreter() {
        let sandboxed = std::thread::spawn(|| {
            forbid_executable_memory();
            assert_falls_back()
        });
        let refusal = format!(
            "the system refused executable memory: {}",
            std::io::Error::from_raw_os_error(libc::EACCES)
        );
        assert_eq!(sandboxed.join().unwrap(), expected_backend().err().unwrap_or(refusal));
    }

    #[test]
    fn dropping_every_second_program_leaves_few_mappings() {
        let adding = |addend: u32| {
            let b = Builder::new();
            let io = b.varying(4);
            io.store32(io.load32() + addend);
            (addend, b.done().unwrap())
        };
        let mut programs = Vec::from_iter((0..600).map(adding));
        programs.retain(|(addend, _)| addend % 2 == 0);

        let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
        let anonymous = maps.lines().filter(|line| line.split_whitespace().count() == 5);
        let executable = Vec::from_iter(anonymous.filter(|line| line.contains("xp ")));
        assert!(executable.len() < 100, "{} mappings", executable.len());
        assert!(executable.iter().all(|line| line.contains(" r-xp ")), "{executable:?}");

        // New programs fill the holes, and leave their neighbours whole.
        programs.extend((600..900).map(adding));
        for (addend, program) in programs {
            let mut data = [1000];
            program.eval(1, &[Arg::write(&mut data)]).unwrap();
            assert_eq!(data, [1000 + addend]);
        }
    }

    #[test]
    fn the_perf_map_names_the_codes_pages_and_only_when_asked() {
        let path = format!("/tmp/perf-{}.map", std::process::id());
        let _ = std::fs::remove_file(&path);
        let _unnamed = square_roots().done().unwrap();
        let named = ["first", "two\nlines"]
            .map(|name| square_roots().compile(&Options::new().perf_map(name)).unwrap());
        let map = std::fs::read_to_string(&path).unwrap_or_default();
        let _ = std::fs::remove_file(&path);

        let names = map.lines().map(|line| {
            let fields: Vec<_> = line.splitn(3, ' ').collect();
            let [start, size] = [0, 1].map(|i| usize::from_str_radix(fields[i], 16).unwrap());
            for address in [start, start + size - 1] {
                let pages = region::query(std::ptr::without_provenance::<u8>(address)).unwrap();
                assert!(pages.is_readable() && !pages.is_writable(), "{line}");
            }
            fields[2]
        });
        let is_generated = named[0].backend() != Backend::Interpreter;
        assert_eq!(names.collect::<Vec<_>>(), if is_generated { vec!["first", "two lines"] } else { vec![] });
    }
}
