//! Reads files, and tells their formats.

pub mod destination;
pub mod search;
pub mod write;

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

/// A buffer must be smaller than this, and so must any file that we read.
pub const SIZE_LIMIT: usize = 1 << 31;

/// Extensions of unsupported formats. Such a file is refused, since it is unlikely to be meant as raw bytes.
const FOREIGN: [&str; 14] =
    ["bmp", "csv", "exr", "gif", "jpeg", "jpg", "json", "npz", "ppm", "tif", "tiff", "tsv", "txt", "webp"];

/// How a file holds data.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileFormat {
    Npy,
    Png,
    Raw,
}

impl FileFormat {
    /// The format of an input: the one that its first bytes announce, or else the one in its name.
    pub fn of_contents(bytes: &[u8], path: &Path) -> Result<Self> {
        match bytes {
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => Ok(FileFormat::Npy),
            [0x89, b'P', b'N', b'G', b'\r', b'\n', 0x1a, b'\n', ..] => Ok(FileFormat::Png),
            _ => FileFormat::of_name(path),
        }
    }

    pub fn of_name(path: &Path) -> Result<Self> {
        Ok(match extension(path).as_str() {
            "npy" => FileFormat::Npy,
            "png" => FileFormat::Png,
            other if FOREIGN.contains(&other) => {
                bail!("{}: .{other} is unsupported; use .npy, .png, or for raw bytes .bin", path.display())
            }
            _ => FileFormat::Raw,
        })
    }
}

/// Parses the name of a PNG file to write. A name with no extension is allowed, since it may be a pipe or `-`.
pub fn picture_path(text: &str) -> Result<PathBuf> {
    let path = PathBuf::from(text);
    ensure!(matches!(extension(&path).as_str(), "png" | ""), "pictures are written as PNG; name it .png");
    Ok(path)
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = fs::File::open(path).and_then(|file| file.take(SIZE_LIMIT as u64).read_to_end(&mut bytes));
    read.with_context(|| format!("can't read {}", path.display()))?;
    ensure!(bytes.len() < SIZE_LIMIT, "{} must be under 2 GiB", path.display());
    Ok(bytes)
}

/// In lower case.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
