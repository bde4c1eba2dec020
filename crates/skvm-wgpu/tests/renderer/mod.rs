// A small wgpu renderer, and a check of its picture against a PNG file. Nothing here knows of skvm.

pub const SIDE: u32 = 64;

const SHADER: &str = "
    struct Corner { @builtin(position) position: vec4f, @location(0) color: vec4f }

    @vertex fn vertex(@builtin(vertex_index) i: u32) -> Corner {
        let positions = array(vec2f(0, 0.75), vec2f(-0.75, -0.75), vec2f(0.75, -0.75));
        var color = vec4f(0, 0, 0, 1);
        color[i] = 1;
        return Corner(vec4f(positions[i], 0, 1), color);
    }

    @fragment fn fragment(corner: Corner) -> @location(0) vec4f { return corner.color; }";

/// Draws a triangle, and returns the RGBA pixels.
pub fn draw(instance: &wgpu::Instance) -> Vec<u8> {
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();

    let format = wgpu::TextureFormat::Rgba8Unorm;
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl(SHADER.into()),
    });
    let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[],
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(format.into())],
        }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    });
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: SIDE, height: SIDE, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
        view_formats: &[],
        texture_binding_view_dimension: None,
    });
    let buffer = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: (4 * SIDE * SIDE).into(),
        usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
        mapped_at_creation: false,
    });

    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: &texture.create_view(&Default::default()),
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations {
                load: wgpu::LoadOp::Clear(wgpu::Color::WHITE),
                store: wgpu::StoreOp::Store,
            },
        })],
        ..Default::default()
    });
    pass.set_pipeline(&pipeline);
    pass.draw(0..3, 0..1);
    drop(pass);
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * SIDE), ..Default::default() };
    encoder.copy_texture_to_buffer(
        texture.as_image_copy(),
        wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
        texture.size(),
    );
    queue.submit([encoder.finish()]);

    buffer.map_async(wgpu::MapMode::Read, .., Result::unwrap);
    device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    buffer.get_mapped_range(..).unwrap().to_vec()
}

/// Compares `pixels` with a PNG file, exactly. With `UPDATE_EXPECTED=1`, it first writes the file.
pub fn assert_snapshot(path: &str, pixels: &[u8]) {
    if std::env::var_os("UPDATE_EXPECTED").is_some() {
        let mut encoder = png::Encoder::new(std::fs::File::create(path).unwrap(), SIDE, SIDE);
        encoder.set_color(png::ColorType::Rgba);
        encoder.write_header().unwrap().write_image_data(pixels).unwrap();
    }
    let file = std::fs::read(path).expect("there is no snapshot yet: run with UPDATE_EXPECTED=1");
    let mut expected = vec![0; pixels.len()];
    png::Decoder::new(std::io::Cursor::new(file)).read_info().unwrap().next_frame(&mut expected).unwrap();
    assert!(pixels == expected, "the picture differs from {path}");
}
