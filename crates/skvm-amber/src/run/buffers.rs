//! The contents of a script's buffers.

use std::ops::Index;

use super::files::{read_bytes, read_text};
use super::images::layout_of;
use crate::Options;
use crate::error::{Line, Result};
use crate::layout::Layout;
use crate::limits::BUFFER_BYTES;
use crate::number::Number;
use crate::script::{Buffer, Contents, Id, Script};

/// Long copies are made in pieces of about this size, so that they can be cancelled.
pub(super) const CHUNK_BYTES: usize = 1 << 16;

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
    pub fn new(script: &Script, options: &Options<'_>) -> Result<Buffers> {
        let declared = || script.buffers.ids().map(|id| (&script.buffers[id], script.buffers.line(id)));
        let mut room = Room(BUFFER_BYTES);
        // All are measured first, so that a refusal is quick.
        declared().try_for_each(|(buffer, line)| room.take(whole_size(buffer, line)?, line))?;
        let stored = declared().map(|(buffer, line)| {
            let stored = Stored::new(buffer, &mut room, options, line)?;
            options.check_cancel(line).map(|()| stored)
        });
        stored.collect::<Result<_>>().map(Buffers)
    }

    /// They must be the same size.
    pub fn copy(&mut self, from: Id<Buffer>, to: Id<Buffer>, options: &Options<'_>) {
        if let Ok([from, to]) = self.0.get_disjoint_mut([from.index(), to.index()]) {
            let chunks = from.bytes[..from.visible].chunks(CHUNK_BYTES).zip(to.bytes.chunks_mut(CHUNK_BYTES));
            options.until_cancelled(chunks).for_each(|(from, to)| to[..from.len()].copy_from_slice(from));
        }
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

/// How many more bytes the buffers may have.
struct Room(usize);

impl Room {
    fn take(&mut self, bytes: usize, line: Line) -> Result<()> {
        let too_large = || line.unsupported(format!("buffers of more than {BUFFER_BYTES} bytes in all"));
        self.0 = self.0.checked_sub(bytes).ok_or_else(too_large)?;
        Ok(())
    }
}

/// Zero if a file decides it.
fn visible_size(buffer: &Buffer) -> usize {
    buffer.shape.texels().saturating_mul(buffer.layout.stride())
}

fn whole_size(buffer: &Buffer, line: Line) -> Result<usize> {
    match visible_size(buffer) {
        size if size == 0 || (buffer.shape.mip_levels, buffer.shape.samples) == (1, 1) => Ok(size),
        _ => layout_of(buffer, line)?.byte_size().map_err(|why| line.error(why)),
    }
}

impl Stored {
    fn new(buffer: &Buffer, room: &mut Room, options: &Options<'_>, line: Line) -> Result<Stored> {
        let (layout, declared) = (&buffer.layout, visible_size(buffer));
        let mut stored = Stored { bytes: vec![0; whole_size(buffer, line)?], visible: declared };
        match &buffer.contents {
            Contents::Zero => {}
            Contents::Data(values) => encode(layout, stored.visible_mut(), values.iter().copied()),
            Contents::Fill(value) => {
                let mut pattern = vec![0; CHUNK_BYTES.min(declared).max(1).next_multiple_of(layout.stride())];
                encode(layout, &mut pattern, std::iter::repeat(*value));
                let chunks = options.until_cancelled(stored.visible_mut().chunks_mut(pattern.len()));
                chunks.for_each(|chunk| chunk.copy_from_slice(&pattern[..chunk.len()]));
            }
            Contents::Series { start, step } => {
                let values = std::iter::successors(Some(*start), |value| Some(value.plus(*step)));
                encode(layout, stored.visible_mut(), options.until_cancelled(values));
            }
            Contents::BinaryFile(name) => {
                let bytes = read_bytes(options.directory, name, declared.max(room.0), line)?;
                stored.sized_for_file(bytes.len(), room, line)?.copy_from_slice(&bytes);
            }
            Contents::TextFile(name) => {
                let values = crate::parse::numbers(&read_text(options.directory, name, line)?);
                let values = values.map_err(|why| line.error(format!("{name}: {why}")))?;
                let size = values.len().div_ceil(layout.fields.len()).saturating_mul(layout.stride());
                encode(layout, stored.sized_for_file(size, room, line)?, values.into_iter());
            }
        }
        Ok(stored)
    }

    fn visible_mut(&mut self) -> &mut [u8] {
        &mut self.bytes[..self.visible]
    }

    fn sized_for_file(&mut self, size: usize, room: &mut Room, line: Line) -> Result<&mut [u8]> {
        if self.visible == 0 {
            room.take(size, line)?;
            *self = Stored { bytes: vec![0; size], visible: size };
        } else if self.visible != size {
            return Err(
                line.error(format!("the file gives {size} bytes, and the buffer has {}", self.visible))
            );
        }
        Ok(self.visible_mut())
    }
}

/// Writes as many of `values` as fit.
fn encode(layout: &Layout, bytes: &mut [u8], values: impl Iterator<Item = Number>) {
    let size = bytes.len();
    let fields = layout.fields_from(0).take_while(|field| field.byte_range().end <= size);
    fields.zip(values).for_each(|(field, value)| field.write(bytes, value));
}
