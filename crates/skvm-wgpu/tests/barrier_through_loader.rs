//! A wgpu program with and without a barrier that it needs. Both tests pass, because eight invocations run in
//! lockstep, but the second must fail under `skvm vulkan --sanitize`.

use pollster::block_on;
use wgpu::util::DeviceExt;

const SHADER: &str = "\
@group(0) @binding(0) var<storage, read_write> values: array<u32>;
var<workgroup> tile: array<u32, 8>;

@compute @workgroup_size(8)
fn main(@builtin(local_invocation_index) i: u32) {
    let value = values[i];
    tile[i] = value;
    workgroupBarrier();
    values[i] = tile[7 - i];
}";

fn check_reversal(shader: &str) {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter = block_on(instance.request_adapter(&Default::default())).unwrap();
    let (device, queue) = block_on(adapter.request_device(&Default::default())).unwrap();

    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: Some("reverse.wgsl"),
        source: wgpu::ShaderSource::Wgsl(shader.into()),
    });
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: Some("reversal"),
        layout: None,
        module,
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let values = device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
        label: None,
        contents: [1, 2, 3, 4, 5, 6, 7, 8].map(u32::to_le_bytes).as_flattened(),
        usage: wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC,
    });
    let output = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: values.size(),
        usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
        mapped_at_creation: false,
    });
    let bind_group = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &[wgpu::BindGroupEntry { binding: 0, resource: values.as_entire_binding() }],
    });

    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &bind_group, &[]);
    pass.dispatch_workgroups(1, 1, 1);
    drop(pass);
    encoder.copy_buffer_to_buffer(&values, 0, &output, 0, values.size());
    queue.submit([encoder.finish()]);

    output.map_async(wgpu::MapMode::Read, .., Result::unwrap);
    device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    let expected = [8, 7, 6, 5, 4, 3, 2, 1].map(u32::to_le_bytes);
    assert_eq!(output.get_mapped_range(..).unwrap().to_vec(), expected.as_flattened());
}

#[test]
fn with_the_barrier() {
    check_reversal(SHADER);
}

#[test]
fn without_the_barrier() {
    check_reversal(&SHADER.replace("workgroupBarrier();", ""));
}
