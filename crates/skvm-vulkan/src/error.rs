//! Why a command didn't succeed.

use std::any::Any;
use std::fmt::Display;

use ash::vk;

pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// Any `VkResult` but `VK_SUCCESS`, which includes statuses such as `VK_TIMEOUT`.
#[derive(Clone, Debug)]
pub struct Error {
    pub code: vk::Result,
    /// What to tell the user, if the code alone doesn't say enough.
    pub message: Option<String>,
}

impl Error {
    pub fn new(code: vk::Result, message: impl Display) -> Self {
        Error { code, message: Some(message.to_string()) }
    }

    /// For what is unsupported or against Vulkan's rules. Vulkan has no better code for either.
    pub fn refused(message: impl Display) -> Self {
        Error::new(vk::Result::ERROR_UNKNOWN, message)
    }

    pub fn from_panic(payload: &(dyn Any + Send)) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Error::new(vk::Result::ERROR_DEVICE_LOST, format_args!("the driver panicked: {text}"))
    }
}

impl From<vk::Result> for Error {
    fn from(code: vk::Result) -> Self {
        Error { code, message: None }
    }
}

macro_rules! refusals {
    ($($cause:ty),*) => {$(
        impl From<$cause> for Error {
            fn from(cause: $cause) -> Self {
                Error::refused(cause)
            }
        }
    )*};
}

refusals!(
    skvm::CompileError,
    skvm::EvalError,
    skvm::image::ImageError,
    skvm::spirv::DispatchError,
    skvm::spirv::Error,
    skvm_raster::Error
);

/// The error for a value of one of Vulkan's enums that the driver doesn't support.
pub fn unsupported<T>(what: &str, value: impl std::fmt::Debug) -> Result<T> {
    Err(Error::refused(format_args!("the {what} {value:?} is not supported")))
}
