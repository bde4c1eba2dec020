//! Finds what the name of an output refers to, following symbolic links.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

/// Linux's own limit on a chain of links.
const MAX_LINKS: usize = 40;

pub enum Destination {
    /// A regular file, which may not exist yet. No part of the path is a link.
    File(PathBuf),
    Stream(Stream),
}

/// Something that is appended to, and never replaced.
pub enum Stream {
    Stdout,
    /// A copy of a file descriptor that the process inherited. The two share their position.
    #[cfg_attr(not(unix), expect(dead_code))]
    Inherited(File),
    /// A pipe, a device, or another process's file descriptor.
    Named(PathBuf),
}

impl Destination {
    pub fn of(name: &Path) -> Result<Destination> {
        if name == Path::new("-") {
            return Ok(Destination::Stream(Stream::Stdout));
        }
        #[cfg(unix)]
        if let Some(stream) = unix::standard_stream_at(name) {
            return Ok(Destination::Stream(stream));
        }
        let mut path = std::path::absolute(name)?;
        for _ in 0..=MAX_LINKS {
            let ends_with_separator = path.to_string_lossy().ends_with(std::path::is_separator);
            ensure!(!path.is_dir() && !ends_with_separator, "it is a directory");
            let (Some(parent), Some(file_name)) = (path.parent(), path.file_name()) else {
                // Windows's devices, such as NUL, have no parent.
                return Ok(Destination::Stream(Stream::Named(path)));
            };
            let directory = fs::canonicalize(parent).ok().filter(|directory| directory.is_dir());
            let directory = directory.context("its directory doesn't exist")?;
            path = directory.join(file_name);
            #[cfg(unix)]
            if let Some(stream) = unix::file_descriptor_at(&directory, &path)? {
                return Ok(Destination::Stream(stream));
            }
            match fs::symlink_metadata(&path) {
                Ok(found) if found.is_symlink() => path = directory.join(fs::read_link(&path)?),
                Ok(found) if !found.is_file() => return Ok(Destination::Stream(Stream::Named(path))),
                _ => return Ok(Destination::File(path)),
            }
        }
        bail!("its symbolic links form a loop")
    }
}

impl Stream {
    pub fn append(self, bytes: &[u8]) -> io::Result<()> {
        match self {
            Stream::Stdout => io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()),
            Stream::Inherited(mut file) => file.write_all(bytes),
            Stream::Named(path) => File::options().append(true).open(path)?.write_all(bytes),
        }
    }
}

#[cfg(unix)]
mod unix {
    use std::fs::{self, File};
    use std::io;
    use std::os::fd::{AsFd, BorrowedFd, RawFd};
    use std::os::unix::fs::MetadataExt;
    use std::path::Path;

    use super::Stream;

    /// Standard output or standard error, if `path` leads to the file that it is redirected to.
    pub fn standard_stream_at(path: &Path) -> Option<Stream> {
        let named = fs::metadata(path).ok()?;
        let if_same = |descriptor: BorrowedFd<'_>| {
            let file = File::from(descriptor.try_clone_to_owned().ok()?);
            let open = file.metadata().ok()?;
            ((open.dev(), open.ino()) == (named.dev(), named.ino())).then_some(file)
        };
        match if_same(io::stdout().as_fd()) {
            Some(_) => Some(Stream::Stdout),
            None => if_same(io::stderr().as_fd()).map(Stream::Inherited),
        }
    }

    /// The open file that `path` stands for, if the canonical `directory` lists a process's file descriptors.
    pub fn file_descriptor_at(directory: &Path, path: &Path) -> io::Result<Option<Stream>> {
        let is_linux_listing = directory.starts_with("/proc") && directory.ends_with("fd");
        if !is_linux_listing && directory != Path::new("/dev/fd") {
            return Ok(None);
        }
        // Only an open descriptor is listed.
        fs::metadata(path)?;
        let is_ours = !is_linux_listing || directory.starts_with(fs::canonicalize("/proc/self")?);
        let number = path.file_name().and_then(|name| name.to_str()?.parse::<RawFd>().ok());
        let Some(number) = number.filter(|_| is_ours) else {
            return Ok(Some(Stream::Named(path.to_owned())));
        };
        // SAFETY: the descriptor was just seen to be open, and no other thread closes files while outputs are
        // written. It is borrowed only to be duplicated.
        let descriptor = unsafe { BorrowedFd::borrow_raw(number) };
        Ok(Some(Stream::Inherited(descriptor.try_clone_to_owned()?.into())))
    }
}
