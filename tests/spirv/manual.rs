//! The manual's snippets that use SPIR-V, word for word.

use std::error::Error;

use skvm::image::{Dim, ImageLayout, ImageView, Sampler};
use skvm::pixel::Format;
use skvm::spirv::{
    Bindings, ComputePipeline, FragmentShader, Module, Port, SamplePoint, Shader, Specialization,
};
use skvm::{Arg, Builder};

#[test]
#[rustfmt::skip]
fn dispatching() -> Result<(), Box<dyn Error>> {
    let bytes = include_bytes!("shaders/api/saxpy.spv").to_vec();
    let (x, mut y, groups) = ([1.0f32, 2.0, 3.0, 4.0], [0.5f32; 4], 1);

    let module = Module::parse(&bytes)?; // The contents of saxpy.spv.
    let shader = Shader::specialized(&module, Some("main"), &Specialization::new().set(0, 64))?;
    let pipeline = ComputePipeline::new(&shader)?;

    let mut bindings = Bindings::new();
    bindings.buffer(0, 0, Arg::read(&x)).buffer(0, 1, Arg::write(&mut y)).push_constants(&2.0f32);
    pipeline.dispatch([groups, 1, 1], &bindings)?;

    assert_eq!(y, [2.5, 4.5, 6.5, 8.5]);
    Ok(())
}

#[test]
#[rustfmt::skip]
fn binding_images() -> Result<(), Box<dyn Error>> {
    let pipeline = ComputePipeline::new(&Shader::new(&Module::parse(include_bytes!("shaders/images/manual.spv"))?)?)?;
    let layout = ImageLayout::new(Format::R32_SFLOAT, Dim::D2, [1; 3]);
    let view = ImageView::new(&layout, Arg::read(&[3.0f32]))?;
    let views = [view.clone(), ImageView::new(&layout, Arg::read(&[5.0f32]))?];
    let (sampler, groups, mut results) = (Sampler::new(), [1; 3], [[0.0f32; 4]; 2]);
    let mut bindings = Bindings::new();
    bindings.buffer(0, 0, Arg::write(&mut results));

    bindings.image(0, 1, &view).sampler(0, 1, sampler);       // a combined image sampler
    bindings.image_array(0, 2, &views).sampler(0, 3, sampler); // separate ones
    pipeline.dispatch(groups, &bindings)?;

    assert_eq!(results, [[3.0, 0.0, 0.0, 1.0], [5.0, 0.0, 0.0, 1.0]]);
    Ok(())
}

#[test]
#[rustfmt::skip]
fn embedding_a_stage() -> Result<(), Box<dyn Error>> {
    let shader = Shader::new(&Module::parse(include_bytes!("shaders/api/ramp.spv"))?)?;
    let (builder, bindings) = (Builder::new(), Bindings::new());
    let (row, is_covered) = (builder.varying(4), builder.mask(true));
    let interpolate = |_: Port, _: SamplePoint<'_>| builder.lane_id().to_f32().as_u32();

    let shader = FragmentShader::new(&shader.with_images(&bindings)?)?;
    let resources = shader.declare(&builder);
    let outputs = shader.emit(&resources, is_covered, &|port, point| interpolate(port, point))?;
    let red = outputs.get(Port::Location { location: 0, component: 0 });
    // Run with your own arguments, and `shader.args(&bindings)?` where `declare` put them.

    row.store32(red.ok_or("no colour")?);
    let mut reds = [0.0f32; 3];
    builder.done()?.eval(3, &[vec![Arg::write(&mut reds)], shader.args(&bindings)?].concat())?;
    assert_eq!(reds, [0.0, 0.25, 0.5]);
    Ok(())
}
