//! The contents of a script's buffers.

use std::ops::Index;

use super::files::{read_bytes, read_text};
use super::images::layout_of;
use crate::error::{Line, Result};
use crate::layout::ElementLayout;
use crate::limits::BUFFER_BYTES;
use crate::number::Number;
use crate::options::Options;
use crate::script::Script;
use crate::script::buffer::{Buffer, Contents};
use crate::script::command::Write;
use crate::script::table::Id;
use crate::tokens;

/// Long copies are made in pieces of about this size, so that they can be cancelled.
pub(super) const CHUNK_BYTES: usize = 1 << 16;

/// The bytes of each buffer. Indexing gives what a script sees of an image: one sample of its largest level.
#[derive(Debug, Default)]
pub(crate) struct Buffers {
    stored: Vec<Stored>,
    budget: ByteBudget,
}

#[derive(Debug)]
struct Stored {
    /// An image's other samples and levels follow what is visible.
    bytes: Vec<u8>,
    visible: usize,
}

impl Buffers {
    pub fn new(script: &Script, options: &Options<'_>) -> Result<Buffers> {
        let declared = || script.buffers.ids().map(|id| (&script.buffers[id], script.buffers.line(id)));
        let mut budget = ByteBudget(BUFFER_BYTES);
        // Sizes are checked before anything is allocated, so that an oversized script is refused quickly.
        declared().try_for_each(|(buffer, line)| budget.take(whole_size(buffer, line)?, line))?;
        let stored = declared().map(|(buffer, line)| {
            let stored = Stored::new(buffer, &mut budget, options, line)?;
            options.check_cancel(line).map(|()| stored)
        });
        let stored = stored.collect::<Result<_>>()?;
        Ok(Buffers { stored, budget })
    }

    /// The two buffers must have the same size.
    pub fn copy(&mut self, from: Id<Buffer>, to: Id<Buffer>, options: &Options<'_>) {
        if let Ok([from, to]) = self.stored.get_disjoint_mut([from.index(), to.index()]) {
            let chunks = from.bytes[..from.visible].chunks(CHUNK_BYTES).zip(to.bytes.chunks_mut(CHUNK_BYTES));
            options.until_cancelled(chunks).for_each(|(from, to)| to[..from.len()].copy_from_slice(from));
        }
    }

    pub fn write(&mut self, id: Id<Buffer>, write: &Write, line: Line) -> Result<()> {
        let Write { offset, ref layout, ref values } = *write;
        let end = offset.saturating_add(values.len() / layout.fields.len() * layout.stride());
        self.resize(id, end.max(self[id].len()), line)?;
        encode(layout, &mut self.stored[id.index()].bytes[offset..end], values.iter().copied());
        Ok(())
    }

    /// Sets the size of a plain buffer. New bytes are zero.
    pub fn resize(&mut self, id: Id<Buffer>, size: usize, line: Line) -> Result<()> {
        self.stored[id.index()].resize(size, &mut self.budget, line)
    }

    pub fn get(&self, id: Id<Buffer>) -> Option<&[u8]> {
        self.stored.get(id.index()).map(|_| &self[id])
    }

    /// Each buffer's bytes, with all its levels and samples, in the order of their ids.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Vec<u8>> {
        self.stored.iter_mut().map(|stored| &mut stored.bytes)
    }
}

impl Index<Id<Buffer>> for Buffers {
    type Output = [u8];

    fn index(&self, id: Id<Buffer>) -> &[u8] {
        let stored = &self.stored[id.index()];
        &stored.bytes[..stored.visible]
    }
}

/// How many more bytes the buffers may have.
#[derive(Debug, Default)]
struct ByteBudget(usize);

impl ByteBudget {
    fn take(&mut self, bytes: usize, line: Line) -> Result<()> {
        let too_large = || line.unsupported(format!("buffers of more than {BUFFER_BYTES} bytes in all"));
        self.0 = self.0.checked_sub(bytes).ok_or_else(too_large)?;
        Ok(())
    }
}

/// The width, height and depth of a buffer that holds `bytes`. A file or a command may have resized a plain buffer.
pub(super) fn current_size(buffer: &Buffer, bytes: &[u8]) -> [u32; 3] {
    if bytes.len() == visible_size(buffer) {
        return buffer.shape.size;
    }
    [u32::try_from(bytes.len() / buffer.layout.stride()).unwrap_or(u32::MAX), 1, 1]
}

/// The declared size in bytes of one sample of the largest level. It is zero if none was declared.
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
    fn new(buffer: &Buffer, budget: &mut ByteBudget, options: &Options<'_>, line: Line) -> Result<Stored> {
        let layout = &buffer.layout;
        let declared = visible_size(buffer);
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
                let bytes = read_bytes(options.directory, name, declared.saturating_add(budget.0), line)?;
                stored.sized_for_file(buffer, bytes.len(), budget, line)?.copy_from_slice(&bytes);
            }
            Contents::TextFile(name) => {
                let values = tokens::numbers(&read_text(options.directory, name, line)?);
                let values = values.map_err(|why| line.error(format!("{name}: {why}")))?;
                let size = values.len().div_ceil(layout.fields.len()).saturating_mul(layout.stride());
                encode(layout, stored.sized_for_file(buffer, size, budget, line)?, values.into_iter());
            }
        }
        Ok(stored)
    }

    fn visible_mut(&mut self) -> &mut [u8] {
        &mut self.bytes[..self.visible]
    }

    fn resize(&mut self, size: usize, budget: &mut ByteBudget, line: Line) -> Result<()> {
        if size != self.visible {
            budget.take(size.saturating_sub(self.bytes.len()), line)?;
            self.bytes.resize(size, 0);
            self.visible = size;
        }
        Ok(())
    }

    /// As in Amber, a file sets the size of a plain buffer, whatever was declared. An image's file must fit exactly.
    fn sized_for_file(
        &mut self,
        buffer: &Buffer,
        size: usize,
        budget: &mut ByteBudget,
        line: Line,
    ) -> Result<&mut [u8]> {
        if self.visible != 0 && self.visible != size && !buffer.shape.is_row() {
            return Err(
                line.error(format!("the file gives {size} bytes, and the image has {}", self.visible))
            );
        }
        self.resize(size, budget, line)?;
        Ok(self.visible_mut())
    }
}

/// Writes as many of `values` as fit.
fn encode(layout: &ElementLayout, bytes: &mut [u8], values: impl Iterator<Item = Number>) {
    let size = bytes.len();
    let fields = layout.fields_from(0).take_while(|field| field.byte_range().end <= size);
    fields.zip(values).for_each(|(field, value)| field.write(bytes, value));
}
