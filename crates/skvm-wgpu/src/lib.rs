//! A `wgpu::Instance` that runs on the CPU, on the Vulkan driver [`skvm_vulkan`].
//!
//! The driver is linked into your program, so it needs no GPU, no Vulkan loader and no system package. It is not
//! certified by Khronos.
//!
//! ```
//! # #[cfg(feature = "wgpu-31")] {
//! let instance = skvm_wgpu::v31::instance()?;
//! let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
//! assert_eq!(adapter.get_info().device_type, wgpu::DeviceType::Cpu);
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Features
//!
//! Enable the one for your version of wgpu. None is on by default, and any can be on together.
//!
//! | Feature | Adds |
//! |---|---|
//! | `wgpu-30` | The module `v30`, for wgpu 30 |
//! | `wgpu-31` | The module `v31`, for wgpu 31 |

#![cfg_attr(not(any(feature = "wgpu-30", feature = "wgpu-31")), allow(dead_code))]

mod error;
mod raw;
#[cfg(feature = "wgpu-30")]
pub mod v30;
#[cfg(feature = "wgpu-31")]
pub mod v31;

pub use error::Error;
pub use skvm_vulkan::{ApiVersion, Printf, Settings, Suppressions};
