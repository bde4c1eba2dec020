//! Copies, clears and blits in each format.

use ash::vk::{self, FormatFeatureFlags2 as Feature};

use crate::formats::sweep::{
    COUNT, SIZE, assert_holds_stored, assert_texels, contents, each_image_format, filled, to_store, widest,
};
use crate::harness::gpu::Gpu;
use crate::harness::image::{COLOR, DEPTH, GENERAL, image_info, layers};

fn gpu() -> Gpu {
    Gpu::with(&["texture_compression_bc", "VK_EXT_4444_formats", "format_a4r4g4b4", "format_a4b4g4r4"])
}

#[test]
fn copies_keep_every_bit() {
    let gpu = gpu();
    each_image_format(&gpu, Feature::TRANSFER_SRC | Feature::TRANSFER_DST, |format, tiling| {
        let (from, to) = (filled(&gpu, format, tiling), gpu.image(image_info(format.raw, SIZE)));
        let whole = layers(format.aspects(), 0, 0..1);
        let region =
            vk::ImageCopy::default().src_subresource(whole).dst_subresource(whole).extent(from.info.extent);
        gpu.run(|cmd| unsafe {
            gpu.cmd_copy_image(cmd, from.handle, GENERAL, to.handle, GENERAL, &[region])
        });
        for aspect in format.each_aspect() {
            let (bytes, values) = contents(format, aspect);
            // The byte above a 24-bit depth is undefined.
            if aspect == DEPTH {
                assert_eq!(to.values(aspect), values);
            } else {
                assert_eq!(to.read::<u8>(aspect, 0), bytes);
            }
        }
    });
}

#[test]
fn clears_convert_their_value() {
    let gpu = gpu();
    each_image_format(&gpu, Feature::TRANSFER_SRC | Feature::TRANSFER_DST, |format, tiling| {
        if format.is_compressed() {
            return;
        }
        let image = gpu.image(image_info(format.raw, SIZE).tiling(tiling));
        if !format.is_color() {
            image.clear_depth_stencil(0.3, 0xa5);
            for aspect in format.each_aspect() {
                let value = if aspect == DEPTH { 0.3f32.into() } else { 165.0 };
                format.aspect(aspect).assert_stored(&image.values(aspect), &[[value; 4]; COUNT], 1.0);
            }
            return;
        }
        // The channels of a shared exponent are only as fine as the greatest of them.
        let values = if format.name.starts_with("E5") {
            vec![[0.75, 0.5, 3.0, 1.0]]
        } else {
            to_store(format).split_off(COUNT - 4)
        };
        for value in values {
            image.clear(format.kind().bits(value));
            format.assert_stored(&image.values(COLOR), &[value; COUNT], 1.0);
        }
    });
}

#[test]
fn blits_read_each_format() {
    let gpu = gpu();
    each_image_format(&gpu, Feature::BLIT_SRC, |format, tiling| {
        let from = filled(&gpu, format, tiling);
        // Depth and stencil can be blitted only to their own format.
        let target = if format.is_color() { widest(format.kind()) } else { format.raw };
        if !gpu.instance.format_features(target).optimal_tiling_features.contains(Feature::BLIT_DST) {
            return assert!(gpu.instance.is_lavapipe(), "it can't be blitted to anything");
        }
        let to = gpu.image(image_info(target, SIZE));
        from.blit_to(&to, vk::Filter::NEAREST);
        for aspect in format.each_aspect() {
            assert_texels(&format.aspect(aspect), &to.values(aspect), &contents(format, aspect).1);
        }
    });
}

#[test]
fn blits_write_each_format() {
    let gpu = gpu();
    each_image_format(&gpu, Feature::BLIT_DST, |format, tiling| {
        let to = gpu.image(image_info(format.raw, SIZE).tiling(tiling));
        if format.is_color() {
            let texels = Vec::from_iter(to_store(format).into_iter().map(|value| format.kind().bits(value)));
            gpu.image_of(image_info(widest(format.kind()), SIZE), &texels).blit_to(&to, vk::Filter::NEAREST);
            return assert_holds_stored(format, &to.values(COLOR));
        }
        filled(&gpu, format, vk::ImageTiling::OPTIMAL).blit_to(&to, vk::Filter::NEAREST);
        for aspect in format.each_aspect() {
            assert_texels(&format.aspect(aspect), &to.values(aspect), &contents(format, aspect).1);
        }
    });
}
