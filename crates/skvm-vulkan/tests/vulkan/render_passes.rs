//! Render passes: loading and storing, render areas, subpasses and input attachments.

use ash::vk::{self, AttachmentLoadOp as Load, AttachmentStoreOp as Store};

use crate::harness::canvas::{Canvas, DEPTH_STENCIL, Layout, RGBA8, assert_picture, assert_pixels};
use crate::harness::descriptor::input_attachment;
use crate::harness::geometry::{
    BLUE, Color, GREEN, NOTHING, RED, WHITE, area, everywhere, is_inside, rect, rect_at,
};
use crate::harness::gpu::Gpu;
use crate::harness::image::{COLOR, DEPTH, GENERAL, Image, STENCIL, image_info};
use crate::harness::render_pass::{Pass, Subpass, UNUSED, attachment, clear_color, clear_depth_stencil};
use crate::harness::shader::{spirv, wgsl};
use crate::harness::state::{State, no_blending};

fn filled(gpu: &Gpu, color: Color) -> Image<'_> {
    let image = gpu.image(image_info(RGBA8, [8, 8]));
    image.clear(color.map(f32::to_bits));
    image
}

fn depth_stencil(gpu: &Gpu) -> Image<'_> {
    let image = gpu.image(image_info(DEPTH_STENCIL, [8, 8]));
    image.clear_depth_stencil(0.25, 1);
    image
}

fn next_subpass(gpu: &Gpu, cmd: vk::CommandBuffer) {
    unsafe { gpu.cmd_next_subpass(cmd, vk::SubpassContents::INLINE) };
}

fn reading(gpu: &Gpu, state: State, shader: &str, views: &[vk::ImageView]) -> State {
    let set = gpu.set(&Vec::from_iter(views.iter().copied().map(input_attachment)));
    State { fragment: Some(spirv("core", shader)), set, ..state }
}

#[test]
fn only_the_render_area_is_loaded_cleared_and_stored() {
    let gpu = Gpu::new();
    // It is large enough to have whole tiles inside the area, and outside it.
    let (image, edges) = (gpu.image(image_info(RGBA8, [200, 150])), [3, 70, 197, 149]);
    for (load, rest) in [(Load::LOAD, Some(BLUE)), (Load::CLEAR, Some(RED)), (Load::DONT_CARE, None)] {
        image.clear(BLUE.map(f32::to_bits));
        let pass = gpu.pass(&[(&image, attachment(&image).load_op(load))], &[Subpass::drawing(&[0])]);
        let granularity = unsafe { gpu.get_render_area_granularity(pass.handle) };
        assert!(granularity.width >= 1 && granularity.height >= 1);

        let drawn = if rest.is_some() { [3, 70, 100, 140] } else { edges };
        let (state, clears) = (State { scissor: area(drawn), ..pass.state(&gpu, 0) }, [clear_color(RED)]);
        let begin = pass.begin_info().render_area(area(edges)).clear_values(&clears);
        gpu.run(|cmd| gpu.in_pass(cmd, &begin, || state.draw(&gpu, cmd, &everywhere(GREEN))));
        assert_pixels(&image.values(COLOR), 200, |x, y| {
            match (is_inside(drawn, x, y), is_inside(edges, x, y)) {
                (true, _) => GREEN,
                (_, true) => rest.unwrap(),
                _ => BLUE,
            }
        });
    }
}

#[test]
fn a_framebuffer_can_be_smaller_than_its_attachments() {
    let gpu = Gpu::new();
    let [small, large] = [[4, 2], [7, 5]].map(|size| {
        let image = gpu.image(image_info(RGBA8, size).samples(vk::SampleCountFlags::TYPE_4));
        image.clear([0; 4]);
        image
    });
    let render_pass =
        gpu.render_pass(&[attachment(&small).load_op(Load::CLEAR); 2], &[Subpass::drawing(&[0, 1])]);
    gpu.framebuffer(render_pass, &[small.view(), large.view()], [3, 2, 1]).run(
        &gpu,
        &[RED, GREEN].map(clear_color),
        |_| (),
    );
    assert_picture(&small.resolved().values(COLOR), "RRR. RRR.");
    assert_picture(&large.resolved().values(COLOR), "GGG.... GGG....");
}

#[test]
fn depth_and_stencil_are_loaded_and_stored_apart() {
    let gpu = Gpu::new();
    let subpass = [Subpass { depth_stencil: Some(0), ..Subpass::default() }];
    let ops = [(Load::LOAD, Store::STORE), (Load::CLEAR, Store::STORE), (Load::DONT_CARE, Store::DONT_CARE)];
    for (depth, stencil) in (0..9).map(|index| (index / 3, index % 3)) {
        let image = depth_stencil(&gpu);
        let description = attachment(&image).load_op(ops[depth].0).store_op(ops[depth].1);
        let pass = gpu.pass(
            &[(&image, description.stencil_load_op(ops[stencil].0).stencil_store_op(ops[stencil].1))],
            &subpass,
        );
        pass.run(&gpu, &[clear_depth_stencil(0.75, 2)], |_| ());
        if let Some(&wanted) = [0.25, 0.75].get(depth) {
            assert_eq!(image.read::<f32>(DEPTH, 0), [wanted; 64], "with stencil {:?}", ops[stencil]);
        }
        if let Some(&wanted) = [1, 2].get(stencil) {
            assert_eq!(image.read::<u8>(STENCIL, 0), [wanted; 64], "with depth {:?}", ops[depth]);
        }
    }
}

#[test]
fn an_attachment_that_is_not_stored_is_still_loaded() {
    let gpu = Gpu::with(&["VK_EXT_load_store_op_none"]);
    for store in [Store::DONT_CARE, Store::NONE] {
        let (color, depth) = (filled(&gpu, NOTHING), depth_stencil(&gpu));
        let description =
            attachment(&depth).store_op(store).stencil_load_op(Load::NONE_EXT).stencil_store_op(Store::NONE);
        let subpass = Subpass { depth_stencil: Some(1), ..Subpass::drawing(&[0]) };
        let pass = gpu.pass(&[(&color, attachment(&color)), (&depth, description)], &[subpass]);
        let mut state = pass.state(&gpu, 0);
        state.depth_stencil =
            state.depth_stencil.depth_test_enable(true).depth_compare_op(vk::CompareOp::LESS);
        pass.run(&gpu, &[], |cmd| {
            state.draw(&gpu, cmd, &[rect_at([0, 0, 2, 1], 0.125, GREEN), everywhere(RED)].concat())
        });
        assert_picture(&color.values(COLOR), "GG......");
        if store == Store::NONE {
            assert_eq!(
                (depth.read::<f32>(DEPTH, 0), depth.read::<u8>(STENCIL, 0)),
                (vec![0.25; 64], vec![1; 64])
            );
        }
    }
}

#[test]
fn an_attachment_is_cleared_at_its_first_use_and_kept_until_its_last() {
    let gpu = Gpu::new();
    let images = [(); 3].map(|()| filled(&gpu, WHITE));
    let subpasses = [
        Subpass::drawing(&[0]),
        Subpass { preserved: vec![0], ..Subpass::drawing(&[1]) },
        Subpass::drawing(&[0]),
    ];
    let pass =
        gpu.pass(&images.each_ref().map(|image| (image, attachment(image).load_op(Load::CLEAR))), &subpasses);
    pass.run(&gpu, &[NOTHING; 3].map(clear_color), |cmd| {
        for (subpass, color) in (0..).zip([RED, GREEN, BLUE]) {
            if subpass > 0 {
                next_subpass(&gpu, cmd);
            }
            pass.state(&gpu, subpass).draw(&gpu, cmd, &rect([subpass, 0, 4, 1], color));
        }
    });
    assert_picture(&images[0].values(COLOR), "RRBB....");
    assert_picture(&images[1].values(COLOR), ".GGG....");
    // No subpass uses the third, so it is neither cleared nor stored.
    assert_pixels(&images[2].values(COLOR), 8, |_, _| WHITE);
}

#[test]
fn outputs_go_to_the_attachments_in_their_places() {
    let gpu = Gpu::new();
    let images = [(); 2].map(|()| filled(&gpu, NOTHING));
    let pass = gpu.pass(
        &images.each_ref().map(|image| (image, attachment(image))),
        &[Subpass::drawing(&[1, UNUSED, 0])],
    );
    let mut state = State { blend: vec![no_blending(); 3], ..pass.state(&gpu, 0) };
    state.fragment = Some(wgsl(
        "struct Output { @location(0) first: vec4f, @location(2) third: vec4f }
         @fragment fn main(@location(0) color: vec4f) -> Output { return Output(color, color.bgra); }",
    ));
    pass.run(&gpu, &[], |cmd| state.draw(&gpu, cmd, &rect([0, 0, 1, 1], RED)));
    assert_picture(&images[0].values(COLOR), "B.......");
    assert_picture(&images[1].values(COLOR), "R.......");
}

#[test]
fn a_subpass_reads_what_was_loaded_and_what_was_drawn_but_never_stored() {
    let gpu = Gpu::new();
    let [loaded, drawn, sum] = [BLUE, WHITE, NOTHING].map(|color| filled(&gpu, color));
    let transient = attachment(&drawn).load_op(Load::CLEAR).store_op(Store::DONT_CARE);
    let subpasses = [Subpass::drawing(&[1]), Subpass { inputs: vec![1, 0], ..Subpass::drawing(&[2]) }];
    let pass = gpu
        .pass(&[(&loaded, attachment(&loaded)), (&drawn, transient), (&sum, attachment(&sum))], &subpasses);
    pass.run(&gpu, &[NOTHING; 2].map(clear_color), |cmd| {
        pass.state(&gpu, 0).draw(&gpu, cmd, &rect([2, 1, 5, 8], [1.0, 1.0, 0.0, 0.0]));
        next_subpass(&gpu, cmd);
        reading(&gpu, pass.state(&gpu, 1), "add_inputs", &[drawn.view(), loaded.view()]).draw(
            &gpu,
            cmd,
            &rect([1, 0, 8, 2], WHITE),
        );
    });
    assert_picture(&sum.values(COLOR), ".BBBBBBB .BWWWBBB");
}

#[test]
fn a_subpass_reads_depth_and_stencil_while_it_tests_them() {
    let gpu = Gpu::with(&["VK_KHR_maintenance2"]);
    let (color, depth) = (filled(&gpu, NOTHING), depth_stencil(&gpu));
    let writing = Subpass { depth_stencil: Some(1), ..Subpass::default() };
    let subpasses =
        [writing, Subpass { inputs: vec![1, 1], depth_stencil: Some(1), ..Subpass::drawing(&[0]) }];
    let pass = gpu.pass(&[&color, &depth].map(|image| (image, attachment(image))), &subpasses);
    let mut first = State { fragment: None, blend: Vec::new(), ..pass.state(&gpu, 0) };
    first.test_depth(vk::CompareOp::ALWAYS);
    let replace =
        vk::StencilOpState::default().compare_op(vk::CompareOp::ALWAYS).pass_op(vk::StencilOp::REPLACE);
    first.test_stencil(replace.reference(51).write_mask(0xff));
    let mut second = reading(
        &gpu,
        pass.state(&gpu, 1),
        "depth_stencil_inputs",
        &[DEPTH, STENCIL].map(|aspect| depth.aspect_view(aspect)),
    );
    second.depth_stencil = second.depth_stencil.depth_test_enable(true).depth_compare_op(vk::CompareOp::LESS);
    pass.run(&gpu, &[], |cmd| {
        first.draw(&gpu, cmd, &rect_at([0, 0, 3, 8], 0.75, RED));
        next_subpass(&gpu, cmd);
        second.draw(&gpu, cmd, &everywhere(BLUE));
    });
    assert_pixels(&color.values(COLOR), 8, |x, _| if x < 3 { [0.75, 0.2, 1.0, 1.0] } else { NOTHING });
}

#[test]
fn a_subpass_reads_its_own_output_after_a_barrier() {
    let gpu = Gpu::new();
    let image = filled(&gpu, WHITE);
    let dependency = vk::SubpassDependency::default()
        .src_stage_mask(vk::PipelineStageFlags::COLOR_ATTACHMENT_OUTPUT)
        .dst_stage_mask(vk::PipelineStageFlags::FRAGMENT_SHADER)
        .src_access_mask(vk::AccessFlags::COLOR_ATTACHMENT_WRITE)
        .dst_access_mask(vk::AccessFlags::INPUT_ATTACHMENT_READ)
        .dependency_flags(vk::DependencyFlags::BY_REGION);
    let subpass = Subpass { inputs: vec![0, 0], ..Subpass::drawing(&[0]) };
    let (view, render_pass) = (
        image.view(),
        gpu.render_pass_with(&[attachment(&image).load_op(Load::CLEAR)], &[subpass], &[dependency]),
    );
    let pass = gpu.framebuffer(render_pass, &[view], [8, 8, 1]);
    let doubling = reading(&gpu, pass.state(&gpu, 0), "add_inputs", &[view; 2]);
    let barrier = vk::MemoryBarrier::default()
        .src_access_mask(dependency.src_access_mask)
        .dst_access_mask(dependency.dst_access_mask);
    pass.run(&gpu, &[clear_color([16.0 / 255.0; 4])], |cmd| {
        for left in 1..4 {
            let (from, to) = (dependency.src_stage_mask, dependency.dst_stage_mask);
            unsafe {
                gpu.cmd_pipeline_barrier(cmd, from, to, dependency.dependency_flags, &[barrier], &[], &[])
            };
            doubling.draw(&gpu, cmd, &rect([left, 0, 8, 8], WHITE));
        }
    });
    assert_pixels(&image.values(COLOR), 8, |x, _| [(16 << x.min(3)) as f32 / 255.0; 4]);
}

#[test]
fn an_imageless_framebuffer_takes_its_views_at_each_beginning() {
    let gpu = Gpu::with(&["VK_KHR_imageless_framebuffer", "imageless_framebuffer"]);
    let images = [(); 2].map(|()| filled(&gpu, NOTHING));
    let handle = gpu.render_pass(&[attachment(&images[0])], &[Subpass::drawing(&[0])]);
    let described =
        vk::FramebufferAttachmentImageInfo::default().usage(images[0].info.usage).view_formats(&[RGBA8]);
    let described = [described.width(8).height(8).layer_count(1)];
    let mut attachments = vk::FramebufferAttachmentsCreateInfo::default().attachment_image_infos(&described);
    let info =
        vk::FramebufferCreateInfo::default().flags(vk::FramebufferCreateFlags::IMAGELESS).render_pass(handle);
    let info = info.attachment_count(1).width(8).height(8).layers(1).push_next(&mut attachments);
    let pass =
        Pass { handle, framebuffer: gpu.own(unsafe { gpu.create_framebuffer(&info, None) }), size: [8, 8] };
    gpu.run(|cmd| {
        for (image, color) in images.iter().zip([RED, GREEN]) {
            let views = [image.view()];
            let mut views = vk::RenderPassAttachmentBeginInfo::default().attachments(&views);
            gpu.in_pass(cmd, &pass.begin_info().push_next(&mut views), || {
                pass.state(&gpu, 0).draw(&gpu, cmd, &rect([0, 0, 2, 1], color))
            });
        }
    });
    assert_picture(&images[0].values(COLOR), "RR......");
    assert_picture(&images[1].values(COLOR), "GG......");
}

fn attachment2(image: &Image) -> vk::AttachmentDescription2<'static> {
    let description =
        vk::AttachmentDescription2::default().format(image.info.format).samples(image.info.samples);
    description.initial_layout(GENERAL).final_layout(GENERAL)
}

fn reference2(attachment: u32) -> vk::AttachmentReference2<'static> {
    vk::AttachmentReference2::default().attachment(attachment).layout(GENERAL)
}

#[test]
fn the_second_form_has_subpasses_inputs_and_views() {
    let gpu = Gpu::with(&["VK_KHR_create_renderpass2", "multiview"]);
    let images = [(); 2].map(|()| gpu.image_of(image_info(RGBA8, [2, 1]).array_layers(3), &[0u32; 6]));
    let attachments = [attachment2(&images[0]).load_op(Load::CLEAR), attachment2(&images[1])];
    let (first, second, inputs) = ([reference2(0)], [reference2(1)], [reference2(0).aspect_mask(COLOR); 2]);
    let subpass = vk::SubpassDescription2::default().view_mask(0b110);
    let subpasses =
        [subpass.color_attachments(&first), subpass.color_attachments(&second).input_attachments(&inputs)];
    let dependencies = [vk::SubpassDependency2::default()
        .dst_subpass(1)
        .src_stage_mask(vk::PipelineStageFlags::COLOR_ATTACHMENT_OUTPUT)
        .dst_stage_mask(vk::PipelineStageFlags::FRAGMENT_SHADER)
        .src_access_mask(vk::AccessFlags::COLOR_ATTACHMENT_WRITE)
        .dst_access_mask(vk::AccessFlags::INPUT_ATTACHMENT_READ)];
    let info = vk::RenderPassCreateInfo2::default()
        .attachments(&attachments)
        .subpasses(&subpasses)
        .dependencies(&dependencies);
    let views = images.each_ref().map(Image::view);
    let pass = gpu.framebuffer(gpu.own(unsafe { gpu.create_render_pass2(&info, None) }), &views, [2, 1, 1]);
    gpu.run(|cmd| unsafe {
        let (begin, end) = (vk::SubpassBeginInfo::default(), vk::SubpassEndInfo::default());
        gpu.cmd_begin_render_pass2(cmd, &pass.begin_info().clear_values(&[clear_color(BLUE)]), &begin);
        pass.state(&gpu, 0).draw(&gpu, cmd, &rect([0, 0, 4, 8], [0.5, 0.0, 0.0, 0.5]));
        gpu.cmd_next_subpass2(cmd, &begin, &end);
        reading(&gpu, pass.state(&gpu, 1), "add_inputs", &[views[0]; 2]).draw(&gpu, cmd, &everywhere(WHITE));
        gpu.cmd_end_render_pass2(cmd, &end);
    });
    assert_picture(&images[1].values(COLOR), ".. RB RB");
}

#[test]
fn depth_and_stencil_are_resolved_in_each_mode_together_or_alone() {
    use vk::ResolveModeFlags as Mode;
    let gpu = Gpu::with(&["VK_KHR_depth_stencil_resolve"]);
    let limits = gpu.instance.extended_properties::<vk::PhysicalDeviceDepthStencilResolveProperties>();
    let canvas =
        Canvas::new(&gpu, Layout { colors: Vec::new(), samples: 4, ..Layout::with_depth(DEPTH_STENCIL) });
    for (sample, value) in [3u8, 1, 7, 5].into_iter().enumerate() {
        let mut state = State { fragment: None, sample_mask: 1 << sample, ..canvas.state() };
        state.test_depth(vk::CompareOp::ALWAYS);
        let replace =
            vk::StencilOpState::default().compare_op(vk::CompareOp::ALWAYS).pass_op(vk::StencilOp::REPLACE);
        state.test_stencil(replace.reference(value.into()).write_mask(0xff));
        canvas.draw(&state, &rect_at([0, 0, 8, 8], f32::from(value) / 8.0, RED));
    }

    let results =
        [(Mode::NONE, 6), (Mode::SAMPLE_ZERO, 3), (Mode::AVERAGE, 4), (Mode::MIN, 1), (Mode::MAX, 7)];
    let supported = |modes: Mode| results.into_iter().filter(move |&(mode, _)| modes.contains(mode));
    for (depth_mode, depth) in supported(limits.supported_depth_resolve_modes) {
        for (stencil_mode, stencil) in supported(limits.supported_stencil_resolve_modes) {
            let is_allowed = match (depth_mode, stencil_mode) {
                (Mode::NONE, Mode::NONE) => false,
                (Mode::NONE, _) | (_, Mode::NONE) => limits.independent_resolve_none == vk::TRUE,
                _ => depth_mode == stencil_mode || limits.independent_resolve == vk::TRUE,
            };
            if !is_allowed {
                continue;
            }
            let (samples, resolved) = (canvas.depth_stencil.as_ref().unwrap(), depth_stencil(&gpu));
            resolved.clear_depth_stencil(0.75, 6);
            let (attachments, from, to) =
                ([samples, &resolved].map(attachment2), reference2(0), reference2(1));
            let mut resolve = vk::SubpassDescriptionDepthStencilResolve::default()
                .depth_resolve_mode(depth_mode)
                .stencil_resolve_mode(stencil_mode)
                .depth_stencil_resolve_attachment(&to);
            let subpasses =
                [vk::SubpassDescription2::default().depth_stencil_attachment(&from).push_next(&mut resolve)];
            let info = vk::RenderPassCreateInfo2::default().attachments(&attachments).subpasses(&subpasses);
            let render_pass = gpu.own(unsafe { gpu.create_render_pass2(&info, None) });
            gpu.framebuffer(render_pass, &[samples.view(), resolved.view()], [8, 8, 1]).run(
                &gpu,
                &[],
                |_| (),
            );
            let found = (resolved.read::<f32>(DEPTH, 0), resolved.read::<u8>(STENCIL, 0));
            assert_eq!(
                found,
                (vec![f32::from(depth) / 8.0; 64], vec![stencil; 64]),
                "{depth_mode:?}, {stencil_mode:?}"
            );
        }
    }
}

#[test]
fn a_resolve_attachment_clears_the_aspect_that_is_not_resolved() {
    use vk::ResolveModeFlags as Mode;
    let gpu = Gpu::with(&["VK_KHR_depth_stencil_resolve"]);
    let samples = gpu.image(image_info(DEPTH_STENCIL, [8, 8]).samples(vk::SampleCountFlags::TYPE_4));
    samples.clear_depth_stencil(0.25, 3);
    for (depth_mode, stencil_mode, depth, stencil) in
        [(Mode::SAMPLE_ZERO, Mode::NONE, 0.25f32, 9u8), (Mode::NONE, Mode::SAMPLE_ZERO, 0.5, 3)]
    {
        let resolved = depth_stencil(&gpu);
        resolved.clear_depth_stencil(0.75, 6);
        let cleared = attachment2(&resolved).load_op(Load::CLEAR).stencil_load_op(Load::CLEAR);
        let (attachments, from, to) = ([attachment2(&samples), cleared], reference2(0), reference2(1));
        let mut resolve = vk::SubpassDescriptionDepthStencilResolve::default()
            .depth_resolve_mode(depth_mode)
            .stencil_resolve_mode(stencil_mode)
            .depth_stencil_resolve_attachment(&to);
        let subpasses =
            [vk::SubpassDescription2::default().depth_stencil_attachment(&from).push_next(&mut resolve)];
        let info = vk::RenderPassCreateInfo2::default().attachments(&attachments).subpasses(&subpasses);
        let render_pass = gpu.own(unsafe { gpu.create_render_pass2(&info, None) });
        let pass = gpu.framebuffer(render_pass, &[samples.view(), resolved.view()], [8, 8, 1]);
        pass.run(&gpu, &[clear_depth_stencil(0.5, 9); 2], |_| ());
        assert_eq!(
            (resolved.read(DEPTH, 0), resolved.read(STENCIL, 0)),
            (vec![depth; 64], vec![stencil; 64])
        );
    }
}

#[test]
fn depth_can_be_read_only_while_stencil_is_written() {
    use vk::ImageLayout as Layout;
    let gpu = Gpu::with(&["VK_KHR_separate_depth_stencil_layouts", "separate_depth_stencil_layouts"]);
    let image = depth_stencil(&gpu);
    let mut stencil_layouts = vk::AttachmentDescriptionStencilLayout::default()
        .stencil_initial_layout(GENERAL)
        .stencil_final_layout(GENERAL);
    let attachments = [attachment2(&image).stencil_load_op(Load::CLEAR).push_next(&mut stencil_layouts)];
    let mut stencil_layout =
        vk::AttachmentReferenceStencilLayout::default().stencil_layout(Layout::STENCIL_ATTACHMENT_OPTIMAL);
    let reference = reference2(0).layout(Layout::DEPTH_READ_ONLY_OPTIMAL).push_next(&mut stencil_layout);
    let subpasses = [vk::SubpassDescription2::default().depth_stencil_attachment(&reference)];
    let info = vk::RenderPassCreateInfo2::default().attachments(&attachments).subpasses(&subpasses);
    let pass =
        gpu.framebuffer(gpu.own(unsafe { gpu.create_render_pass2(&info, None) }), &[image.view()], [8, 8, 1]);

    let mut state = State { fragment: None, blend: Vec::new(), ..pass.state(&gpu, 0) };
    state.depth_stencil = state.depth_stencil.depth_test_enable(true).depth_compare_op(vk::CompareOp::LESS);
    let ops = vk::StencilOpState::default().compare_op(vk::CompareOp::ALWAYS).write_mask(0xff);
    state.test_stencil(ops.depth_fail_op(vk::StencilOp::INCREMENT_AND_WRAP));
    pass.run(&gpu, &[clear_depth_stencil(1.0, 7)], |cmd| state.draw(&gpu, cmd, &everywhere(RED)));
    assert_eq!((image.read::<f32>(DEPTH, 0), image.read::<u8>(STENCIL, 0)), (vec![0.25; 64], vec![8; 64]));
}
