//! The contents of a script's buffers.

use std::ops::{Index, IndexMut};
use std::path::Path;

use super::images::layout_of;
use crate::error::{Line, Result};
use crate::layout::Layout;
use crate::number::Number;
use crate::script::{Buffer, Contents, Id, Script};

/// For all of a script's buffers together.
const MAX_BYTES: usize = 1 << 30;

/// The bytes of each buffer. Indexing gives what a script sees of an image: one sample of its largest level.
#[derive(Debug, Default)]
pub(crate) struct Buffers(Vec<Stored>);

#[derive(Debug)]
struct Stored {
    /// An image's other samples and levels follow what is visible.
    bytes: Vec<u8>,
    visible: usize,
}

impl Buffers {
    pub fn new(script: &Script, directory: &Path) -> Result<Buffers> {
        let mut room = MAX_BYTES;
        let buffers = script.buffers.ids().map(|id| {
            let (buffer, line) = (&script.buffers[id], script.buffers.line(id));
            let size = buffer.shape.texels().saturating_mul(buffer.layout.stride());
            let too_large = || line.unsupported(format!("buffers of more than {MAX_BYTES} bytes in all"));
            let whole = if (buffer.shape.mip_levels, buffer.shape.samples) == (1, 1) || size == 0 {
                size
            } else {
                layout_of(buffer, line)?.byte_size().map_err(|why| line.error(why))?
            };
            room = room.checked_sub(whole).ok_or_else(too_large)?;
            let mut bytes = initial_bytes(buffer, size, directory, line)?;
            let visible = bytes.len();
            bytes.resize(whole.max(visible), 0);
            Ok(Stored { bytes, visible })
        });
        buffers.collect::<Result<_>>().map(Buffers)
    }

    pub fn get(&self, id: Id<Buffer>) -> Option<&[u8]> {
        self.0.get(id.index()).map(|_| &self[id])
    }

    /// All of each, in the order of their ids.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Vec<u8>> {
        self.0.iter_mut().map(|stored| &mut stored.bytes)
    }
}

impl Index<Id<Buffer>> for Buffers {
    type Output = [u8];

    fn index(&self, id: Id<Buffer>) -> &[u8] {
        let stored = &self.0[id.index()];
        &stored.bytes[..stored.visible]
    }
}

impl IndexMut<Id<Buffer>> for Buffers {
    fn index_mut(&mut self, id: Id<Buffer>) -> &mut [u8] {
        let stored = &mut self.0[id.index()];
        &mut stored.bytes[..stored.visible]
    }
}

fn initial_bytes(buffer: &Buffer, size: usize, directory: &Path, line: Line) -> Result<Vec<u8>> {
    let layout = &buffer.layout;
    let bytes = match &buffer.contents {
        Contents::Zero => vec![0; size],
        Contents::Data(values) => encode(layout, size, values.iter().copied()),
        Contents::Fill(value) => {
            encode(layout, layout.stride(), std::iter::repeat(*value)).repeat(size / layout.stride())
        }
        Contents::Series { start, step } => {
            encode(layout, size, std::iter::successors(Some(*start), |value| Some(value.plus(*step))))
        }
        Contents::BinaryFile(name) => read_file(directory, name, line)?,
        Contents::TextFile(name) => {
            let text = read_file(directory, name, line)?;
            let values = crate::parse::numbers(&skvm_source::decode_text(&text));
            let values = values.map_err(|why| line.error(format!("{name}: {why}")))?;
            let elements = values.len().div_ceil(layout.fields.len());
            encode(layout, elements * layout.stride(), values.into_iter())
        }
    };
    let from_file = matches!(buffer.contents, Contents::BinaryFile(_) | Contents::TextFile(_));
    if from_file && size != 0 && bytes.len() != size {
        return Err(line.error(format!("the file gives {} bytes, and the buffer has {size}", bytes.len())));
    }
    Ok(bytes)
}

/// `size` bytes, with as many of `values` as fit.
fn encode(layout: &Layout, size: usize, values: impl Iterator<Item = Number>) -> Vec<u8> {
    let mut bytes = vec![0; size];
    for (field, value) in layout.fields_from(0).take_while(|field| field.byte_range().end <= size).zip(values)
    {
        field.write(&mut bytes, value);
    }
    bytes
}

/// Reads a file that the script names on `line`.
pub(super) fn read_file(directory: &Path, name: &str, line: Line) -> Result<Vec<u8>> {
    let path = directory.join(name);
    let failed = |why: &dyn std::fmt::Display| line.error(format!("can't read {}: {why}", path.display()));
    let metadata = std::fs::metadata(&path).map_err(|why| failed(&why))?;
    if !metadata.is_file() || metadata.len() > MAX_BYTES as u64 {
        return Err(failed(&format!("it isn't a plain file of at most {MAX_BYTES} bytes")));
    }
    std::fs::read(&path).map_err(|why| failed(&why))
}
