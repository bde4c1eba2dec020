//! A Vulkan driver that runs on the CPU, and draws the same picture everywhere. It is not certified by Khronos.
//!
//! Built as a shared library, it is an installable client driver for the Vulkan loader. As a Rust library it needs
//! no loader: [`get_instance_proc_addr`] leads to every other command.
//!
//! ```
//! use ash::vk;
//!
//! // SAFETY: the two function types have the same ABI, and the calls follow Vulkan's rules.
//! unsafe {
//!     let get_instance_proc_addr = std::mem::transmute::<
//!         unsafe extern "system" fn(_, _) -> _,
//!         vk::PFN_vkGetInstanceProcAddr,
//!     >(skvm_vulkan::get_instance_proc_addr);
//!     let entry = ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr });
//!
//!     let settings = skvm_vulkan::Settings::new().threads(2);
//!     let info = vk::InstanceCreateInfo { p_next: settings.as_next(), ..Default::default() };
//!     let instance = entry.create_instance(&info, None)?;
//!     assert_eq!(instance.enumerate_physical_devices()?.len(), 1);
//!     instance.destroy_instance(None);
//! }
//! # Ok::<(), vk::Result>(())
//! ```
//!
//! # How it works
//!
//! Each module uses only those below it.
//!
//! | Module | Job |
//! |---|---|
//! | `entry` | The C functions. Raw pointers and `pNext` chains become Rust values, and panics stop |
//! | `present` | Surfaces, which are headless or X11 windows, and their swapchains |
//! | `execute` | The queue, which plays commands onto skvm's compute pipelines and its rasterizer |
//! | `record` | Command buffers, which are lists of plain commands |
//! | `transfer` | Copies, clears, blits, resolves and block decoding |
//! | `objects` | Memory, buffers, images, descriptors, pipelines, queries and what synchronizes them |
//! | `inspect` | The sanitizer, `debugPrintfEXT`, and saving shader modules |
//! | `device` | Tables of what is advertised: extensions, features, limits and formats |
//!
//! Below `entry`, there is one form of each command, which is Vulkan 1.3's. `entry` translates the older ones.

#![cfg_attr(not(test), warn(clippy::disallowed_methods))]
#![deny(unsafe_code)]

mod device;
#[expect(unsafe_code, reason = "it takes raw pointers from C")]
mod entry;
mod error;
mod execute;
mod inspect;
mod lock;
mod log;
mod objects;
mod present;
mod record;
mod settings;
mod transfer;

pub use entry::loader::get_instance_proc_addr;
pub use settings::{ApiVersion, Printf, Settings};
pub use skvm::spirv::Suppressions;
