//! What the user can choose, in Rust or in the environment.

use std::ffi::c_void;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ash::vk;
use skvm::spirv::{SuppressionError, Suppressions};
use skvm::{BackendChoice, Options};

/// A version of Vulkan that the driver can report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum ApiVersion {
    /// Vulkan 1.1.
    V1_1,
    /// Vulkan 1.2.
    V1_2,
    /// Vulkan 1.3.
    V1_3,
}

impl ApiVersion {
    pub(crate) const HIGHEST: ApiVersion = ApiVersion::V1_3;

    /// Its number, as `VK_MAKE_API_VERSION` packs it.
    pub fn packed(self) -> u32 {
        match self {
            ApiVersion::V1_1 => vk::API_VERSION_1_1,
            ApiVersion::V1_2 => vk::API_VERSION_1_2,
            ApiVersion::V1_3 => vk::API_VERSION_1_3,
        }
    }
}

/// Where the messages of `debugPrintfEXT` go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Printf {
    /// To standard error, and to debug messengers as information.
    Stderr,
    /// To standard output, and to debug messengers as information.
    Stdout,
    /// Nowhere. A shader that prints then runs at full speed.
    Off,
}

/// Choices for one Vulkan instance. Whatever isn't chosen here comes from the environment.
///
/// It is a structure for the `pNext` chain of `VkInstanceCreateInfo`: see [`as_next`](Self::as_next).
#[derive(Clone, Debug)]
#[must_use]
#[repr(C)]
pub struct Settings {
    structure_type: vk::StructureType,
    /// Always null, so it ends the chain.
    next: usize,
    api_version: Option<ApiVersion>,
    threads: Option<usize>,
    interpreter: Option<bool>,
    time_limit: Option<Duration>,
    sanitize: Option<bool>,
    suppressions: Option<Suppressions>,
    printf: Option<Printf>,
    dump_shaders: Option<PathBuf>,
}

impl Settings {
    /// The letters "skvm", which lie outside the range that Khronos assigns.
    pub(crate) const STRUCTURE_TYPE: vk::StructureType =
        vk::StructureType::from_raw(i32::from_be_bytes(*b"skvm"));

    /// Chooses nothing.
    pub fn new() -> Self {
        Settings {
            structure_type: Self::STRUCTURE_TYPE,
            next: 0,
            api_version: None,
            threads: None,
            interpreter: None,
            time_limit: None,
            sanitize: None,
            suppressions: None,
            printf: None,
            dump_shaders: None,
        }
    }

    /// Sets the version to report, in place of `SKVM_VULKAN_API`. The default is the highest.
    pub fn api_version(self, version: ApiVersion) -> Self {
        Settings { api_version: Some(version), ..self }
    }

    /// Sets how many threads a device runs shaders on, in place of `SKVM_VULKAN_THREADS`.
    ///
    /// The default, 0, is one for each processor that the process may use.
    pub fn threads(self, threads: usize) -> Self {
        Settings { threads: Some(threads), ..self }
    }

    /// Chooses the interpreter over the JIT, in place of `SKVM_VULKAN_BACKEND`. The results are the same.
    pub fn interpreter(self, enabled: bool) -> Self {
        Settings { interpreter: Some(enabled), ..self }
    }

    /// Sets how long one submission may run before the device is lost, in place of `SKVM_VULKAN_TIME_LIMIT`.
    ///
    /// The default, zero, is no limit.
    pub fn time_limit(self, limit: Duration) -> Self {
        Settings { time_limit: Some(limit), ..self }
    }

    /// Turns the sanitizer on or off, in place of `SKVM_VULKAN_SANITIZE`. The default is off.
    ///
    /// Each finding goes once to standard error, and to the instance's debug messengers as an error.
    pub fn sanitize(self, enabled: bool) -> Self {
        Settings { sanitize: Some(enabled), ..self }
    }

    /// Sets the findings to ignore, in place of those in the file that `SKVM_VULKAN_SUPPRESSIONS` names.
    pub fn suppressions(self, suppressions: Suppressions) -> Self {
        Settings { suppressions: Some(suppressions), ..self }
    }

    /// Sets where shaders print, in place of `SKVM_VULKAN_PRINTF`. The default is standard error.
    pub fn printf(self, destination: Printf) -> Self {
        Settings { printf: Some(destination), ..self }
    }

    /// Saves each shader module in `folder`, in place of `SKVM_VULKAN_DUMP_SHADERS`. The folder is created if need be.
    pub fn dump_shaders(self, folder: impl Into<PathBuf>) -> Self {
        Settings { dump_shaders: Some(folder.into()), ..self }
    }

    /// A value for the last `pNext` in the chain of a `VkInstanceCreateInfo`.
    ///
    /// `self` must stay where it is until `vkCreateInstance` returns.
    pub fn as_next(&self) -> *const c_void {
        std::ptr::from_ref(self).cast()
    }

    /// Fills in what wasn't chosen.
    pub(crate) fn resolve(&self) -> Result<Config, BadVariable> {
        let api_version =
            chosen(self.api_version, "SKVM_VULKAN_API", "1.1, 1.2 or 1.3", |text| match text {
                "1.1" => Some(ApiVersion::V1_1),
                "1.2" => Some(ApiVersion::V1_2),
                "1.3" => Some(ApiVersion::V1_3),
                _ => None,
            })?;
        let threads =
            chosen(self.threads, "SKVM_VULKAN_THREADS", "a whole number", |text| text.parse().ok())?;
        let interpreter =
            chosen(self.interpreter, "SKVM_VULKAN_BACKEND", "auto or interpreter", |text| match text {
                "auto" => Some(false),
                "interpreter" => Some(true),
                _ => None,
            })?;
        let time_limit = chosen(self.time_limit, "SKVM_VULKAN_TIME_LIMIT", "a number of seconds", |text| {
            Duration::try_from_secs_f64(text.parse().ok()?).ok()
        })?;

        let processors = || std::thread::available_parallelism().ok();
        let backend =
            if interpreter == Some(true) { BackendChoice::Interpreter } else { BackendChoice::Auto };
        Ok(Config {
            api_version: api_version.unwrap_or(ApiVersion::HIGHEST),
            threads: threads.and_then(NonZeroUsize::new).or_else(processors).map_or(1, NonZeroUsize::get),
            options: Options::new().backend(backend),
            time_limit: time_limit.filter(|limit| !limit.is_zero()),
        })
    }

    /// Fills in what wasn't chosen, reads the suppressions, and creates the folder for shaders.
    pub(crate) fn resolve_debugging(&self) -> Result<Debugging, Box<dyn std::error::Error>> {
        let sanitize = chosen(self.sanitize, "SKVM_VULKAN_SANITIZE", "0 or 1", |text| match text {
            "0" => Some(false),
            "1" => Some(true),
            _ => None,
        })?;
        let printf = chosen(self.printf, "SKVM_VULKAN_PRINTF", "stderr, stdout or off", |text| match text {
            "stderr" => Some(Printf::Stderr),
            "stdout" => Some(Printf::Stdout),
            "off" => Some(Printf::Off),
            _ => None,
        })?;
        let suppressions = match (&self.suppressions, path_in("SKVM_VULKAN_SUPPRESSIONS")) {
            (None, Some(path)) => read_suppressions(&path)?,
            (given, _) => given.clone().unwrap_or_default(),
        };
        let dump_folder = self.dump_shaders.clone().or_else(|| path_in("SKVM_VULKAN_DUMP_SHADERS"));
        Ok(Debugging {
            sanitizes: sanitize == Some(true),
            suppressions,
            printf: printf.unwrap_or(Printf::Stderr),
            dump_folder: dump_folder.as_deref().map(create_folder).transpose()?,
            reports_file: path_in("SKVM_VULKAN_REPORTS"),
        })
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self::new()
    }
}

/// An instance's settings, with every default filled in.
#[derive(Clone, Debug)]
pub(crate) struct Config {
    pub api_version: ApiVersion,
    pub threads: usize,
    pub options: Options,
    pub time_limit: Option<Duration>,
}

/// An instance's settings for looking into shaders.
pub(crate) struct Debugging {
    pub sanitizes: bool,
    pub suppressions: Suppressions,
    pub printf: Printf,
    pub dump_folder: Option<PathBuf>,
    /// `skvm vulkan --sanitize` reads this file, and shows what is in it. Reports go there instead of standard error.
    pub reports_file: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
#[error("{name} is `{value}`, but must be {expected}")]
pub(crate) struct BadVariable {
    name: &'static str,
    value: String,
    expected: &'static str,
}

/// What was `given`, or else what an environment variable says. An empty variable says nothing.
fn chosen<T>(
    given: Option<T>,
    name: &'static str,
    expected: &'static str,
    parse: impl FnOnce(&str) -> Option<T>,
) -> Result<Option<T>, BadVariable> {
    let value = std::env::var_os(name).unwrap_or_default();
    let value = value.to_string_lossy();
    if given.is_some() || value.trim().is_empty() {
        return Ok(given);
    }
    parse(value.trim()).map(Some).ok_or_else(|| BadVariable { name, value: value.into_owned(), expected })
}

fn path_in(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn read_suppressions(path: &Path) -> Result<Suppressions, String> {
    let text = std::fs::read_to_string(path)
        .map_err(|error| format!("can't read the suppressions in {}: {error}", path.display()))?;
    text.parse().map_err(|error: SuppressionError| format!("{}:{}: {error}", path.display(), error.line()))
}

/// Returns an absolute path, which stays right if the application changes its working directory.
fn create_folder(path: &Path) -> Result<PathBuf, String> {
    std::fs::create_dir_all(path)
        .and_then(|()| std::path::absolute(path))
        .map_err(|error| format!("can't create the folder {} for shaders: {error}", path.display()))
}
