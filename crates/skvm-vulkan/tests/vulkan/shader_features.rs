//! The optional types, layouts and instructions of shaders. skvm's own tests cover SPIR-V in depth; these show that
//! each feature that the device reports reaches a shader.

use ash::vk;

use crate::harness::canvas::{Canvas, Layout, RGBA32F};
use crate::harness::compute::COMPUTE;
use crate::harness::descriptor::{storage, uniform};
use crate::harness::geometry::{RED, everywhere};
use crate::harness::gpu::Gpu;
use crate::harness::shader::{spirv, wgsl};
use crate::harness::state::State;
use crate::model::sampling::assert_near;

/// What `numbers.spv` needs.
const NUMBERS: &[&str] = &[
    "VK_KHR_16bit_storage",
    "VK_KHR_8bit_storage",
    "VK_KHR_shader_float16_int8",
    "shader_float16",
    "shader_float64",
    "shader_int16",
    "shader_int64",
    "shader_int8",
    "storage_buffer16_bit_access",
    "storage_buffer8_bit_access",
    "storage_push_constant16",
    "storage_push_constant8",
    "uniform_and_storage_buffer16_bit_access",
    "uniform_and_storage_buffer8_bit_access",
];

/// What `instructions.spv` needs.
const INSTRUCTIONS: &[&str] = &[
    "VK_KHR_shader_integer_dot_product",
    "VK_KHR_shader_non_semantic_info",
    "VK_KHR_spirv_1_4",
    "VK_KHR_storage_buffer_storage_class",
    "VK_KHR_variable_pointers",
    "shader_integer_dot_product",
    "variable_pointers",
    "variable_pointers_storage_buffer",
];

/// What `subgroups.spv` needs.
const SUBGROUPS: &[&str] = &[
    "VK_EXT_subgroup_size_control",
    "VK_KHR_shader_subgroup_extended_types",
    "compute_full_subgroups",
    "shader_float16",
    "shader_int16",
    "shader_int64",
    "shader_int8",
    "shader_subgroup_extended_types",
    "subgroup_size_control",
];

#[test]
fn small_numbers_are_loaded_and_stored_without_touching_their_neighbours() {
    let gpu = Gpu::with(NUMBERS);
    // Two bytes, two 16-bit integers, and a half that goes from 1.0 to 2.0.
    let small = |n: u16| [n * 0x0101, 0xffff, 0x7000 + n, 0x3c00];
    let output = gpu.buffer(&[0xeeeeu16; 14]);
    let set =
        gpu.set(&[storage(&output), uniform(&gpu.buffer(&[small(1); 2])), storage(&gpu.buffer(&small(3)))]);
    gpu.run(|cmd| {
        gpu.bind_compute(cmd, &spirv("numbers", "small_storage"), &set);
        gpu.push(cmd, set.pipeline_layout, 0, &small(2));
        unsafe { gpu.cmd_dispatch(cmd, 1, 1, 1) };
    });
    let incremented = [1, 2, 3].map(|n| [(n + 1) * 0x0101, 0, 0x7001 + n, 0x4000]);
    assert_eq!(output.read::<u16>(), [incremented.as_flattened(), &[0xee5a, 0xeeee]].concat());
}

#[test]
fn integers_wrap_at_their_own_width() {
    let gpu = Gpu::with(NUMBERS);
    let (x, y) = (-0x1234_5678_9abci64, 0x7_65f3i64);
    let values = gpu.buffer(&[x, y, 0, 0, 0, 0]);
    gpu.dispatch(&spirv("numbers", "integers"), &[storage(&values)], 1);
    let narrow = [
        (x as i16).wrapping_mul(y as i16).into(),
        (x as i8).wrapping_mul(y as i8).into(),
        (x as u8).wrapping_add(y as u8).into(),
    ];
    assert_eq!(
        values.read::<i64>(),
        [&[x.wrapping_mul(y), x / y], &narrow[..], &[(x as u64 >> 37) as i64]].concat()
    );
}

#[test]
fn atomics_carry_past_32_bits() {
    let gpu = Gpu::with(&[
        "VK_KHR_shader_atomic_int64",
        "shader_buffer_int64_atomics",
        "shader_shared_int64_atomics",
        "shader_int64",
        "shader_zero_initialize_workgroup_memory",
    ]);
    let shader = wgsl(
        "@group(0) @binding(0) var<storage, read_write> results: array<atomic<u64>, 2>;
         var<workgroup> sum: atomic<u64>;
         @compute @workgroup_size(10) fn main(@builtin(global_invocation_id) id: vec3u) {
             atomicAdd(&sum, 0xfffffffflu);
             workgroupBarrier();
             atomicAdd(&results[0], atomicLoad(&sum));
             atomicMax(&results[1], (u64(id.x) << 32) + u64(1000 - id.x));
         }",
    );
    let results = gpu.buffer(&[0u64; 2]);
    gpu.dispatch(&shader, &[storage(&results)], 50);
    assert_eq!(results.read::<u64>(), [500 * 10 * 0xffff_ffff, (499 << 32) + 501]);
}

#[test]
fn doubles_and_halves_have_their_own_precision() {
    let gpu = Gpu::with(NUMBERS);
    let (x, y) = (1.0 + 2f64.powi(-40), 3.0 * 2f64.powi(-10));
    let values = gpu.buffer(&[x, y, 1.0 + 2f64.powi(-10), 1.0 + 2f64.powi(-9)]);
    gpu.dispatch(&spirv("numbers", "floats"), &[storage(&values)], 1);
    assert_eq!(values.read_at::<f64>(0, 3), [x * y, x + y, 1.0 + 3.0 * 2f64.powi(-10)]);
}

#[test]
fn sixteen_bit_numbers_pass_through_every_stage() {
    let gpu = Gpu::with(&["shader_float16", "shader_int16", "storage_input_output16"]);
    let canvas = Canvas::new(&gpu, Layout { size: [1, 1], ..Layout::color(vk::Format::R16G16B16A16_SFLOAT) });
    let (vertex, fragment) = (spirv("halves", "pass_halves"), Some(spirv("halves", "show_halves")));
    canvas.draw(&State { vertex, fragment, ..canvas.state() }, &everywhere([0.5, -1.25, 3.0, 0.0]));
    assert_near(&canvas.pixels(), &[[0.5, -1.25, 3.0, -300.0]], 0.01);
}

#[test]
fn a_vector_need_only_be_aligned_as_its_components() {
    let gpu = Gpu::with(&["VK_KHR_relaxed_block_layout"]);
    assert_eq!(
        gpu.output(&spirv("core", "relaxed_layout"), 3, &[storage(&gpu.buffer(&[5u32, 6, 7, 8]))]),
        [5, 6, 8]
    );
}

#[test]
fn arrays_can_be_packed_tightly() {
    let gpu = Gpu::with(&[
        "VK_EXT_scalar_block_layout",
        "VK_KHR_uniform_buffer_standard_layout",
        "scalar_block_layout",
        "uniform_buffer_standard_layout",
    ]);
    let words = gpu.buffer(&Vec::from_iter(0..16u32));
    assert_eq!(
        gpu.output(&spirv("layouts", "tight_blocks"), 4, &[uniform(&words), storage(&words)]),
        [1, 3, 4, 9]
    );
}

#[test]
fn a_pointer_can_be_chosen_at_run_time() {
    let gpu = Gpu::with(INSTRUCTIONS);
    for (choice, first, second) in [(0u32, [7, 7], [0, 0]), (1, [0, 1], [1, 7])] {
        let other = gpu.buffer(&[choice, 0]);
        assert_eq!(gpu.output(&spirv("instructions", "pointers"), 2, &[storage(&other)]), first);
        assert_eq!(other.words(), second);
    }
}

#[test]
fn bytes_have_dot_products() {
    let gpu = Gpu::with(INSTRUCTIONS);
    let found = gpu.output(
        &spirv("instructions", "dot_products"),
        3,
        &[storage(&gpu.buffer(&[1u8, 2, 255, 3, 4, 254, 5, 6]))],
    );
    assert_eq!(found, [4 + 508 + 1275 + 18, 4 + 18 - 4 - 5, 4 + 508 + 18 - 5]);
}

#[test]
fn float_controls_keep_denormals_and_signed_zeros_and_round_to_even() {
    let gpu = Gpu::with(&[&["VK_KHR_shader_float_controls"], NUMBERS].concat());
    let controls = gpu.instance.extended_properties::<vk::PhysicalDeviceFloatControlsProperties>();
    let used = [
        controls.shader_denorm_preserve_float16,
        controls.shader_denorm_preserve_float32,
        controls.shader_denorm_preserve_float64,
        controls.shader_rounding_mode_rte_float16,
        controls.shader_rounding_mode_rte_float32,
        controls.shader_rounding_mode_rte_float64,
        controls.shader_signed_zero_inf_nan_preserve_float16,
        controls.shader_signed_zero_inf_nan_preserve_float32,
        controls.shader_signed_zero_inf_nan_preserve_float64,
    ];
    assert_eq!(used, [vk::TRUE; 9]);

    // At each width: the bits of x, of y, and of their sum.
    let cases = |bits: u32, mantissa: u32| {
        let (sign, infinity) = (1u64 << (bits - 1), (1u64 << (bits - 1)) - (1 << mantissa));
        let one = (infinity >> 1) & infinity;
        let half_step = one - (u64::from(mantissa + 1) << mantissa);
        [
            [1, 2, 3],
            [sign, sign, sign],
            [infinity, one, infinity],
            [one, half_step, one],
            [one + 1, half_step, one + 2],
        ]
    };
    let (doubles, floats, halves) = (cases(64, 52), cases(32, 23), cases(16, 10));
    let element = |case: usize, x: usize| {
        [
            doubles[case][x],
            doubles[case][1],
            floats[case][x] | floats[case][1] << 32,
            halves[case][x] | halves[case][1] << 16,
        ]
    };
    let values = gpu.buffer(&[0, 1, 2, 3, 4].map(|case| element(case, 0)));
    gpu.dispatch(&spirv("float_controls", "add"), &[storage(&values)], 5);
    assert_eq!(values.read::<[u64; 4]>(), [0, 1, 2, 3, 4].map(|case| element(case, 2)));
}

#[test]
fn workgroups_pass_messages_by_the_memory_model() {
    let gpu = Gpu::with(&[
        "VK_KHR_vulkan_memory_model",
        "vulkan_memory_model",
        "vulkan_memory_model_availability_visibility_chains",
        "vulkan_memory_model_device_scope",
    ]);
    let words = gpu.zeros(2 + 1000);
    gpu.dispatch(&spirv("memory_model", "last_one_sums"), &[storage(&words)], 1000);
    assert_eq!(words.read_at::<u32>(0, 2), [1000, 500_500]);
}

/// Runs a shader of `subgroups.spv` in full subgroups of the usual size, and returns that size and the rows.
fn subgroup_rows(gpu: &Gpu, name: &str) -> (u32, Vec<[u32; 16]>) {
    let size = gpu.instance.extended_properties::<vk::PhysicalDeviceSubgroupProperties>().subgroup_size;
    let control = gpu.instance.extended_properties::<vk::PhysicalDeviceSubgroupSizeControlProperties>();
    assert!((control.min_subgroup_size..=control.max_subgroup_size).contains(&size));
    assert!(control.required_subgroup_size_stages.contains(vk::ShaderStageFlags::COMPUTE));
    assert!(control.max_compute_workgroup_subgroups * size >= 32);

    let (rows, shader) = (gpu.zeros(32 * 16), spirv("subgroups", name));
    let (set, mut required) =
        (gpu.set(&[storage(&rows)]), vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default());
    required.required_subgroup_size = size;
    let stage = shader.stage(gpu, vk::ShaderStageFlags::COMPUTE).push_next(&mut required);
    let info = vk::ComputePipelineCreateInfo::default()
        .stage(stage.flags(vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS));
    gpu.run(|cmd| unsafe {
        gpu.cmd_bind_pipeline(
            cmd,
            COMPUTE,
            gpu.own(gpu.try_compute_pipeline(info.layout(set.pipeline_layout))),
        );
        gpu.bind_set(cmd, COMPUTE, &set);
        gpu.cmd_dispatch(cmd, 1, 1, 1);
    });
    (size, rows.read())
}

#[test]
fn subgroups_have_each_class_of_operation() {
    let gpu = Gpu::with(SUBGROUPS);
    let operations =
        gpu.instance.extended_properties::<vk::PhysicalDeviceSubgroupProperties>().supported_operations;
    assert!(operations.contains(vk::SubgroupFeatureFlags::from_raw(0xff)), "{operations:?}");
    let (size, rows) = subgroup_rows(&gpu, "operations");
    for (index, row) in (0..).zip(rows) {
        let (lane, value) = (index % size, |lane: u32| lane * lane + index / size);
        let wanted = [
            size,
            32 / size,
            u32::from(lane == 0),
            0b110,
            (0..size).map(value).sum(),
            (0..lane).map(value).sum(),
            (0..=lane).map(|lane| value(lane) % 7).max().unwrap(),
            (0..size).step_by(3).map(|lane| 1 << lane).sum(),
            value(3),
            value((lane * 3 + 1) % size),
            value(lane ^ 1),
            lane.checked_sub(1).map_or(0, value),
            (0..4).map(|other| value(lane & !3 | other)).sum(),
            value(lane ^ 3),
            (1 << lane) - 1,
            lane % 2 * (1..size).step_by(2).map(value).sum::<u32>(),
        ];
        assert_eq!(row, wanted, "invocation {index}");
    }
}

#[test]
fn subgroups_add_numbers_of_each_width() {
    let (size, rows) = subgroup_rows(&Gpu::with(SUBGROUPS), "extended_types");
    let lanes = size * (size - 1) / 2;
    for row in rows {
        assert_eq!(row[..4], [(lanes + 100 * size) % 256, (lanes + 30000 * size) % 65536, size, lanes]);
    }
}

#[test]
fn fragment_shaders_have_subgroups_made_of_quads() {
    let gpu = Gpu::with(SUBGROUPS);
    let properties = gpu.instance.extended_properties::<vk::PhysicalDeviceSubgroupProperties>();
    assert!(properties.supported_stages.contains(vk::ShaderStageFlags::FRAGMENT));
    let canvas = Canvas::new(&gpu, Layout::color(RGBA32F));
    canvas.draw(&State { fragment: Some(spirv("subgroups", "quads")), ..canvas.state() }, &everywhere(RED));
    canvas.assert_pixels(|x, y| {
        [(x ^ 1) as f32 + 0.5, (y ^ 1) as f32 + 0.5, properties.subgroup_size as f32, 1.0]
    });
}
