//! The same tests on each version of wgpu, and checks of the manual's example.

#![allow(clippy::duplicate_mod, reason = "the suite is compiled once for each version")]

mod manual;

/// Declares the suite for a version, with the fields that only its `TextureDescriptor` has.
macro_rules! version {
    ($version:ident, $($field:ident: $value:expr),*) => {
        #[path = "."]
        mod $version {
            use skvm_wgpu::$version::{instance, instance_with, wgpu};

            mod suite;

            fn create_target(device: &wgpu::Device, width: u32, height: u32) -> wgpu::Texture {
                device.create_texture(&wgpu::TextureDescriptor {
                    label: None,
                    size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
                    mip_level_count: 1,
                    sample_count: 1,
                    dimension: wgpu::TextureDimension::D2,
                    format: wgpu::TextureFormat::Rgba8Unorm,
                    usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
                    view_formats: &[],
                    $($field: $value,)*
                })
            }
        }
    };
}

version!(v30,);
version!(v31, texture_binding_view_dimension: None);
