//! Textures and storage images over the caller's memory, by Vulkan's texel rules.
//!
//! A program is specialized on an [`ImageKind`] and a [`Sampler`]. Sizes, strides and offsets reach it at run
//! time, from an [`ImageView`], so one program serves every image of its kind. `docs/images.md` has the rules.
//!
//! ```
//! use skvm::image::{Dim, Filter, Image, ImageLayout, ImageView, Lookup, Sampler};
//! use skvm::{Arg, Builder, pixel::Format};
//!
//! let texels = [0.0f32, 10.0, 20.0, 30.0];
//! let view = ImageView::new(&ImageLayout::new(Format::R32_SFLOAT, Dim::D2, [2, 2, 1]), Arg::read(&texels))?;
//!
//! let b = Builder::new();
//! let (image, io) = (Image::new(&b, view.kind()), b.varying(4));
//! let lookup = Lookup::at([io.load32().as_f32(), b.f32(0.25)]);
//! let [red, ..] = image.sample(&Sampler::new().filter(Filter::Linear), lookup);
//! io.store32(red);
//!
//! let mut data = [0.25f32, 0.5, 0.75];
//! let [descriptor, memory] = view.args();
//! b.done()?.eval(3, &[descriptor, memory, Arg::write(&mut data)])?;
//! assert_eq!(data, [0.0, 5.0, 10.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod access;
pub(crate) mod array;
mod axis;
mod branch;
mod cube;
mod descriptor;
mod footprint;
mod handle;
mod layout;
mod lod;
mod lookup;
mod mipmaps;
mod mixer;
mod sample;
pub(crate) mod sampler;
mod view;

pub use access::Position;
pub use array::ImageArray;
pub use handle::Image;
pub use layout::{Dim, ImageError, ImageKind, ImageLayout, Level, Swizzle};
pub use lookup::Lookup;
pub use mipmaps::generate_mipmaps;
pub use sampler::{AddressMode, Border, CompareOp, Filter, FilterReduction, Sampler};
pub use view::{ImageView, ImageViews};
