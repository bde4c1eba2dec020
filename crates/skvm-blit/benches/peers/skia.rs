use tiny_skia::{
    BlendMode, Color, FilterQuality, GradientStop, IntSize, LinearGradient, Mask, Paint, Pattern, PixmapMut,
    PixmapRef, Point, Rect, Shader, SpreadMode, Transform,
};

use crate::Painter;
use crate::scene::{COLOR, Case, DEGREES, GRADIENT_LINE, OPAQUE_COLOR, SIDE, STOPS, Scene, rotation};

pub fn painter(scene: &Scene, case: Case) -> Painter<'_> {
    let color = |[r, g, b, a]: [f32; 4]| Color::from_rgba(r, g, b, a).unwrap();
    let image = PixmapRef::from_bytes(scene.image.as_flattened(), SIDE, SIDE).unwrap();
    let shader = match case {
        Case::Solid | Case::MaskedSolid | Case::Overlay => Shader::SolidColor(color(COLOR)),
        Case::Fill => Shader::SolidColor(color(OPAQUE_COLOR)),
        Case::Sprite | Case::Copy => {
            Pattern::new(image, SpreadMode::Pad, FilterQuality::Nearest, 1.0, Transform::identity())
        }
        Case::Gradient => {
            let [start, end] = GRADIENT_LINE.map(|[x, y]| Point::from_xy(x, y));
            let stops = STOPS.map(|(position, rgba)| GradientStop::new(position, color(rgba)));
            LinearGradient::new(start, end, stops.into(), SpreadMode::Pad, Transform::identity()).unwrap()
        }
        Case::RotatedBilinear => {
            let [[sx, kx, tx], [ky, sy, ty]] = rotation(DEGREES);
            Pattern::new(
                image,
                SpreadMode::Pad,
                FilterQuality::Bilinear,
                1.0,
                Transform::from_row(sx, ky, kx, sy, tx, ty),
            )
        }
    };
    let blend_mode = match case {
        Case::Overlay => BlendMode::Overlay,
        Case::Copy => BlendMode::Source,
        _ => BlendMode::SourceOver,
    };
    let paint = Paint { shader, blend_mode, anti_alias: false, ..Paint::default() };
    let mask = (case == Case::MaskedSolid)
        .then(|| Mask::from_vec(scene.mask.clone(), IntSize::from_wh(SIDE, SIDE).unwrap()).unwrap());
    Box::new(move |pixels, rects| {
        let mut pixmap = PixmapMut::from_bytes(pixels.as_flattened_mut(), SIDE, SIDE).unwrap();
        for rect in rects {
            let rect =
                Rect::from_xywh(rect.x as f32, rect.y as f32, rect.width as f32, rect.height as f32).unwrap();
            pixmap.fill_rect(rect, &paint, Transform::identity(), mask.as_ref());
        }
    })
}
