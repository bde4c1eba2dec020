//! The snippets of `docs/rasterizer.md`, word for word.

use std::error::Error;

use skvm::Arg;
use skvm::pixel::Format;
use skvm::spirv::{Bindings, Module, Shader};
use skvm_raster::{
    Attachment, Attribute, CompareOp, Cull, Draw, Indices, Pass, Pipeline, Renderer, Samples, Viewport,
};

/// They pass on a position, and draw in white.
fn shaders() -> [Shader; 2] {
    let binaries =
        [&include_bytes!("shaders/position.vert.spv")[..], include_bytes!("shaders/white.frag.spv")];
    binaries.map(|bytes| Shader::new(&Module::parse(bytes).unwrap()).unwrap())
}

#[test]
#[rustfmt::skip]
fn drawing() -> Result<(), Box<dyn Error>> {
    let [vertex_shader, fragment_shader] = shaders();
    let (positions, indices) = ([[-1.0f32, -1.0, 0.5], [-1.0, -0.9, 0.5], [-0.9, -1.0, 0.5]], [0u16, 1, 2]);
    let (mut renderer, bindings, mut pixels) = (Renderer::new(), Bindings::new(), vec![[0u8; 4]; 1280 * 720]);

    let pipeline = Pipeline::new(&vertex_shader, &fragment_shader)?
        .attribute(0, Attribute::new(Format::R32G32B32_SFLOAT))
        .cull(Cull::Back)
        .depth_test(CompareOp::Less)
        .depth_write(true);

    let color = Attachment::transient(Format::R8G8B8A8_SRGB).clear([0.0, 0.0, 0.0, 1.0]);
    let pass = Pass::new(1280, 720)
        .samples(Samples::Four)
        .color(0, color.resolve_to(Arg::write(&mut pixels)))
        .depth_stencil(Attachment::transient(Format::D32_SFLOAT).clear_depth_stencil(1.0, 0))
        .draw(Draw::indexed(&pipeline, Indices::U16(&indices)).vertex_buffers(&[Arg::read(&positions)]).bindings(&bindings));
    renderer.render(&pass)?;

    drop(pass);
    assert_eq!([pixels[0], pixels[100]], [[255; 4], [0, 0, 0, 255]]);
    Ok(())
}

#[test]
#[rustfmt::skip]
fn flipping_the_viewport() -> Result<(), Box<dyn Error>> {
    let [vertex_shader, fragment_shader] = shaders();
    let pipeline = Pipeline::new(&vertex_shader, &fragment_shader)?.attribute(0, Attribute::new(Format::R32G32_SFLOAT));
    let (upper_half, width, height) = ([[-1.0f32, 0.0], [3.0, 0.0], [-1.0, -3.0]], 1.0, 2.0);
    let draw = Draw::new(&pipeline, 0..3).vertex_buffers(&[Arg::read(&upper_half)]);

    let flipped =
    draw.viewport(Viewport::new([0.0, height], [width, -height]))
    ;

    let mut pixels = [0u8; 2];
    let color = Attachment::new(Format::R8_UNORM, Arg::write(&mut pixels));
    Renderer::new().render(&Pass::new(1, 2).color(0, color).draw(flipped))?;
    assert_eq!(pixels, [0, 255]);
    Ok(())
}
