//! Why an instance couldn't be created.

/// Why an instance couldn't be created.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(Cause);

#[derive(Debug, thiserror::Error)]
enum Cause {
    #[error("the driver could not start; it has written the reason to stderr")]
    Driver(#[source] ash::vk::Result),
    #[error("wgpu rejected the driver")]
    Wgpu(#[source] Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    pub(crate) fn driver(result: ash::vk::Result) -> Error {
        Error(Cause::Driver(result))
    }

    pub(crate) fn wgpu(error: impl std::error::Error + Send + Sync + 'static) -> Error {
        Error(Cause::Wgpu(Box::new(error)))
    }
}
