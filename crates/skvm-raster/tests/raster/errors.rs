//! Passes that can't be drawn say why, and change nothing.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use skvm::Arg;
use skvm::pixel::Format;
use skvm::spirv::{Bindings, Module, Shader};
use skvm_raster::{Attachment, Draw, Error, Pass, Pipeline, Renderer, Samples, Viewport};

use crate::canvas::*;

fn refusal(pass: &Pass<'_>) -> String {
    Renderer::new().render(pass).unwrap_err().to_string()
}

#[test]
fn attachments_must_fit_the_pass() {
    let mut bytes = [9u8; 15];
    let attachment = Attachment::new(Format::R8_UNORM, Arg::write(&mut bytes)).clear(ONE);
    let depth = Attachment::transient(Format::D16_UNORM);
    for (pass, why) in [
        (Pass::new(0, 4), "a framebuffer can't be 0×4; each side has from 1 to 16384 pixels"),
        (Pass::new(4, 4).color(2, attachment), "colour attachment 2: it has 15 bytes, but needs 16"),
        (
            Pass::new(4, 2).color(0, attachment.row_stride(3)),
            "colour attachment 0: it has a row stride of 3 bytes, but a row takes 4",
        ),
        (
            Pass::new(2, 2).samples(Samples::Two).color(0, attachment.sample_stride(3)),
            "colour attachment 0: it has a sample stride of 3 bytes, but a sample's picture takes 4",
        ),
        (
            Pass::new(2, 2).samples(Samples::Two).color(0, attachment.sample_stride(12)),
            "colour attachment 0: it has 15 bytes, but needs 16",
        ),
        (
            Pass::new(1, 1).depth_stencil(
                Attachment::new(Format::D24_UNORM_S8_UINT, Arg::read(&[0u32])).discard_depth(),
            ),
            "depth and stencil attachment: it is read-only",
        ),
        (Pass::new(1, 1).color(8, attachment), "colour attachment 8: locations end at 7"),
        (Pass::new(1, 1).color(0, depth), "colour attachment 0: D16_UNORM holds no colour"),
        (
            Pass::new(1, 1).depth_stencil(attachment),
            "depth and stencil attachment: R8_UNORM holds neither depth nor stencil",
        ),
        (
            Pass::new(1, 1).color(0, attachment).depth_stencil(depth.resolve_to(Arg::read(&[0u8; 2]))),
            "depth and stencil attachment: what it resolves to is read-only",
        ),
    ] {
        assert_eq!(refusal(&pass), why);
    }
    assert_eq!(bytes, [9; 15]);
}

#[test]
fn a_draw_must_supply_what_its_shaders_read() {
    let unfed = Pipeline::without_fragment_shader(&shader(spirv!("plain.vert"))).unwrap();
    let (plain, counting, vertices) = (flat(), pipeline(spirv!("count.frag")), everywhere(0.5, ONE));
    for (draw, why) in [
        (
            Draw::new(&unfed, 0..3),
            "the vertex shader reads location 0, but the pipeline has no attribute for it",
        ),
        (Draw::new(&plain, 0..3), "draw 0 has no vertex buffer 0"),
        (
            draw(&plain, &vertices).viewport(Viewport::new([0.0; 2], [f32::NAN; 2])),
            "the viewport of draw 0 is not finite",
        ),
        (draw(&counting, &vertices), "binding 0"),
    ] {
        let refusal = refusal(&Pass::new(1, 1).draw(draw));
        assert!(refusal.contains(why), "{refusal}");
    }
}

#[test]
fn shaders_must_be_for_their_stages() {
    let fragment = shader(spirv!("flat.frag"));
    let refusal = Pipeline::new(&fragment, &fragment).unwrap_err().to_string();
    assert!(refusal.contains("`main` is a Fragment shader, not a Vertex shader"), "{refusal}");
}

#[test]
fn other_stages_are_refused_by_name() {
    for (spirv, name) in [
        (&spirv!("empty.geom")[..], "Geometry"),
        (spirv!("empty.tesc"), "TessellationControl"),
        (spirv!("empty.tese"), "TessellationEvaluation"),
        (spirv!("empty.mesh"), "Mesh"),
        (spirv!("empty.rgen"), "RayGeneration"),
    ] {
        let refusal = Module::parse(spirv).and_then(|module| Shader::new(&module)).unwrap_err().to_string();
        assert!(refusal.contains("unsupported") && refusal.contains(name), "{refusal}");
    }
}

#[test]
fn memory_that_does_not_suit_a_shader_is_refused_before_anything_is_drawn() {
    let (counting, vertices) = (pipeline(spirv!("count.frag")), everywhere(0.5, ONE));
    let (mut counts, mut others) = ([0u32; 2], [0u32; 2]);
    let misaligned = Arg::write(&mut others).slice(1..).unwrap();
    for (buffer, why) in [(Arg::read(&[0u32]), "read-only"), (misaligned, "isn't aligned")] {
        let [first, second] =
            [Arg::write(&mut counts), buffer].map(|buffer| Bindings::new().buffer(0, 0, buffer).clone());
        let draw = |bindings| draw(&counting, &vertices).bindings(bindings);
        let pass = Pass::new(1, 1).draw(draw(&first)).draw(draw(&second));
        let refusal = refusal(&pass);
        assert!(["draw 1: ", "binding 0", why].iter().all(|part| refusal.contains(part)), "{refusal}");
        assert!(Renderer::new().prepare(&pass).is_err());
    }
    assert_eq!(counts, [0; 2]);
}

#[test]
fn an_endless_shader_can_be_cancelled() {
    let (pipeline, vertices) = (pipeline(spirv!("count.frag")), everywhere(0.5, [-1.0; 4]));
    let was_cancelled = on_every_backend(|renderer| {
        let (mut words, mut bindings, cancel) = ([0u32; 300], Bindings::new(), AtomicBool::new(false));
        bindings.buffer(0, 0, Arg::write(&mut words));
        std::thread::scope(|scope| {
            scope.spawn(|| {
                std::thread::sleep(Duration::from_millis(30));
                cancel.store(true, Ordering::Relaxed);
            });
            let pass = Pass::new(16, 16).draw(draw(&pipeline, &vertices).bindings(&bindings));
            matches!(renderer.render_until(&pass, &cancel), Err(Error::Cancelled))
        })
    });
    assert!(was_cancelled);
}
