//! The few calls of `pixman.h` that the cases need. They use `a8r8g8b8`, which has the most fast paths.

use std::ffi::{c_int, c_void};
use std::ptr;

use crate::Painter;
use crate::scene::{COLOR, Case, DEGREES, GRADIENT_LINE, OPAQUE_COLOR, SIDE, STOPS, Scene, rotation};

const A8R8G8B8: u32 = 0x2002_8888;
const A8: u32 = 0x0801_8000;
const OP_SRC: c_int = 0x01;
const OP_OVER: c_int = 0x03;
const OP_OVERLAY: c_int = 0x32;
const REPEAT_PAD: c_int = 2;
const FILTER_BILINEAR: c_int = 4;

type Handle = *mut c_void;

#[repr(C)]
struct Stop(i32, [u16; 4]);

#[link(name = "pixman-1")]
unsafe extern "C" {
    fn pixman_image_create_bits(
        format: u32,
        width: c_int,
        height: c_int,
        bits: *mut u8,
        stride: c_int,
    ) -> Handle;
    safe fn pixman_image_create_solid_fill(color: &[u16; 4]) -> Handle;
    fn pixman_image_create_linear_gradient(
        start: &[i32; 2],
        end: &[i32; 2],
        stops: *const Stop,
        count: c_int,
    ) -> Handle;
    fn pixman_image_set_repeat(image: Handle, repeat: c_int);
    fn pixman_image_set_filter(image: Handle, filter: c_int, params: *const i32, count: c_int) -> c_int;
    fn pixman_image_set_transform(image: Handle, matrix: &[[i32; 3]; 3]) -> c_int;
    fn pixman_image_unref(image: Handle) -> c_int;
    fn pixman_image_composite32(
        op: c_int,
        src: Handle,
        mask: Handle,
        dst: Handle,
        src_x: i32,
        src_y: i32,
        mask_x: i32,
        mask_y: i32,
        dst_x: i32,
        dst_y: i32,
        width: i32,
        height: i32,
    );
}

/// Owns a reference to an image.
struct Image(Handle);

impl Image {
    fn new(handle: Handle) -> Image {
        assert!(!handle.is_null(), "pixman refused an image");
        Image(handle)
    }

    /// # Safety
    /// `bytes` must outlive the image, and be writable if it is drawn on.
    unsafe fn over(bytes: *const [u8], format: u32) -> Image {
        let (side, stride) = (SIDE as c_int, (SIDE * (format >> 24) / 8) as c_int);
        assert!(bytes.len() == (side * stride) as usize && bytes.cast::<u32>().is_aligned());
        // SAFETY: the size and alignment were just checked, and the caller answers for the rest.
        Image::new(unsafe { pixman_image_create_bits(format, side, side, bytes.cast_mut().cast(), stride) })
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        // SAFETY: the handle is live, and is not used again.
        unsafe { pixman_image_unref(self.0) };
    }
}

fn fixed(x: f32) -> i32 {
    (x * 65536.0).round() as i32
}

fn color([r, g, b, a]: [f32; 4]) -> [u16; 4] {
    [b, g, r, a].map(|x| (x * 65535.0).round() as u16)
}

fn source(scene: &Scene, case: Case) -> Image {
    let [r, g, b, a] = COLOR;
    let image = match case {
        Case::Solid | Case::MaskedSolid | Case::Overlay => {
            Image::new(pixman_image_create_solid_fill(&color([r * a, g * a, b * a, a])))
        }
        Case::Fill => Image::new(pixman_image_create_solid_fill(&color(OPAQUE_COLOR))),
        // SAFETY: the painter that keeps this image borrows the scene, and only reads it.
        Case::Sprite | Case::Copy | Case::RotatedBilinear => unsafe {
            Image::over(scene.image.as_flattened(), A8R8G8B8)
        },
        Case::Gradient => {
            let [start, end] = GRADIENT_LINE.map(|point| point.map(fixed));
            let stops = STOPS.map(|(position, rgba)| Stop(fixed(position), color(rgba)));
            // SAFETY: the count is the array's, and pixman copies the stops.
            Image::new(unsafe {
                pixman_image_create_linear_gradient(&start, &end, stops.as_ptr(), stops.len() as c_int)
            })
        }
    };
    let [x, y] = rotation(-DEGREES);
    // SAFETY: the handle is live, pixman copies the matrix, and this filter takes no parameters.
    unsafe {
        if matches!(case, Case::Gradient | Case::RotatedBilinear) {
            pixman_image_set_repeat(image.0, REPEAT_PAD);
        }
        if case == Case::RotatedBilinear {
            pixman_image_set_filter(image.0, FILTER_BILINEAR, ptr::null(), 0);
            pixman_image_set_transform(image.0, &[x, y, [0.0, 0.0, 1.0]].map(|row| row.map(fixed)));
        }
    }
    image
}

pub fn painter(scene: &Scene, case: Case) -> Painter<'_> {
    let src = source(scene, case);
    // SAFETY: the painter borrows the scene, and only reads it.
    let mask = (case == Case::MaskedSolid).then(|| unsafe { Image::over(&scene.mask[..], A8) });
    let op = match case {
        Case::Overlay => OP_OVERLAY,
        Case::Copy => OP_SRC,
        _ => OP_OVER,
    };
    Box::new(move |pixels, rects| {
        // SAFETY: the pixels are borrowed mutably until after this image is dropped.
        let dst = unsafe { Image::over(ptr::from_mut(pixels.as_flattened_mut()), A8R8G8B8) };
        let (src, mask) = (&src, mask.as_ref().map_or(ptr::null_mut(), |mask| mask.0));
        for &skvm_blit::Rect { x, y, width, height } in rects {
            // SAFETY: the handles are live, and pixman clips the rectangle to their images.
            unsafe {
                pixman_image_composite32(
                    op,
                    src.0,
                    mask,
                    dst.0,
                    x,
                    y,
                    x,
                    y,
                    x,
                    y,
                    width as i32,
                    height as i32,
                )
            };
        }
    })
}
