//! Drawing into each format.

use ash::vk::{self, FormatFeatureFlags2 as Feature};

use crate::formats::sweep::{
    COUNT, SIZE, assert_holds_stored, contents, each_image_format, filled, to_store,
};
use crate::harness::descriptor::storage;
use crate::harness::geometry::{NOTHING, RED, everywhere, rect_at};
use crate::harness::gpu::Gpu;
use crate::harness::image::{COLOR, DEPTH, Image, each_count, image_info};
use crate::harness::render_pass::{Pass, Subpass, attachment};
use crate::harness::shader::wgsl;
use crate::harness::state::{State, blending, no_blending};
use crate::model::format::Kind;

fn gpu() -> Gpu {
    Gpu::with(&["format_a4r4g4b4", "format_a4b4g4r4"])
}

/// Gives each pixel of an image of [`SIZE`] its own value.
fn painting(gpu: &Gpu, pass: &Pass, kind: Kind, values: &[[f64; 4]]) -> State {
    let (values, ty) =
        (gpu.buffer(&Vec::from_iter(values.iter().map(|&value| kind.bits(value)))), kind.wgsl());
    let fragment = Some(wgsl(&format!(
        "@group(0) @binding(0) var<storage> values: array<vec4<{ty}>>;
         @fragment fn main(@location(0) color: vec4f, @builtin(position) at: vec4f) -> @location(0) vec4<{ty}> {{
             return values[u32(at.y) * 5 + u32(at.x)];
         }}"
    )));
    State { fragment, set: gpu.set(&[storage(&values)]), ..pass.state(gpu, 0) }
}

fn paint(gpu: &Gpu, image: &Image, values: &[[f64; 4]], blend: vk::PipelineColorBlendAttachmentState) {
    let pass = gpu.pass(&[(image, attachment(image))], &[Subpass::drawing(&[0])]);
    let mut state = State { blend: vec![blend], ..painting(gpu, &pass, image.format.kind(), values) };
    state.multisample.rasterization_samples = image.info.samples;
    pass.run(gpu, &[], |cmd| state.draw(gpu, cmd, &everywhere(NOTHING)));
}

#[test]
fn outputs_and_clears_are_converted_to_each_format() {
    let gpu = gpu();
    each_image_format(&gpu, Feature::COLOR_ATTACHMENT, |format, tiling| {
        let (image, values) = (filled(&gpu, format, tiling), to_store(format));
        paint(&gpu, &image, &values, no_blending());
        assert_holds_stored(format, &image.values(COLOR));

        let clear = vk::ClearValue { color: vk::ClearColorValue { uint32: format.kind().bits(values[5]) } };
        gpu.pass(
            &[(&image, attachment(&image).load_op(vk::AttachmentLoadOp::CLEAR))],
            &[Subpass::drawing(&[0])],
        )
        .run(&gpu, &[clear], |_| ());
        format.assert_stored(&image.values(COLOR), &[values[5]; COUNT], 0.25);
    });
}

#[test]
fn blending_reads_and_writes_each_format() {
    let gpu = gpu();
    each_image_format(&gpu, Feature::COLOR_ATTACHMENT_BLEND, |format, tiling| {
        let (image, stored) = (filled(&gpu, format, tiling), contents(format, COLOR).1);
        // A missing alpha reads as one. The source has the sign of what is stored, so that nothing cancels.
        let sources = Vec::from_iter(
            stored
                .iter()
                .map(|old| [0, 1, 2, 3].map(|i| if i == 3 { 0.25 } else { 0.5f64.copysign(old[i]) })),
        );
        let blend =
            blending(vk::BlendFactor::SRC_ALPHA, vk::BlendOp::ADD, vk::BlendFactor::ONE_MINUS_SRC_ALPHA);
        paint(&gpu, &image, &sources, blend.src_alpha_blend_factor(vk::BlendFactor::ZERO));
        let wanted = stored
            .iter()
            .zip(&sources)
            .map(|(old, new)| [0, 1, 2, 3].map(|i| 0.75 * old[i] + if i == 3 { 0.0 } else { 0.25 * new[i] }));
        format.assert_stored(&image.values(COLOR), &Vec::from_iter(wanted), 1.5);
    });
}

#[test]
fn each_format_is_multisampled_and_resolved() {
    let gpu = gpu();
    each_image_format(&gpu, Feature::COLOR_ATTACHMENT, |format, tiling| {
        let info = gpu.unbound_image(image_info(format.raw, SIZE).tiling(tiling)).info;
        let counts =
            Vec::from_iter(each_count(gpu.instance.image_limits(&info).unwrap().sample_counts).skip(1));
        if tiling == vk::ImageTiling::LINEAR {
            return assert_eq!(counts, [], "a linear image has one sample");
        }
        let (drawn, sampled) = match format.kind() {
            Kind::Float => {
                (gpu.limits.framebuffer_color_sample_counts, gpu.limits.sampled_image_color_sample_counts)
            }
            _ => (vk::SampleCountFlags::TYPE_4, gpu.limits.sampled_image_integer_sample_counts),
        };
        assert!(each_count(drawn & sampled).skip(1).all(|count| counts.contains(&count)), "{counts:?}");

        // The formats take turns with the counts.
        let samples = vk::SampleCountFlags::from_raw(counts[format.raw.as_raw() as usize % counts.len()]);
        let image = gpu.image(image_info(format.raw, SIZE).samples(samples));
        paint(&gpu, &image, &to_store(format), no_blending());
        format.assert_stored(&image.resolved().values(COLOR), &to_store(format), 1.0);
    });
}

#[test]
fn each_depth_and_stencil_format_is_loaded_tested_and_stored() {
    let gpu = gpu();
    each_image_format(&gpu, Feature::DEPTH_STENCIL_ATTACHMENT, |format, tiling| {
        let image = filled(&gpu, format, tiling);
        let pass = gpu.pass(
            &[(&image, attachment(&image))],
            &[Subpass { depth_stencil: Some(0), ..Subpass::default() }],
        );
        let mut state = State { fragment: None, blend: Vec::new(), ..pass.state(&gpu, 0) };
        state.test_depth(vk::CompareOp::LESS);
        let ops = vk::StencilOpState::default().compare_op(vk::CompareOp::ALWAYS).write_mask(0xff);
        state.test_stencil(ops.pass_op(vk::StencilOp::INVERT).depth_fail_op(vk::StencilOp::INVERT));
        pass.run(&gpu, &[], |cmd| state.draw(&gpu, cmd, &rect_at([0, 0, 8, 8], 0.375, RED)));
        for aspect in format.each_aspect() {
            let after =
                |old: &[f64; 4]| [if aspect == DEPTH { old[0].min(0.375) } else { 255.0 - old[0] }; 4];
            format.aspect(aspect).assert_stored(
                &image.values(aspect),
                &Vec::from_iter(contents(format, aspect).1.iter().map(after)),
                1.0,
            );
        }
    });
}
