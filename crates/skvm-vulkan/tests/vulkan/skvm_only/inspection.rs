//! The sanitizer, printing from shaders, and saving them.

use std::ffi::CStr;

use ash::vk;
use skvm::spirv::fingerprint;
use skvm_vulkan::{Printf, Settings};

use crate::harness::canvas::{Canvas, Layout};
use crate::harness::compute::COMPUTE;
use crate::harness::descriptor::storage;
use crate::harness::geometry::{GREEN, RED, rect};
use crate::harness::gpu::Gpu;
use crate::harness::instance::{Instance, Messages, messenger_info};
use crate::harness::shader::wgsl;
use crate::harness::state::State;

const REVERSE: &str = "\
@group(0) @binding(0) var<storage, read_write> values: array<u32>;
var<workgroup> tile: array<u32, 8>;
@compute @workgroup_size(8) fn main(@builtin(local_invocation_index) i: u32) {
    tile[i] = i;
    workgroupBarrier();
    values[i] = tile[7 - i];
}";

/// It reads before the start of `values`, and drops what it read.
const DIFFERENCES: &str = "\
@group(0) @binding(0) var<storage> values: array<u32>;
@group(0) @binding(1) var<storage, read_write> steps: array<u32>;
@compute @workgroup_size(3) fn main(@builtin(local_invocation_index) i: u32) {
    steps[i] = values[i] - select(0, values[i - 1], i > 0);
}";

fn sanitizing(suppressions: &str) -> Gpu {
    let settings = Settings::new().sanitize(true).suppressions(suppressions.parse().unwrap());
    Gpu::on(Instance::linked(&settings), &["fragment_stores_and_atomics"])
}

fn name(gpu: &Gpu, object: impl vk::Handle, name: &CStr) {
    let info = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(object).object_name(name);
    unsafe { ash::ext::debug_utils::Device::new(&gpu.instance, gpu).set_debug_utils_object_name(&info) }
        .unwrap();
}

/// There must have been one report, and it must have each of `parts`.
#[track_caller]
fn assert_report(messages: &[String], parts: &[&str]) {
    let [message] = messages else { panic!("there isn't one report: {messages:#?}") };
    parts.iter().for_each(|part| assert!(message.contains(part), "`{part}` isn't in:\n{message}"));
}

/// Runs [`DIFFERENCES`] twice, with everything named, and returns the reports.
fn differences(suppressions: &str) -> Vec<String> {
    let (gpu, shader) = (sanitizing(suppressions), wgsl(DIFFERENCES));
    let (values, steps) = (gpu.buffer(&[1u32, 3, 7]), gpu.zeros(3));
    let set = gpu.set(&[storage(&values), storage(&steps)]);
    let stage = shader.stage(&gpu, vk::ShaderStageFlags::COMPUTE);
    name(&gpu, stage.module, c"differences");
    let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(set.pipeline_layout);
    let pipeline = gpu.own(gpu.try_compute_pipeline(info));
    name(&gpu, pipeline, c"first-pass");
    name(&gpu, values.handle, c"totals");
    gpu.run(|cmd| unsafe {
        gpu.cmd_bind_pipeline(cmd, COMPUTE, pipeline);
        gpu.bind_set(cmd, COMPUTE, &set);
        (0..2).for_each(|_| gpu.cmd_dispatch(cmd, 1, 1, 1));
    });
    assert_eq!(steps.words(), [1, 2, 4]);
    gpu.instance.take_messages()
}

#[test]
fn a_missing_barrier_is_a_race() {
    let gpu = sanitizing("");
    assert_eq!(gpu.output(&wgsl(REVERSE), 8, &[]), [7, 6, 5, 4, 3, 2, 1, 0]);
    assert_eq!(gpu.instance.take_messages(), [""; 0]);

    gpu.output(&wgsl(&REVERSE.replace("workgroupBarrier();", "")), 8, &[]);
    let parts = ["data race on `tile[", "shader:4: written by", "6 |     values[i] = tile[7 - i];"];
    assert_report(&gpu.instance.take_messages(), &parts);
}

#[test]
fn a_barrier_that_some_invocations_skip_is_divergent() {
    let gpu = sanitizing("race:*");
    gpu.output(&wgsl(&REVERSE.replace("workgroupBarrier();", "if i < 3 { workgroupBarrier(); }")), 8, &[]);
    assert_report(&gpu.instance.take_messages(), &["suppress with: divergent-barrier:shader:5"]);
}

#[test]
fn a_finding_comes_once_with_the_names_of_its_objects() {
    let parts = [
        "is out of bounds",
        "compute shader `main` of module \"differences\"",
        "pipeline \"first-pass\"",
        "with buffer \"totals\" at set 0, binding 0",
        "suppress with: out-of-bounds:shader:4",
    ];
    assert_report(&differences(""), &parts);
}

#[test]
fn a_rule_suppresses_only_its_kind_and_its_place() {
    let by_fingerprint =
        format!("out-of-bounds:{}", fingerprint(bytemuck::cast_slice(&wgsl(DIFFERENCES).code)));
    for rule in ["out-of-bounds:shader:4", "out-of-bounds:first-pass", "all:differences", &by_fingerprint] {
        assert_eq!(differences(rule), [""; 0], "{rule}");
    }
    for rule in ["race:shader:4", "out-of-bounds:shader:3", "all:second-pass"] {
        assert_eq!(differences(rule).len(), 1, "{rule}");
    }
}

#[test]
fn fragments_race_within_a_draw_but_not_between_draws() {
    let gpu = sanitizing("");
    let (canvas, words) = (Canvas::new(&gpu, Layout::plain()), gpu.zeros(8));
    let fragment = Some(wgsl(
        "@group(0) @binding(0) var<storage, read_write> columns: array<u32>;
         @fragment fn main(@location(0) color: vec4f, @builtin(position) at: vec4f) -> @location(0) vec4f {
             columns[u32(at.x)] = u32(at.y) + 1;
             return color;
         }",
    ));
    let state = State { fragment, set: gpu.set(&[storage(&words)]), ..canvas.state() };
    canvas.render(|cmd| {
        canvas.record_draw(cmd, &state, &rect([0, 0, 3, 1], GREEN));
        canvas.record_draw(cmd, &state, &rect([1, 1, 4, 2], RED));
    });
    canvas.assert_picture("GGG..... .RRR....");
    assert_eq!(words.words(), [1, 2, 2, 2, 0, 0, 0, 0]);
    assert_eq!(gpu.instance.take_messages(), [""; 0]);

    canvas.draw(&state, &rect([5, 0, 6, 2], GREEN));
    assert_report(&gpu.instance.take_messages(), &["data race on `columns[5]`", "fragment shader `main`"]);
}

/// What a messenger hears from a dispatch that prints, and then from a draw that does.
fn printed(destination: Printf) -> Vec<String> {
    let printing = |text: &str| wgsl(&format!("enable wgpu_debug_printf; {text}"));
    let (gpu, heard) =
        (Gpu::on(Instance::linked(&Settings::new().printf(destination)), &[]), Messages::default());
    let info = messenger_info(&heard).message_severity(vk::DebugUtilsMessageSeverityFlagsEXT::INFO);
    let messenger = unsafe { gpu.instance.debug_utils.create_debug_utils_messenger(&info, None) }.unwrap();

    let compute = printing(
        "@group(0) @binding(0) var<storage, read_write> values: array<u32>;
         @compute @workgroup_size(2) fn main(@builtin(local_invocation_index) i: u32) {
             values[i] = 5 + i;
             debugPrintf(\"wrote %u\", values[i]);
         }",
    );
    assert_eq!(gpu.output(&compute, 2, &[]), [5, 6]);

    let fragment = Some(printing(
        "@fragment fn main(@location(0) color: vec4f) -> @location(0) vec4f {
             debugPrintf(\"green %.1f\", color.g);
             return color;
         }",
    ));
    let canvas = Canvas::new(&gpu, Layout::plain());
    canvas.draw(&State { fragment, ..canvas.state() }, &rect([3, 0, 4, 1], GREEN));
    canvas.assert_picture("...G....");

    unsafe { gpu.instance.debug_utils.destroy_debug_utils_messenger(messenger, None) };
    heard.into_inner().unwrap()
}

#[test]
fn shaders_print_unless_that_is_off() {
    let lines = ["[skvm] (0, 0, 0) wrote 5", "[skvm] (1, 0, 0) wrote 6", "[skvm] (3, 0) green 1.0"];
    assert_eq!(printed(Printf::Stderr), lines);
    assert_eq!(printed(Printf::Off), [""; 0]);
}

#[test]
fn each_module_is_saved_under_its_fingerprint_even_if_it_is_invalid() {
    let parent = tempfile::tempdir().unwrap();
    let folder = parent.path().join("new/shaders");
    let gpu = Gpu::on(Instance::linked(&Settings::new().dump_shaders(&folder)), &[]);
    let (whole, mut cut_short) = (wgsl(REVERSE), wgsl(REVERSE));
    cut_short.code = whole.code[..6].into();

    for shader in [&whole, &cut_short, &whole] {
        _ = shader.stage(&gpu, vk::ShaderStageFlags::COMPUTE);
        let bytes: &[u8] = bytemuck::cast_slice(&shader.code);
        assert_eq!(std::fs::read(folder.join(format!("{}.spv", fingerprint(bytes)))).unwrap(), bytes);
    }
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 2);
}
