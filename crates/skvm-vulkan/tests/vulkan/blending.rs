//! Blending, logic operations and write masks.

use ash::vk::{self, BlendFactor as Factor, BlendOp as Op, ColorComponentFlags as Components};

use crate::harness::canvas::{Canvas, Layout, RGBA8, RGBA32F};
use crate::harness::geometry::{BLUE, Color, GREEN, RED, WHITE, everywhere, rect};
use crate::harness::gpu::Gpu;
use crate::harness::image::COLOR;
use crate::harness::shader::wgsl;
use crate::harness::state::{State, blending, no_blending};
use crate::model::sampling::assert_near;

const SOURCE: Color = [0.8, 0.3, 0.1, 0.7];
const SECOND_SOURCE: Color = [0.2, 0.9, 0.5, 0.35];
const STORED: [u8; 4] = [51, 153, 230, 102];
const CONSTANT: Color = [0.15, 0.45, 0.65, 0.85];

fn one_pixel(format: vk::Format) -> Layout {
    Layout { size: [1, 1], ..Layout::color(format) }
}

/// What a blend leaves in one component.
fn blended(blend: vk::PipelineColorBlendAttachmentState, constant: Color, i: usize) -> f32 {
    let stored = STORED.map(|byte| f32::from(byte) / 255.0);
    let weight = |factor: Factor| match factor {
        Factor::ZERO => 0.0,
        Factor::ONE => 1.0,
        Factor::SRC_ALPHA_SATURATE if i == 3 => 1.0,
        Factor::SRC_ALPHA_SATURATE => SOURCE[3].min(1.0 - stored[3]),
        _ => {
            let name = format!("{factor:?}");
            let colors = [("SRC1", SECOND_SOURCE), ("SRC", SOURCE), ("DST", stored), ("CONSTANT", constant)];
            let color = colors.iter().find(|(word, _)| name.contains(word)).unwrap().1;
            let value = color[if name.ends_with("ALPHA") { 3 } else { i }];
            if name.starts_with("ONE_MINUS") { 1.0 - value } else { value }
        }
    };
    let (source_factor, op, stored_factor) = match i {
        3 => (blend.src_alpha_blend_factor, blend.alpha_blend_op, blend.dst_alpha_blend_factor),
        _ => (blend.src_color_blend_factor, blend.color_blend_op, blend.dst_color_blend_factor),
    };
    let (source, destination) = (SOURCE[i] * weight(source_factor), stored[i] * weight(stored_factor));
    let result = match op {
        Op::ADD => source + destination,
        Op::SUBTRACT => source - destination,
        Op::REVERSE_SUBTRACT => destination - source,
        Op::MIN => SOURCE[i].min(stored[i]),
        _ => SOURCE[i].max(stored[i]),
    };
    result.clamp(0.0, 1.0)
}

fn check(canvas: &Canvas, state: &State) {
    canvas.colors[0].write(COLOR, 0, &STORED);
    canvas.draw(state, &everywhere(SOURCE));
    println!("{:?}", state.blend);
    let wanted = [0, 1, 2, 3].map(|i| blended(state.blend[0], state.blend_constants, i).into());
    assert_near(&canvas.pixels(), &[wanted], 2.0 / 255.0);
}

/// Blends in which each of the first `count` factors takes each of its four places.
fn each_factor(count: i32) -> impl Iterator<Item = vk::PipelineColorBlendAttachmentState> {
    (0..count).map(move |first| {
        let [a, b, c, d] = [0, 4, 7, 11].map(|step| Factor::from_raw((first + step) % count));
        blending(a, Op::ADD, b).src_alpha_blend_factor(c).dst_alpha_blend_factor(d)
    })
}

#[test]
fn each_factor_weights_colour_and_alpha() {
    let gpu = Gpu::new();
    let canvas = Canvas::new(&gpu, one_pixel(RGBA8));
    each_factor(15).for_each(|blend| {
        check(&canvas, &State { blend: vec![blend], blend_constants: CONSTANT, ..canvas.state() })
    });
}

#[test]
fn factors_can_come_from_a_second_output() {
    let gpu = Gpu::with(&["dual_src_blend"]);
    assert_eq!(
        gpu.reachable(gpu.limits.max_fragment_dual_src_attachments, 1),
        1,
        "the test has one attachment"
    );
    let canvas = Canvas::new(&gpu, one_pixel(RGBA8));
    let [r, g, b, a] = SECOND_SOURCE;
    let fragment = Some(wgsl(&format!(
        "enable dual_source_blending;
         struct Output {{ @location(0) @blend_src(0) first: vec4f, @location(0) @blend_src(1) second: vec4f }}
         @fragment fn main(@location(0) color: vec4f) -> Output {{ return Output(color, vec4({r}, {g}, {b}, {a})); }}"
    )));
    for blend in each_factor(19).filter(|blend| format!("{blend:?}").contains("SRC1")) {
        check(
            &canvas,
            &State {
                fragment: fragment.clone(),
                blend: vec![blend],
                blend_constants: CONSTANT,
                ..canvas.state()
            },
        );
    }
}

#[test]
fn each_operation_combines_colour_and_alpha() {
    let gpu = Gpu::new();
    let canvas = Canvas::new(&gpu, one_pixel(RGBA8));
    for op in 0..5 {
        let blend = blending(Factor::SRC_ALPHA, Op::from_raw(op), Factor::DST_ALPHA)
            .alpha_blend_op(Op::from_raw((op + 2) % 5));
        check(&canvas, &State { blend: vec![blend], ..canvas.state() });
    }
}

#[test]
fn the_constants_can_change_between_draws() {
    let gpu = Gpu::new();
    for canvas in Canvas::both(&gpu, Layout::plain()) {
        let state =
            State { blend: vec![blending(Factor::CONSTANT_COLOR, Op::ADD, Factor::ZERO)], ..canvas.state() };
        canvas.render(|cmd| {
            for (x, blend_constants) in (0..).zip([RED, GREEN, BLUE]) {
                canvas.record_draw(
                    cmd,
                    &State { blend_constants, ..state.clone() },
                    &rect([x, 0, x + 1, 1], WHITE),
                );
            }
        });
        canvas.assert_picture("RGB.....");
    }
}

#[test]
fn only_a_fixed_point_attachment_clamps_the_source_and_the_constants() {
    let gpu = Gpu::new();
    for (format, wanted) in
        [(RGBA8, [0.5, 0.0, 0.25, 0.0]), (vk::Format::R16G16B16A16_SFLOAT, [1.5, -0.5, 0.75, -0.25])]
    {
        let canvas = Canvas::new(&gpu, one_pixel(format));
        let blend = vec![blending(Factor::CONSTANT_COLOR, Op::ADD, Factor::ZERO)];
        canvas.draw(
            &State { blend, blend_constants: [0.5, 0.5, 3.0, -1.0], ..canvas.state() },
            &everywhere([3.0, -1.0, 0.25, 0.25]),
        );
        assert_near(&canvas.pixels(), &[wanted], 1.0 / 255.0);
    }
}

#[test]
fn a_write_mask_keeps_the_other_components() {
    let gpu = Gpu::new();
    let canvas = Canvas::new(&gpu, one_pixel(vk::Format::B8G8R8A8_UNORM));
    for mask in 0..16 {
        let blend = if mask % 3 == 0 { blending(Factor::ONE, Op::MAX, Factor::ONE) } else { no_blending() };
        canvas.colors[0].clear([0.2f32.to_bits(); 4]);
        canvas.draw(
            &State { blend: vec![blend.color_write_mask(Components::from_raw(mask))], ..canvas.state() },
            &everywhere(WHITE),
        );
        canvas.assert_pixels(|_, _| [0, 1, 2, 3].map(|i| if mask >> i & 1 == 1 { 1.0 } else { 0.2 }));
    }
}

#[test]
fn each_attachment_has_its_own_format_and_blend() {
    let gpu = Gpu::with(&["independent_blend"]);
    let colors = vec![RGBA8, vk::Format::R16G16B16A16_SFLOAT, vk::Format::R32G32_SINT];
    for canvas in Canvas::both(&gpu, Layout { colors, ..one_pixel(RGBA8) }) {
        let mut state = canvas.state();
        state.blend[1] = blending(Factor::ONE, Op::ADD, Factor::ONE);
        state.blend[2].color_write_mask = Components::G;
        state.fragment = Some(wgsl(
            "struct Output { @location(0) a: vec4f, @location(1) b: vec4f, @location(2) c: vec4i }
             @fragment fn main(@location(0) color: vec4f) -> Output { return Output(color, color * 2, vec4(-5)); }",
        ));
        canvas.draw(&state, &[everywhere(RED), everywhere(GREEN)].concat());
        let found = Vec::from_iter(canvas.colors.iter().flat_map(|image| image.values(COLOR)));
        assert_near(&found, &[[0.0, 1.0, 0.0, 1.0], [2.0, 2.0, 0.0, 4.0], [0.0, -5.0, 0.0, 1.0]], 1e-3);
    }
}

#[test]
fn each_logic_operation_combines_the_bits_in_place_of_blending() {
    let gpu = Gpu::with(&["logic_op"]);
    let canvas = Canvas::new(&gpu, one_pixel(RGBA8));
    let (s, d) = (0xccu8, 0xaau8);
    let results = [
        0,
        s & d,
        s & !d,
        s,
        !s & d,
        d,
        s ^ d,
        s | d,
        !(s | d),
        !(s ^ d),
        !d,
        s | !d,
        !s,
        !s | d,
        !(s & d),
        0xff,
    ];
    for (op, result) in (0..).map(vk::LogicOp::from_raw).zip(results) {
        let blend = blending(Factor::ZERO, Op::ADD, Factor::ZERO)
            .color_write_mask(Components::R | Components::G | Components::A);
        canvas.colors[0].write(COLOR, 0, &[d; 4]);
        canvas.draw(
            &State { logic_op: Some(op), blend: vec![blend], ..canvas.state() },
            &everywhere([f32::from(s) / 255.0; 4]),
        );
        assert_eq!(canvas.colors[0].read::<u8>(COLOR, 0), [result, result, d, result], "{op:?}");
    }
}

#[test]
fn a_logic_operation_passes_floats_through() {
    let gpu = Gpu::with(&["logic_op"]);
    for format in [RGBA32F, vk::Format::R8G8B8A8_SRGB] {
        let canvas = Canvas::new(&gpu, one_pixel(format));
        canvas.draw(&State { logic_op: Some(vk::LogicOp::CLEAR), ..canvas.state() }, &everywhere(GREEN));
        canvas.assert_picture("G");
    }
}
