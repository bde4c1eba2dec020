//! Pixel formats, colours and blend modes, written on the [`Builder`](crate::Builder).
//!
//! A [`Format`] moves pixels between memory and values, and a [`BlendMode`] combines two [`Color`]s. All of it
//! is recorded into the caller's program, so a whole pixel pipeline runs as one loop.
//!
//! ```
//! use skvm::pixel::{BlendMode, Format};
//! use skvm::{Arg, Builder};
//!
//! let (from, to) = (Format::R8G8B8A8_UNORM, Format::R5G6B5_UNORM_PACK16);
//! let b = Builder::new();
//! let (src, dst) = (b.varying(from.size()), b.varying(to.size()));
//! to.store_color(dst, BlendMode::SrcOver.apply(from.load_color(src), to.load_color(dst)));
//!
//! let (half_red, mut blue) = ([[0x80u8, 0, 0, 0x80]], [0x001Fu16]);
//! b.done()?.eval(1, &[Arg::read(&half_red), Arg::write(&mut blue)])?;
//! assert_eq!(blue, [16 << 11 | 15]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod blend;
mod codec;
mod color;
mod format;
mod hsl;
mod layout;
mod packed;
pub(crate) mod srgb;

pub use blend::{BlendMode, Factor};
pub use color::{Color, Texel};
pub use format::Format;
pub use hsl::Hsla;
pub use layout::{Channel, Component, Numeric};
pub use packed::Packed;
pub use srgb::{linear_to_srgb, srgb_to_linear};
