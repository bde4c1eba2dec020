//! Reading each format from vertex buffers and uniform texel buffers.

use ash::vk::{self, FormatFeatureFlags2 as Feature};

use crate::formats::sweep::{COUNT, assert_texels, contents, each_buffer_format, kind_name, widest};
use crate::harness::canvas::{Canvas, Layout};
use crate::harness::descriptor::{Descriptor, storage};
use crate::harness::gpu::Gpu;
use crate::harness::image::COLOR;
use crate::harness::shader::{spirv, wgsl};
use crate::harness::state::{attribute, vertex_binding};
use crate::model::format::Kind;

#[test]
fn attributes_decode_each_format() {
    let gpu = Gpu::new();
    let canvases = Kind::ALL
        .map(|kind| Canvas::new(&gpu, Layout { size: [COUNT as u32, 1], ..Layout::color(widest(kind)) }));
    each_buffer_format(&gpu, Feature::VERTEX_BUFFER, |format| {
        let (canvas, ty) = (&canvases[format.kind() as usize], format.kind().wgsl());
        let mut state = canvas.state();
        // Each instance covers one pixel, with its attribute.
        state.vertex = wgsl(&format!(
            "struct Vertex {{ @builtin(position) position: vec4f, @location(0) @interpolate(flat) value: vec4<{ty}> }}
             @vertex fn main(@location(0) value: vec4<{ty}>, @builtin(vertex_index) v: u32, @builtin(instance_index) i: u32) -> Vertex {{
                 return Vertex(vec4(f32(i + v / 2) * 2 / {COUNT} - 1, f32(v % 2) * 2 - 1, 0, 1), value);
             }}"
        ));
        state.fragment = Some(wgsl(&format!(
            "@fragment fn main(@location(0) @interpolate(flat) value: vec4<{ty}>) -> @location(0) vec4<{ty}> {{ return value; }}"
        )));
        state.assembly.topology = vk::PrimitiveTopology::TRIANGLE_STRIP;
        state.vertex_bindings =
            vec![vertex_binding(0, format.size as u32).input_rate(vk::VertexInputRate::INSTANCE)];
        state.attributes = vec![attribute(0, 0, format.raw, 0)];

        let (bytes, wanted) = contents(format, COLOR);
        canvas.render(|cmd| unsafe {
            state.bind(&gpu, cmd);
            gpu.cmd_bind_vertex_buffers(cmd, 0, &[gpu.buffer(&bytes).handle], &[0]);
            gpu.cmd_draw(cmd, 4, COUNT as u32, 0, 0);
        });
        assert_texels(format, &canvas.pixels(), &wanted);
    });
}

#[test]
fn uniform_texel_buffers_decode_each_format() {
    let gpu = Gpu::with(&["format_a4r4g4b4", "format_a4b4g4r4"]);
    each_buffer_format(&gpu, Feature::UNIFORM_TEXEL_BUFFER, |format| {
        let ((bytes, wanted), output) = (contents(format, COLOR), gpu.zeros(4 * COUNT + 4));
        let buffer =
            gpu.buffer_for(vk::BufferUsageFlags::UNIFORM_TEXEL_BUFFER, &[&[0xff; 768], &bytes[..]].concat());
        let view = buffer.view(format.raw, 768, vk::WHOLE_SIZE);
        let shader = spirv("core", &format!("fetch_{}", kind_name(format.kind())));
        gpu.dispatch(
            &shader,
            &[storage(&output), Descriptor::Texels(vk::DescriptorType::UNIFORM_TEXEL_BUFFER, view)],
            COUNT,
        );
        let found = output.read::<[u32; 4]>();
        assert_texels(
            format,
            &Vec::from_iter(found[..COUNT].iter().map(|&bits| format.kind().values(bits))),
            &wanted,
        );
        assert_eq!(found[COUNT][0], COUNT as u32);
    });
}
