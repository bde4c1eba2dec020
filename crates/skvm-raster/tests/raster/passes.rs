//! The render area, clears within a pass, and how each aspect of an attachment is loaded and stored.

use std::ops::Range;

use skvm::Arg;
use skvm::pixel::Format;
use skvm_raster::{Attachment, Clear, CompareOp, Pass, Renderer, Samples, Stencil, StencilOp};

use crate::canvas::*;

const SIZE: [u32; 2] = [135, 70];
const PIXELS: usize = (SIZE[0] * SIZE[1]) as usize;

fn is_in([columns, rows]: &[Range<u32>; 2], sample: usize) -> bool {
    let pixel = (sample % PIXELS) as u32;
    columns.contains(&(pixel % SIZE[0])) && rows.contains(&(pixel / SIZE[0]))
}

fn color(value: f32) -> Clear {
    Clear::Color { location: 0, bits: [value.to_bits(); 4] }
}

#[test]
fn nothing_outside_the_render_area_is_cleared_drawn_or_resolved() {
    let (pipeline, vertices) = (adding(), everywhere(0.5, ONE));
    for area in [[3..130, 1..67], [64..128, 0..64], [67..999, 65..999], [5..5, 0..70], [200..300, 0..70]] {
        for draws in [0, 1] {
            let (samples, resolved) = on_every_backend(|renderer| {
                let (mut samples, mut resolved) = (vec![7f32; 2 * PIXELS], vec![9f32; PIXELS]);
                let attachment = Attachment::new(Format::R32_SFLOAT, Arg::write(&mut samples));
                let mut pass = Pass::new(SIZE[0], SIZE[1])
                    .samples(Samples::Two)
                    .area(area[0].clone(), area[1].clone())
                    .color(0, attachment.clear([2.0; 4]).resolve_to(Arg::write(&mut resolved)));
                pass.extend(vec![draw(&pipeline, &vertices); draws]);
                renderer.render(&pass).unwrap();
                (samples, resolved)
            });
            for (values, outside) in [(samples, 7.0), (resolved, 9.0)] {
                let want = |i| if is_in(&area, i) { 2.0 + draws as f32 } else { outside };
                assert_eq!((0..values.len()).find(|&i| values[i] != want(i)), None, "{area:?}");
            }
        }
    }
}

#[test]
fn a_cleared_rectangle_keeps_its_place_among_the_draws() {
    let (pipeline, vertices) = (adding(), everywhere(0.5, ONE));
    let area = [1..134, 0..70];
    let rects = [[0..99, 0..9], [3..129, 5..67], [61..70, 63..999], [0..999, 69..70]];
    let samples = on_every_backend(|renderer| {
        let mut samples = vec![0f32; 2 * PIXELS];
        let [first, second, third, fourth] = rects.clone();
        let pass = Pass::new(SIZE[0], SIZE[1])
            .samples(Samples::Two)
            .area(area[0].clone(), area[1].clone())
            .color(0, Attachment::new(Format::R32_SFLOAT, Arg::write(&mut samples)))
            .clear_rect(color(10.0), first[0].clone(), first[1].clone())
            .draw(draw(&pipeline, &vertices))
            .draw(draw(&pipeline, &[]))
            .clear_rect(color(20.0), second[0].clone(), second[1].clone())
            .clear_rect(color(30.0), third[0].clone(), third[1].clone())
            .draw(draw(&pipeline, &vertices))
            .clear_rect(color(40.0), fourth[0].clone(), fourth[1].clone());
        renderer.render(&pass).unwrap();
        samples
    });
    for (i, &got) in samples.iter().enumerate() {
        let last_clear = rects.iter().rposition(|rect| is_in(rect, i));
        let want = last_clear.map_or(2.0, |clear| [12.0, 21.0, 31.0, 40.0][clear]);
        assert_eq!(got, if is_in(&area, i) { want } else { 0.0 }, "sample {i}");
    }
}

#[test]
fn a_cleared_rectangle_changes_only_its_attachment_and_aspect() {
    let after = on_every_backend(|renderer| {
        let (mut first, mut third, mut depths) = ([1u8; 3], [2u8; 3], [0x0011_2222u32; 3]);
        let pass = Pass::new(3, 1)
            .color(0, Attachment::new(Format::R8_UINT, Arg::write(&mut first)))
            .color(3, Attachment::new(Format::R8_SINT, Arg::write(&mut third)))
            .depth_stencil(Attachment::new(Format::D16_UNORM_S8_UINT, Arg::write(&mut depths)))
            .clear_rect(Clear::Color { location: 3, bits: [!0; 4] }, 1..2, 0..1)
            .clear_rect(Clear::Color { location: 1, bits: [5; 4] }, 0..3, 0..1)
            .clear_rect(Clear::Depth(1.0), 0..2, 0..1)
            .clear_rect(Clear::Stencil(0x77), 1..3, 0..1);
        renderer.render(&pass).unwrap();
        (first, third, depths)
    });
    assert_eq!(after, ([1; 3], [2, 255, 2], [0x0011_FFFF, 0x0077_FFFF, 0x0077_2222]));

    for (format, want) in [(Format::S8_UINT, [0x77, 9]), (Format::D16_UNORM, [0xFF, 0xFF])] {
        let mut bytes = [9u8; 2];
        let pass = Pass::new(1, 1).depth_stencil(Attachment::new(format, Arg::write(&mut bytes)));
        let pass =
            pass.clear_rect(Clear::Depth(1.0), 0..1, 0..1).clear_rect(Clear::Stencil(0x77), 0..1, 0..1);
        Renderer::new().render(&pass).unwrap();
        assert_eq!(bytes, want, "{format}");
    }
}

/// Memory starts as depth 0.75 and stencil 5. A draw on the first pixel writes depth 0.5, and increments stencil.
#[test]
fn depth_and_stencil_are_cleared_and_stored_separately() {
    type Setup = fn(Attachment<'_>) -> Attachment<'_>;
    let increment = Stencil::new(CompareOp::Always).on_pass(StencilOp::IncrementAndWrap);
    let pipeline = flat().depth_test(CompareOp::Always).depth_write(true).stencil(increment, increment);
    let vertices = everywhere(0.5, ONE);
    let cases: [(Setup, _); 8] = [
        (|it| it.clear_depth(1.0), [(0.5, 6), (1.0, 5)]),
        (|it| it.clear_stencil(8), [(0.5, 9), (0.75, 8)]),
        (|it| it.clear_stencil(8).clear_depth(1.0), [(0.5, 9), (1.0, 8)]),
        (|it| it.discard_depth(), [(0.75, 6), (0.75, 5)]),
        (|it| it.discard_stencil(), [(0.5, 5), (0.75, 5)]),
        (|it| it.clear_depth_stencil(1.0, 8).discard_depth(), [(0.75, 9), (0.75, 8)]),
        (|it| it.clear_depth(1.0).discard_stencil(), [(0.5, 5), (1.0, 5)]),
        (|it| it.clear_depth(1.0).discard_depth().discard_stencil(), [(0.75, 5); 2]),
    ];
    for (case, (setup, want)) in cases.into_iter().enumerate() {
        let texels = on_every_backend(|renderer| {
            // The last pixel is in a tile that nothing is drawn on.
            let mut texels = [[0.75f32.to_bits(), 5]; 65];
            let attachment = setup(Attachment::new(Format::D32_SFLOAT_S8_UINT, Arg::write(&mut texels)));
            let pass = Pass::new(65, 1).depth_stencil(attachment);
            renderer.render(&pass.draw(draw(&pipeline, &vertices).scissor(0..1, 0..1))).unwrap();
            [texels[0], texels[64]]
        });
        assert_eq!(texels.map(|[depth, stencil]| (f32::from_bits(depth), stencil)), want, "case {case}");
    }
}

#[test]
fn a_discarded_attachment_can_be_read_only_and_is_still_loaded_and_resolved() {
    let pipeline = adding().depth_test(CompareOp::Less).depth_write(true);
    let vertices = everywhere(0.5, ONE);
    let resolved = on_every_backend(|renderer| {
        let mut resolved = [0f32; 2];
        let color = Attachment::new(Format::R32_SFLOAT, Arg::read(&[1f32, 2.0, 3.0, 4.0]));
        let depth = Attachment::new(Format::D32_SFLOAT, Arg::read(&[0.25f32, 0.75, 0.25, 0.75]));
        let pass = Pass::new(2, 1)
            .samples(Samples::Two)
            .color(0, color.discard().resolve_to(Arg::write(&mut resolved)))
            .depth_stencil(depth.discard_depth());
        // The second draw fails against the depth that the first one wrote.
        renderer.render(&pass.draw(draw(&pipeline, &vertices)).draw(draw(&pipeline, &vertices))).unwrap();
        resolved
    });
    assert_eq!(resolved, [2.0, 4.0]);
}

#[test]
fn samples_can_be_any_distance_apart() {
    let (pipeline, vertices) = (adding().sample_mask(0b10), everywhere(0.5, ONE));
    let after = on_every_backend(|renderer| {
        let mut values = [1f32, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0];
        let color = Attachment::new(Format::R32_SFLOAT, Arg::write(&mut values)).sample_stride(20);
        let pass = Pass::new(1, 2).samples(Samples::Two).color(0, color);
        renderer.render(&pass.draw(draw(&pipeline, &vertices))).unwrap();
        values
    });
    assert_eq!(after, [1.0, 2.0, 3.0, 4.0, 5.0, 7.0, 8.0]);
}
