//! Ways to run one Builder on every back end.

use skvm::{Arg, BackendChoice, Builder, Options, Program, U32};

/// The program, compiled for each back end that the host has.
pub fn programs(b: &Builder) -> Vec<Program> {
    let compile = |backend| b.compile(&Options::new().backend(backend)).expect("the program is valid");
    BackendChoice::available().into_iter().map(compile).collect()
}

/// Checks what a program with one argument, of a word for each lane, leaves in it.
#[track_caller]
pub fn assert_rewrites(b: &Builder, before: &[u32], after: &[u32]) {
    for program in programs(b) {
        let mut data = before.to_vec();
        program.eval(data.len(), &[Arg::write(&mut data)]).unwrap();
        assert_eq!(data, after, "on {:?}", program.backend());
    }
}

/// Checks a function of one word against `(input, output)` pairs: with all the inputs side by side, so that
/// lanes diverge, and then with each as a uniform.
#[track_caller]
pub fn assert_function(pairs: &[(u32, u32)], function: impl for<'b> Fn(&'b Builder, U32<'b>) -> U32<'b>) {
    let b = Builder::new();
    let io = b.varying(4);
    io.store32(function(&b, io.load32()));
    let (inputs, outputs): (Vec<_>, Vec<_>) = pairs.iter().cycle().take(pairs.len().max(11)).copied().unzip();
    assert_rewrites(&b, &inputs, &outputs);

    let b = Builder::new();
    b.varying(4).store32(function(&b, b.param(0)));
    for program in programs(&b) {
        for &(input, output) in pairs {
            let mut data = [!output; 11];
            program.bind(&[Arg::write(&mut data)]).unwrap().run(11, [input, 0, 0, 0]).unwrap();
            assert_eq!(data, [output; 11], "for a uniform {input} on {:?}", program.backend());
        }
    }
}

/// Runs `body` with a counter that goes from zero up to `trips`.
pub fn repeat<'b>(b: &'b Builder, trips: U32<'b>, body: impl FnOnce(U32<'b>)) {
    let counter = b.var(b.u32(0));
    b.loop_(|exit| {
        exit.break_if(counter.get().ge(trips));
        body(counter.get());
        counter.set(counter.get() + 1);
    });
}

/// `x × y + z`, rounded once. mingw-w64's `fmaf` rounds twice, and so does libm's on a CPU with no instruction for it.
pub fn fused(x: f32, y: f32, z: f32) -> f32 {
    if cfg!(windows) { libm::fmaf(x, y, z) } else { x.mul_add(y, z) }
}
