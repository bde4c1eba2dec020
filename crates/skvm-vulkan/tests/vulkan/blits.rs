//! Blits: scaling, flipping, filtering and converting.

use ash::vk::{self, Filter};

use crate::harness::canvas::{DEPTH_STENCIL, RGBA8};
use crate::harness::gpu::Gpu;
use crate::harness::image::{COLOR, DEPTH, GENERAL, STENCIL, image_info, layers, offset};
use crate::model::sampling::assert_near;

type Corners = [[i32; 3]; 2];

/// Blits between boxes of two images, in both forms of the command, and checks every texel of the second.
fn check(
    from: vk::ImageCreateInfo<'static>,
    source: Corners,
    to: vk::ImageCreateInfo<'static>,
    target: Corners,
) {
    let gpu = Gpu::with(&["VK_KHR_copy_commands2"]);
    let (from, to) = (gpu.image(from), gpu.image(to));
    let (level, first, [width, height, _]) = (from.randomize(0), layers(COLOR, 0, 0..1), to.size(0));
    let (src_offsets, dst_offsets) = (source.map(offset), target.map(offset));
    for (filter, is_second_form) in
        [(Filter::NEAREST, false), (Filter::LINEAR, false), (Filter::LINEAR, true)]
    {
        to.clear([0; 4]);
        let region =
            vk::ImageBlit { src_subresource: first, src_offsets, dst_subresource: first, dst_offsets };
        let regions = [vk::ImageBlit2 {
            src_subresource: first,
            src_offsets,
            dst_subresource: first,
            dst_offsets,
            ..Default::default()
        }];
        let info =
            vk::BlitImageInfo2::default().src_image(from.handle).dst_image(to.handle).regions(&regions);
        gpu.run(|cmd| match is_second_form {
            false => unsafe {
                gpu.cmd_blit_image(cmd, from.handle, GENERAL, to.handle, GENERAL, &[region], filter)
            },
            true => unsafe {
                gpu.cmd_blit_image2(
                    cmd,
                    &info.src_image_layout(GENERAL).dst_image_layout(GENERAL).filter(filter),
                )
            },
        });

        let wanted = |index: u32| {
            let texel = [index % width, index / width % height, index / width / height];
            let along = |axis: usize| {
                (f64::from(texel[axis]) + 0.5 - f64::from(target[0][axis]))
                    / f64::from(target[1][axis] - target[0][axis])
            };
            let point = [0, 1, 2].map(|axis| {
                f64::from(source[0][axis]) + along(axis) * f64::from(source[1][axis] - source[0][axis])
            });
            let is_written = (0..3).all(|axis| (0.0..1.0).contains(&along(axis)));
            if is_written { level.filter_clamped(&point, filter) } else { [0.0; 4] }
        };
        println!("With {filter:?}:");
        assert_near(
            &to.values(COLOR),
            &Vec::from_iter((0..to.size(0).iter().product()).map(wanted)),
            2.0 / 255.0,
        );
    }
}

fn check_2d(source: [i32; 4], target: [i32; 4]) {
    let corners = |[left, top, right, bottom]: [i32; 4]| [[left, top, 0], [right, bottom, 1]];
    check(image_info(RGBA8, [9, 7]), corners(source), image_info(RGBA8, [12, 10]), corners(target));
}

// No texel's centre falls between two of the source's, where the nearest would depend on rounding.

#[test]
fn a_blit_of_the_same_size_copies() {
    check_2d([1, 2, 6, 5], [4, 3, 9, 6]);
}

#[test]
fn a_blit_magnifies_and_filters_from_beyond_its_source() {
    check_2d([2, 1, 5, 4], [1, 0, 11, 9]);
}

#[test]
fn a_blit_clamps_to_the_edge_of_the_image() {
    check_2d([0, 0, 9, 7], [0, 0, 12, 10]);
}

#[test]
fn a_blit_minifies() {
    check_2d([0, 0, 9, 7], [2, 2, 6, 5]);
}

#[test]
fn either_rectangle_can_flip_it() {
    check_2d([6, 1, 1, 4], [1, 8, 8, 2]);
    check_2d([6, 4, 1, 1], [8, 2, 1, 8]);
}

#[test]
fn volumes_and_rows_are_blitted() {
    check(
        image_info(RGBA8, [3, 3, 3]),
        [[0, 0, 3], [3, 3, 0]],
        image_info(RGBA8, [4, 3, 6]),
        [[0, 0, 1], [4, 2, 5]],
    );
    check(image_info(RGBA8, [5]), [[0, 0, 0], [5, 1, 1]], image_info(RGBA8, [9]), [[1, 0, 0], [9, 1, 1]]);
}

#[test]
fn a_blit_filters_srgb_in_linear_light_and_reorders_channels() {
    let whole = |size| [[0; 3], [size, size, 1]];
    check(
        image_info(vk::Format::B8G8R8A8_SRGB, [3, 3]),
        whole(3),
        image_info(vk::Format::R16G16B16A16_SFLOAT, [4, 4]),
        whole(4),
    );
}

#[test]
fn blits_within_an_image_make_its_levels() {
    let gpu = Gpu::new();
    let image = gpu.image(image_info(RGBA8, [4, 4]).mip_levels(3).array_layers(3));
    image.clear([0; 4]);
    let top = image.randomize(0);
    gpu.run(|cmd| {
        for level in 1..3 {
            let corners = |level: u32| [offset([0; 3]), offset(image.size(level).map(|size| size as i32))];
            let region = vk::ImageBlit {
                src_subresource: layers(COLOR, level - 1, 1..3),
                src_offsets: corners(level - 1),
                dst_subresource: layers(COLOR, level, 1..3),
                dst_offsets: corners(level),
            };
            unsafe {
                gpu.cmd_blit_image(
                    cmd,
                    image.handle,
                    GENERAL,
                    image.handle,
                    GENERAL,
                    &[region],
                    Filter::LINEAR,
                )
            };
            gpu.barrier(cmd);
        }
    });
    let mean = |layer: usize| {
        [0, 1, 2, 3].map(|i| top.texels[16 * layer..][..16].iter().map(|texel| texel[i] / 16.0).sum())
    };
    assert_near(&image.format.decode_all(&image.read(COLOR, 2)), &[[0.0; 4], mean(1), mean(2)], 2.0 / 255.0);
}

#[test]
fn a_blit_of_one_aspect_leaves_the_other() {
    let gpu = Gpu::new();
    let [from, to] = [(); 2].map(|()| gpu.image(image_info(DEPTH_STENCIL, [2, 1])));
    from.clear_depth_stencil(0.25, 1);
    to.clear_depth_stencil(0.75, 2);
    let regions = [(DEPTH, 0), (STENCIL, 1)].map(|(aspect, x)| {
        let (first, corners) = (layers(aspect, 0, 0..1), [[x, 0, 0], [x + 1, 1, 1]].map(offset));
        vk::ImageBlit {
            src_subresource: first,
            src_offsets: corners,
            dst_subresource: first,
            dst_offsets: corners,
        }
    });
    gpu.run(|cmd| unsafe {
        gpu.cmd_blit_image(cmd, from.handle, GENERAL, to.handle, GENERAL, &regions, Filter::NEAREST)
    });
    assert_eq!((to.read::<f32>(DEPTH, 0), to.read::<u8>(STENCIL, 0)), (vec![0.25, 0.75], vec![2, 1]));
}
