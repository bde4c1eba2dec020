//! Where levels go, and which layouts are refused.

use skvm::Arg;
use skvm::image::{Dim, ImageLayout, ImageView};
use skvm::pixel::Format;

fn rgba(dim: Dim, size: [u32; 3]) -> ImageLayout {
    ImageLayout::new(Format::R8G8B8A8_UNORM, dim, size)
}

#[test]
fn levels_follow_each_other() {
    let layout = rgba(Dim::D2, [5, 3, 1]).layers(2).levels(3).row_stride(32);
    let levels = [0, 1, 2].map(|i| layout.level(i).unwrap());
    assert_eq!(levels.map(|level| level.size()), [[5, 3, 1], [2, 1, 1], [1, 1, 1]]);
    assert_eq!(levels.map(|level| level.bytes()), [0..180, 180..196, 196..204]);
    assert_eq!(layout.byte_size(), Ok(204));
}

#[test]
fn only_the_kind_specializes_a_program() {
    assert_eq!(
        rgba(Dim::D2, [4, 4, 1]).levels(2).kind(),
        rgba(Dim::D2, [99, 7, 1]).levels(5).layers(3).row_stride(400).kind()
    );
}

#[test]
fn refusals_say_why() {
    let plain = || rgba(Dim::D2, [4, 4, 1]);
    for (layout, why) in [
        (rgba(Dim::D2, [0, 4, 1]), "a D2 image of 0×4×1 R8G8B8A8_UNORM texels: it must have a texel"),
        (rgba(Dim::D1, [4, 4, 1]), "the sizes that it lacks must be 1"),
        (rgba(Dim::D3, [4; 3]).layers(2), "a volume has no layers"),
        (rgba(Dim::Cube, [4, 2, 1]), "must be square"),
        (rgba(Dim::Cube, [4, 4, 1]).layers(7), "a multiple of six"),
        (plain().samples(65), "from 1 to 64 samples"),
        (plain().samples(2).levels(2), "one level"),
        (plain().stencil(), "it has no stencil"),
        (plain().levels(0), "from 1 to 3 levels, not 0"),
        (plain().levels(4), "from 1 to 3 levels, not 4"),
        (plain().place_level(1, 0, 8, 16), "no level 1"),
        (plain().row_stride(12), "level 0 has a row stride of 12 bytes, and needs at least 16"),
        (plain().place_level(0, 0, 16, 60), "plane stride of 60 bytes, and needs at least 64"),
        (plain().row_stride(18), "not a multiple of 4"),
        (plain().row_stride(usize::MAX), "past 2 GiB"),
        (plain().place_level(0, usize::MAX, 16, 64), "past 2 GiB"),
        (plain().layers(u32::MAX).samples(64), "past 2 GiB"),
        (rgba(Dim::D3, [u32::MAX; 3]), "past 2 GiB"),
        (plain().layers(2), "takes 128 bytes, and its memory has 127"),
    ] {
        let message = ImageView::new(&layout, Arg::read(&[0u8; 127])).unwrap_err().to_string();
        assert!(message.contains(why), "{message:?} lacks {why:?}");
    }
}
