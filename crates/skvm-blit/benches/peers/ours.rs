use skvm_blit::{
    BlendMode, Blitter, Coverage, Filter, Format, Image, Layout, Mask, Paint, Rect, Source, Stop, Surface,
    Tile, Transform,
};

use crate::Painter;
use crate::scene::{COLOR, Case, DEGREES, GRADIENT_LINE, OPAQUE_COLOR, SIDE, STOPS, Scene, rotation};

/// Unless it `binds` the paint, each call looks that up again.
pub fn painter(scene: &Scene, case: Case, binds: bool) -> Painter<'_> {
    let layout = Layout::new(Format::R8G8B8A8_UNORM, SIDE, SIDE);
    let image = Image::new(&scene.image, layout).unwrap();
    let source =
        match case {
            Case::Solid | Case::MaskedSolid | Case::Overlay => Ok(Source::solid(COLOR)),
            Case::Fill => Ok(Source::solid(OPAQUE_COLOR)),
            Case::Sprite | Case::Copy => Source::sprite(image, 0, 0),
            Case::Gradient => {
                let stops = STOPS.map(|(position, color)| Stop::new(position, color));
                Source::linear(GRADIENT_LINE[0], GRADIENT_LINE[1], &stops, Tile::Pad)
            }
            Case::RotatedBilinear => {
                let [x, y] = rotation(DEGREES);
                Source::image(image, Filter::Bilinear, [Tile::Pad; 2])
                    .unwrap()
                    .transform(Transform::from_rows([x, y, [0.0, 0.0, 1.0]]))
            }
        };
    let paint = Paint::new(source.unwrap()).blend(match case {
        Case::Overlay => BlendMode::Overlay,
        Case::Copy => BlendMode::Src,
        _ => BlendMode::SrcOver,
    });
    let mask = Mask::a8(&scene.mask, Rect::new(0, 0, SIDE, SIDE), SIDE as usize).unwrap();
    let mut blitter = Blitter::new();
    Box::new(move |pixels, rects| {
        let mut surface = Surface::new(pixels, layout).unwrap();
        let coverage = if case == Case::MaskedSolid { Coverage::Mask(&mask) } else { Coverage::Full };
        if binds {
            let mut bound = blitter.bind(&mut surface, &paint);
            rects.iter().for_each(|&rect| bound.blit(rect, coverage).unwrap());
        } else {
            rects.iter().for_each(|&rect| blitter.blit(&mut surface, &paint, rect, coverage).unwrap());
        }
    })
}
