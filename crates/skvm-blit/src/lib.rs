//! A 2D blitter: it shades and blends the pixels that your rasterizer or glyph cache says are covered.
//!
//! A [`Paint`] says what to draw with, and a [`Coverage`] how much of it each pixel gets. A [`Blitter`] compiles
//! the source, the effects, the blend and the store into one [`skvm`] program, caches it, and runs it over the
//! covered pixels of your [`Surface`]. A [`BoundPaint`] draws many spans with one lookup. Filling paths and laying out
//! text are left to the caller.
//!
//! ```
//! use skvm_blit::{Blitter, Coverage, Format, Layout, Mask, Paint, Rect, Source, Stop, Surface, Tile};
//!
//! let mut pixels = [[0u8; 4]; 4];
//! let mut surface = Surface::new(&mut pixels, Layout::new(Format::R8G8B8A8_UNORM, 4, 1))?;
//!
//! let stops = [Stop::new(0.0, [1.0, 0.0, 0.0, 1.0]), Stop::new(1.0, [0.0, 0.0, 1.0, 1.0])];
//! let paint = Paint::new(Source::linear([0.5, 0.0], [3.5, 0.0], &stops, Tile::Pad)?);
//! let mask = Mask::a8(&[255, 255, 0, 51], Rect::span(0, 0, 4), 4)?;
//!
//! Blitter::new().blit(&mut surface, &paint, mask.bounds(), Coverage::Mask(&mask))?;
//! assert_eq!(pixels, [[255, 0, 0, 255], [170, 0, 85, 255], [0, 0, 0, 0], [0, 0, 51, 51]]);
//! # Ok::<(), skvm_blit::Error>(())
//! ```
//!
//! Pixels are slices of any [`bytemuck::Pod`] type.
//!
//! # Features
//!
//! | Feature | Default | Adds |
//! |---|---|---|
//! | `jit` | yes | Machine code. Without it, paints are interpreted |
//! | `spirv` | yes | Fragment shaders as sources |

#![cfg_attr(not(test), warn(clippy::disallowed_methods))]
#![forbid(unsafe_code)]

mod blitter;
mod blocks;
mod bound;
mod cache;
mod coverage;
mod draw;
mod error;
mod fixed;
mod geometry;
mod inputs;
mod paint;
mod program;
mod scan;
mod source;
mod surface;

pub use blitter::Blitter;
pub use bound::BoundPaint;
pub use coverage::{Coverage, Mask, Span};
pub use error::Error;
pub use geometry::{Rect, Transform};
pub use paint::Paint;
pub use skvm::pixel::{BlendMode, Format};
pub use source::Source;
pub use source::gradient::Stop;
pub use source::image::Filter;
pub use source::mipmaps::Mipmaps;
pub use source::shader::Shader;
pub use source::tile::Tile;
pub use surface::{Alpha, Image, Layout, Surface};
