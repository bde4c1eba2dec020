//! What must work on every version of wgpu.

use std::sync::Barrier;
use std::time::Duration;

use pollster::block_on;
use skvm_wgpu::{ApiVersion, Settings};

use super::wgpu::util::DeviceExt;
use super::{create_target, instance, instance_with, wgpu};

struct Gpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
}

impl Gpu {
    /// Takes the instance by value, so every test also shows that a device outlives its instance.
    fn new(instance: wgpu::Instance) -> Gpu {
        let adapter = block_on(instance.request_adapter(&Default::default())).unwrap();
        let (device, queue) = block_on(adapter.request_device(&Default::default())).unwrap();
        Gpu { device, queue }
    }

    fn module(&self, wgsl: &str) -> wgpu::ShaderModule {
        let source = wgpu::ShaderSource::Wgsl(wgsl.into());
        self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source })
    }

    /// Submits what `record` records, and returns the `size` bytes that it copies to the buffer.
    fn read_back(&self, size: u64, record: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer)) -> Vec<u8> {
        let buffer = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
            mapped_at_creation: false,
        });
        let mut encoder = self.device.create_command_encoder(&Default::default());
        record(&mut encoder, &buffer);
        self.queue.submit([encoder.finish()]);
        buffer.map_async(wgpu::MapMode::Read, .., Result::unwrap);
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        buffer.get_mapped_range(..).unwrap().to_vec()
    }

    /// Replaces each group of 64 values with its running sums.
    fn prefix_sums(&self, values: &[u32]) -> Vec<u32> {
        let module = &self.module(
            "@group(0) @binding(0) var<storage, read_write> values: array<u32>;
             var<workgroup> tile: array<u32, 64>;

             @compute @workgroup_size(64)
             fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
                 tile[lane] = values[id.x];
                 workgroupBarrier();
                 var sum = 0u;
                 for (var i = 0u; i <= lane; i++) { sum += tile[i]; }
                 values[id.x] = sum;
             }",
        );
        let pipeline = self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module,
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        let storage = self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents: &Vec::from_iter(values.iter().flat_map(|value| value.to_le_bytes())),
            usage: wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC,
        });
        let bind_group = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[wgpu::BindGroupEntry { binding: 0, resource: storage.as_entire_binding() }],
        });
        let bytes = self.read_back(storage.size(), |encoder, output| {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&pipeline);
            pass.set_bind_group(0, &bind_group, &[]);
            pass.dispatch_workgroups(values.len() as u32 / 64, 1, 1);
            drop(pass);
            encoder.copy_buffer_to_buffer(&storage, 0, output, 0, storage.size());
        });
        bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
    }

    #[track_caller]
    fn check_prefix_sums(&self, first: u32) {
        let values = Vec::from_iter(first..first + 256);
        let expected = Vec::from_iter((0..256).map(|i| values[i / 64 * 64..=i].iter().sum::<u32>()));
        assert_eq!(self.prefix_sums(&values), expected);
    }
}

#[test]
fn the_only_adapter_is_skvm_and_it_meets_webgpu() {
    let adapters = block_on(instance().unwrap().enumerate_adapters(wgpu::Backends::all()));
    let [adapter] = &adapters[..] else { panic!("{adapters:?}") };
    let info = adapter.get_info();
    assert!(info.name.starts_with("skvm") && info.device_type == wgpu::DeviceType::Cpu, "{info:?}");
    let capabilities = adapter.get_downlevel_capabilities();
    assert!(capabilities.is_webgpu_compliant(), "{capabilities:?}");
}

/// From Vulkan 1.2 the driver reports that it isn't certified, which must not hide it.
#[test]
fn a_compute_shader_gives_its_result_on_each_version_of_vulkan() {
    for version in [ApiVersion::V1_1, ApiVersion::V1_2, ApiVersion::V1_3] {
        Gpu::new(instance_with(&Settings::new().api_version(version)).unwrap()).check_prefix_sums(1);
    }
}

#[test]
fn blended_rectangles_have_exact_pixels() {
    let gpu = Gpu::new(instance().unwrap());
    // Instance 0 covers columns 0 to 31 and instance 1 columns 16 to 47, both in the top four rows.
    let module = &gpu.module(
        "struct Corner { @builtin(position) position: vec4f, @location(0) @interpolate(flat) instance: u32 }

         @vertex fn vertex(@builtin(vertex_index) i: u32, @builtin(instance_index) instance: u32) -> Corner {
             return Corner(vec4f(f32(i & 1) - 1 + f32(instance) / 2, f32(i >> 1), 0, 1), instance);
         }

         @fragment fn fragment(corner: Corner) -> @location(0) vec4f {
             return select(vec4f(floor(corner.position.xy) / 255, 0, 1), vec4f(0, 0, 0.4, 0), corner.instance == 1);
         }",
    );
    let texture = create_target(&gpu.device, 64, 8);
    let target = wgpu::ColorTargetState {
        blend: Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING),
        ..texture.format().into()
    };
    let pipeline = gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState { module, entry_point: None, compilation_options: Default::default(), buffers: &[] },
        fragment: Some(wgpu::FragmentState { module, entry_point: None, compilation_options: Default::default(), targets: &[Some(target)] }),
        primitive: wgpu::PrimitiveState { topology: wgpu::PrimitiveTopology::TriangleStrip, ..Default::default() },
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    });
    let pixels = gpu.read_back(4 * 64 * 8, |encoder, buffer| {
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &texture.create_view(&Default::default()),
                depth_slice: None,
                resolve_target: None,
                ops: wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::GREEN), store: wgpu::StoreOp::Store },
            })],
            ..Default::default()
        });
        pass.set_pipeline(&pipeline);
        pass.draw(0..4, 0..2);
        drop(pass);
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * 64), ..Default::default() };
        encoder.copy_texture_to_buffer(texture.as_image_copy(), wgpu::TexelCopyBufferInfo { buffer, layout }, texture.size());
    });

    for (y, row) in (0u8..).zip(pixels.chunks(4 * 64)) {
        for (x, pixel) in (0u8..).zip(row.chunks(4)) {
            let [red, green] = if y < 4 && x < 32 { [x, y] } else { [0, 255] };
            let blue = if y < 4 && (16..48).contains(&x) { 102 } else { 0 };
            assert_eq!(pixel, [red, green, blue, 255], "at {x}, {y}");
        }
    }
}

#[test]
fn two_instances_with_their_own_settings_work_at_once() {
    let slow = Settings::new().threads(1).interpreter(true).time_limit(Duration::from_secs(600));
    let gpus = [slow, Settings::new().threads(2)].map(|settings| Gpu::new(instance_with(&settings).unwrap()));
    let start = &Barrier::new(2);
    std::thread::scope(|scope| {
        for (first, gpu) in [10, 7000].into_iter().zip(&gpus) {
            scope.spawn(move || {
                start.wait();
                (first..first + 4).for_each(|first| gpu.check_prefix_sums(first));
            });
        }
    });
    let [dropped, kept] = gpus;
    drop(dropped);
    kept.check_prefix_sums(3);
}

/// The environment belongs to the whole process, so this test runs itself again in a child.
#[test]
fn a_bad_variable_is_an_error_unless_a_setting_replaces_it() {
    const VARIABLE: &str = "SKVM_VULKAN_THREADS";
    if std::env::var(VARIABLE).is_ok_and(|value| value == "many") {
        assert!(instance().unwrap_err().to_string().starts_with("the driver could not start"));
        instance_with(&Settings::new().threads(1)).unwrap();
        return;
    }
    let output = std::process::Command::new(std::env::current_exe().unwrap())
        .args([std::thread::current().name().unwrap(), "--exact", "--nocapture"])
        .env(VARIABLE, "many")
        .output()
        .unwrap();
    assert!(output.status.success() && String::from_utf8_lossy(&output.stderr).contains(VARIABLE), "{output:?}");
}
