//! The caller's own code as a source.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use skvm::pixel::Color;
use skvm::{Arg, Builder, F32};
use skvm_blit::{BlendMode, Blitter, Error, Layout, Paint, Shader, Source, Surface, Transform};

use crate::{RGBA, draw, render};

/// Red counts how often `x` can be halved before it is under a limit. Green is `y`.
fn halvings<'b>(b: &'b Builder, x: F32<'b>, y: F32<'b>) -> Color<'b> {
    let limit = b.uniforms(4).at(0).load32().as_f32();
    let (x, count) = (b.var(x), b.var(b.f32(0.0)));
    b.loop_(|exit| {
        exit.break_if(x.get().lt(limit));
        x.set(x.get() * 0.5);
        count.set(count.get() + 1.0);
    });
    Color { r: count.get(), g: y, b: b.f32(0.0), a: b.f32(1.0) }
}

#[test]
fn a_closure_with_a_loop_and_uniforms_is_transformed_like_any_source() {
    let shader = Shader::new(halvings).unwrap();
    let source =
        Source::shader(&shader, &[Arg::read(&[2.0f32])]).transform(Transform::scale(0.5, 0.25)).unwrap();
    let pixels = render(&Paint::new(source), 9);
    assert_eq!(
        pixels[9..18],
        [0.0, 1.0, 2.0, 2.0, 3.0, 3.0, 3.0, 3.0, 4.0].map(|count| [count, 6.0, 0.0, 1.0])
    );
}

#[test]
fn a_closure_is_called_once_however_many_programs_use_it() {
    let mut calls = 0;
    let shader = Shader::new(|b, _, _| {
        calls += 1;
        Color::splat(b, [9.0, f32::NAN, 0.2, 0.4])
    });
    let paint = Paint::new(Source::shader(&shader.unwrap(), &[]));
    let over = |mode| {
        draw(&[[0u8, 100, 0, 255]], Layout::new(RGBA, 1, 1), |mut blitter, surface| {
            blitter.fill(surface, &paint.clone().blend(mode)).unwrap()
        })
    };
    assert_eq!(
        [over(BlendMode::SrcOver), over(BlendMode::Screen)],
        [[[102, 60, 51, 255]], [[102, 100, 51, 255]]]
    );
    assert_eq!(calls, 1);
}

#[test]
fn arguments_that_do_not_fit_are_an_error_and_draw_nothing() {
    let shader = Shader::new(halvings).unwrap();
    let mut pixels = [7u32; 4];
    for args in [&[][..], &[Arg::read(&[0u8; 3])], &[Arg::read(&[1.0f32]); 2]] {
        let mut surface = Surface::new(&mut pixels, Layout::new(RGBA, 2, 2)).unwrap();
        let result = Blitter::new().fill(&mut surface, &Paint::new(Source::shader(&shader, args)));
        assert!(matches!(result, Err(Error::Eval(_))), "{result:?}");
    }
    assert_eq!(pixels, [7; 4]);
}

#[test]
fn a_closure_cannot_declare_a_varying() {
    let error = Shader::new(|b, _, _| RGBA.load_color(b.varying(4))).unwrap_err();
    assert!(error.to_string().contains("declares a varying"), "{error}");
}

#[test]
fn a_shader_that_never_ends_can_be_cancelled() {
    // Halving never gets under a negative limit.
    let paint = Paint::new(Source::shader(&Shader::new(halvings).unwrap(), &[Arg::read(&[-1.0f32])]));
    draw(&[0u32; 4], Layout::new(RGBA, 2, 2), |blitter, surface| {
        let flag = Arc::new(AtomicBool::new(false));
        let mut blitter = blitter.cancel_on(flag.clone());
        std::thread::spawn(move || {
            std::thread::sleep(Duration::from_millis(20));
            flag.store(true, Ordering::Relaxed);
        });
        assert!(matches!(blitter.fill(surface, &paint), Err(Error::Cancelled)));
    });
}
