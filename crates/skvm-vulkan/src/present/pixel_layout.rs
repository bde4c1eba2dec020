//! How an X server wants a window's pixels, and the conversion from a swapchain's.

use ash::vk;
use x11rb::protocol::xproto::{ImageOrder, Setup, VisualClass, Visualid};

#[derive(Clone, Copy)]
pub struct PixelLayout {
    pub depth: u8,
    /// The bits of a pixel that hold red, green, blue and alpha. Each is one run, and alpha's may be empty.
    masks: [u32; 4],
    pixel_bytes: usize,
    /// Rows are padded to a multiple of this many bytes.
    row_alignment: usize,
    is_big_endian: bool,
}

impl PixelLayout {
    /// It is `None` if the visual's pixels index a palette, or the server has no such visual.
    pub fn of(setup: &Setup, id: Visualid) -> Option<Self> {
        let mut depths = setup.roots.iter().flat_map(|screen| &screen.allowed_depths);
        let (depth, visual) = depths.find_map(|depth| {
            Some((depth.depth, depth.visuals.iter().find(|visual| visual.visual_id == id)?))
        })?;
        let format = setup.pixmap_formats.iter().find(|format| format.depth == depth)?;
        let has_channels = matches!(visual.class, VisualClass::TRUE_COLOR | VisualClass::DIRECT_COLOR);
        if !has_channels || !matches!(format.bits_per_pixel, 8 | 16 | 24 | 32) {
            return None;
        }
        let (red, green, blue) = (visual.red_mask, visual.green_mask, visual.blue_mask);
        let alpha = !u32::MAX.unbounded_shl(depth.into()) & !(red | green | blue);
        Some(PixelLayout {
            depth,
            masks: [red, green, blue, alpha],
            pixel_bytes: usize::from(format.bits_per_pixel / 8),
            row_alignment: usize::from(format.scanline_pad / 8),
            is_big_endian: setup.image_byte_order == ImageOrder::MSB_FIRST,
        })
    }

    pub fn has_alpha(&self) -> bool {
        self.masks[3] != 0
    }

    pub fn row_bytes(&self, width: usize) -> usize {
        (width * self.pixel_bytes).next_multiple_of(self.row_alignment)
    }
}

/// Turns texels of four bytes into a window's pixels. They stay encoded as they are, whether sRGB or not.
pub struct Conversion {
    /// For each byte of a texel, the bits that each of its values sets in the pixel.
    tables: [[u32; 256]; 4],
    layout: PixelLayout,
    /// The texels are already what the server wants.
    pub is_identity: bool,
}

impl Conversion {
    pub fn new(format: vk::Format, is_opaque: bool, layout: PixelLayout) -> Self {
        let mut masks = layout.masks;
        if matches!(format, vk::Format::B8G8R8A8_UNORM | vk::Format::B8G8R8A8_SRGB) {
            masks.swap(0, 2);
        }
        let mut tables = masks.map(|mask| std::array::from_fn(|value| scale(value as u8, mask)));
        if is_opaque {
            tables[3].fill(masks[3]);
        }
        // The server ignores the bits beyond a window's depth.
        let keeps_alpha = masks[3] == 0 || (masks[3] == 0xff00_0000 && !is_opaque);
        let keeps_color = masks[..3] == [0xff, 0xff00, 0xff_0000];
        let is_identity = keeps_color && keeps_alpha && layout.pixel_bytes == 4 && !layout.is_big_endian;
        Conversion { tables, layout, is_identity }
    }

    pub fn convert_row(&self, texels: &[u8], pixels: &mut [u8]) {
        match self.layout.pixel_bytes {
            1 => self.convert::<1>(texels, pixels),
            2 => self.convert::<2>(texels, pixels),
            3 => self.convert::<3>(texels, pixels),
            _ => self.convert::<4>(texels, pixels),
        }
    }

    fn convert<const BYTES: usize>(&self, texels: &[u8], pixels: &mut [u8]) {
        for (texel, pixel) in texels.as_chunks::<4>().0.iter().zip(pixels.as_chunks_mut::<BYTES>().0) {
            let bits = (0..4).fold(0, |bits, byte| bits | self.tables[byte][usize::from(texel[byte])]);
            pixel.copy_from_slice(&bits.to_le_bytes()[..BYTES]);
            if self.layout.is_big_endian {
                pixel.reverse();
            }
        }
    }
}

/// The nearest value to `value / 255` in the bits of `mask`.
fn scale(value: u8, mask: u32) -> u32 {
    let shift = mask.trailing_zeros();
    let greatest = u64::from(mask) >> shift;
    (((u64::from(value) * greatest + 127) / 255) << shift) as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Xvfb can't be made to have these.
    #[test]
    fn packed_and_big_endian_pixels() {
        let convert = |pixel_bytes, is_big_endian| {
            let masks = [0xff_0000, 0xff00, 0xff, 0];
            let layout = PixelLayout { depth: 24, masks, pixel_bytes, row_alignment: 4, is_big_endian };
            let conversion = Conversion::new(vk::Format::B8G8R8A8_UNORM, true, layout);
            assert!(!conversion.is_identity);
            let mut row = vec![0; layout.row_bytes(2)];
            conversion.convert_row(&[1, 2, 3, 4, 5, 6, 7, 8], &mut row);
            row
        };
        assert_eq!(convert(3, false), [1, 2, 3, 5, 6, 7, 0, 0]);
        assert_eq!(convert(3, true), [3, 2, 1, 7, 6, 5, 0, 0]);
        assert_eq!(convert(4, true), [0, 3, 2, 1, 0, 7, 6, 5]);
    }
}
