//! Fetches, writes, atomics, queries and arrays.

use skvm::image::{Dim, Image, ImageArray, ImageLayout, ImageView, ImageViews, Lookup, Position, Sampler};
use skvm::pixel::Format;
use skvm::{Arg, AtomicOp, BackendChoice, Builder, F32, Options};

use crate::{map_inputs, probe, reds, run};

fn position<'b>([x, y, z, layer, level, sample]: [F32<'b>; 6]) -> Position<'b> {
    let [layer, level, sample] = [layer, level, sample].map(|x| x.trunc_to_i32().as_u32());
    Position::at([x, y, z].map(F32::trunc_to_i32)).layer(layer).level(level).sample(sample)
}

/// Fetches from an image whose words count up from 100.
fn fetch(layout: ImageLayout, positions: &[[i8; 6]]) -> Vec<u32> {
    let inputs: Vec<_> = positions.iter().map(|position| position.map(f32::from)).collect();
    let texels: Vec<u32> = (100..1000).collect();
    probe(&layout, &texels, &inputs, |image, at| image.fetch(position(at)))
        .into_iter()
        .map(|texel| texel[0])
        .collect()
}

#[test]
fn fetches_find_each_row_plane_and_level() {
    let layout = |dim, size| ImageLayout::new(Format::R32_UINT, dim, size);
    let layered = layout(Dim::D2, [4, 2, 1]).layers(3).levels(2).row_stride(20);
    assert_eq!(
        fetch(layered, &[[3, 1, 0, 0, 0, 0], [0, 0, 0, 2, 0, 0], [1, 0, 0, 1, 1, 0]]),
        [108, 120, 132]
    );
    assert_eq!(
        fetch(layout(Dim::D3, [4, 4, 4]).levels(2), &[[1, 2, 3, 0, 0, 0], [1, 1, 1, 0, 1, 0]]),
        [157, 171]
    );
    assert_eq!(fetch(layout(Dim::D2, [2, 1, 1]).layers(2).samples(64), &[[1, 0, 0, 1, 0, 63]]), [355]);
    let scattered =
        layout(Dim::D2, [4, 4, 1]).levels(2).place_level(0, 400, 16, 64).place_level(1, 8, 40, 80);
    assert_eq!(fetch(scattered, &[[0; 6], [1, 1, 0, 0, 1, 0]]), [200, 113]);
}

#[test]
fn fetches_outside_give_zero() {
    let layout = ImageLayout::new(Format::R32_UINT, Dim::D2, [4, 4, 1]).layers(2).levels(2);
    let mut outside = vec![[2, 0, 0, 0, 1, 0]];
    for (axis, limit) in [4, 4, 1, 2, 2, 1].into_iter().enumerate() {
        outside
            .extend([-1, limit, 100].map(|value| std::array::from_fn(|i| if i == axis { value } else { 0 })));
    }
    assert_eq!(fetch(layout, &outside), [0; 19]);
}

/// The memory after `body` has run for lanes 0 to 11, with x from -1 to 4 and y from 0 to 1.
fn after(layout: &ImageLayout, body: impl for<'b> Fn(Image<'b>, Position<'b>, &'b Builder), want: &[u32]) {
    for backend in BackendChoice::available() {
        let mut memory = vec![9u32; want.len()];
        let view = ImageView::new(layout, Arg::write(&mut memory)).unwrap();
        let b = Builder::new();
        let at = Position::at([(b.lane_id() % 6).as_i32() - 1, (b.lane_id() / 6).as_i32()]);
        body(Image::new(&b, view.kind()), at, &b);
        b.compile(&Options::new().backend(backend)).unwrap().eval(12, &view.args()).unwrap();
        assert_eq!(memory, want);
    }
}

#[test]
fn writes_encode_and_leave_the_padding_alone() {
    let layout = ImageLayout::new(Format::B8G8R8A8_UNORM, Dim::D2, [2, 2, 1]).row_stride(12);
    let want = [0xFF01_0000, 0xFF02_0000, 9, 0xFF07_0000, 0xFF08_0000, 9];
    after(
        &layout,
        |image, at, b| {
            image.write(
                at,
                [b.lane_id().to_f32() / 255.0, b.f32(-1.0), b.f32(0.0), b.f32(2.0)].map(F32::as_u32),
            )
        },
        &want,
    );
}

#[test]
fn atomics_return_what_was_there() {
    let layout = ImageLayout::new(Format::R32_UINT, Dim::D2, [3, 1, 1]);
    let twice: for<'b> fn(Image<'b>, Position<'b>, &'b Builder) = |image, at, b| {
        let old = image.atomic(at, |place| place.atomic(AtomicOp::Add, b.lane_id()));
        let _ = image.atomic(at, |place| place.atomic(AtomicOp::Add, old * 100));
    };
    after(&layout, twice, &[910, 911, 912, 9]);
}

#[test]
fn queries() {
    let layout = ImageLayout::new(Format::R8_UNORM, Dim::D3, [9, 4, 2]).levels(4);
    let sizes = probe(&layout, &[0u8; 100], &[[0.0], [1.0], [3.0]], |image, [level]| {
        let [width, height, depth] = image.size(level.saturate_to_u32());
        [width, height, depth, image.level_count()]
    });
    assert_eq!(sizes, [[9, 4, 2, 4], [4, 2, 1, 4], [1, 1, 1, 4]]);
    for (layout, want) in [
        (ImageLayout::new(Format::R8_UNORM, Dim::Cube, [1; 3]).layers(18), [3, 1]),
        (ImageLayout::new(Format::R8_UNORM, Dim::D2, [1; 3]).layers(5).samples(4), [5, 4]),
    ] {
        let counts = probe(&layout, &[0u8; 20], &[[0.0]], |image, _| {
            [0, 1, 0, 1].map(|i| [image.layer_count(), image.sample_count()][i])
        });
        assert_eq!(counts[0][..2], want);
    }
}

#[test]
fn each_lane_picks_its_own_image() {
    let (wide, narrow, byte) = ([1.0f32, 2.0, 3.0, 4.0], [5.0f32], [0u8, 255]);
    let view = |format, width, texels| {
        ImageView::new(&ImageLayout::new(format, Dim::D1, [width, 1, 1]), texels).unwrap()
    };
    let all = [
        view(Format::R32_SFLOAT, 4, Arg::read(&wide)),
        view(Format::R32_SFLOAT, 1, Arg::read(&narrow)),
        view(Format::R8_UNORM, 2, Arg::read(&byte)),
    ];
    for (count, third) in [(0, 0.0), (2, 0.0), (3, 1.0)] {
        let views: ImageViews = all[..count].iter().cloned().collect();
        let b = Builder::new();
        let images = ImageArray::new(&b, views.kinds());
        map_inputs(&b, |[index, u]| {
            images.with(index.trunc_to_i32().as_u32(), |image| image.sample(&Sampler::new(), Lookup::at([u])))
        });
        let got = run(
            &b,
            &views.args(),
            &[[1.0, 0.9], [0.0, 0.9], [2.0, 0.9], [0.0, 0.3], [3.0, 0.0], [-1.0, 0.0]],
        );
        assert_eq!(reds(got), if count == 0 { [0.0; 6] } else { [5.0, 4.0, third, 2.0, 0.0, 0.0] });
    }
}

#[test]
fn a_null_view_gives_zeros_and_drops_writes() {
    let view = ImageView::null();
    let b = Builder::new();
    let image = Image::new(&b, view.kind());
    map_inputs(&b, |[x]| {
        let (position, lookup) = (Position::at([x.trunc_to_i32()]), Lookup::at([x, x]));
        let compared = lookup.compare(b.f32(-1.0));
        image.write(position, [b.u32(7); 4]);
        let words = [
            &image.fetch(position)[..],
            &image.sample(&Sampler::new(), lookup),
            &image.sample(&Sampler::new(), compared),
            &image.gather(&Sampler::new(), compared, 0),
            &image.level_of_detail(&Sampler::new(), lookup.level(b.f32(2.0))).map(F32::as_u32),
            &image.size(b.u32(0)),
            &[image.layer_count(), image.level_count(), image.sample_count()],
            &[image.atomic(position, |place| place.atomic(AtomicOp::Add, 1))],
        ];
        [words.concat().into_iter().fold(b.u32(0), |any, word| any | word); 4]
    });
    assert_eq!(run(&b, &view.args(), &[[0.0], [0.0], [1.0]]), [[0; 4]; 3]);
}
