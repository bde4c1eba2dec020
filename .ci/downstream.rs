//! A user's first crate. `release-check` puts the README's program and a shader beside it.

use skvm::spirv::{Bindings, ComputePipeline, Module, Shader};
use skvm::{Arg, Backend};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let program = include!("readme.rs");
    assert_ne!(program.backend(), Backend::Interpreter);

    let pipeline = ComputePipeline::new(&Shader::new(&Module::parse(include_bytes!("saxpy.spv"))?)?)?;
    assert_eq!(pipeline.program().backend(), program.backend());
    let (x, mut y) = ([1.0f32, 2.0, 3.0, 4.0], [0.5f32; 4]);
    let mut bindings = Bindings::new();
    bindings.buffer(0, 0, Arg::read(&x)).buffer(0, 1, Arg::write(&mut y)).push_constants(&10.0f32);
    pipeline.dispatch([1, 1, 1], &bindings)?;
    assert_eq!(y, [10.5, 20.5, 30.5, 40.5]);

    println!("A new crate ran a Builder program and a shader on {:?}", program.backend());
    Ok(())
}
