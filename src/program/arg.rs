//! The caller's memory, and the only way that Rust code here reads or writes it.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU8, AtomicU32};

use bytemuck::{NoUninit, Pod};

use super::Storage;
use crate::ir::{Lanes, Width};

/// Memory lent to a program. It can have any alignment, unless the program uses atomics on it.
///
/// A writable `Arg` is like a slice of atomic cells: it can be copied, bound twice and shared between threads.
/// Lanes that race on a word get one of the values that were stored there.
#[derive(Clone, Copy)]
// Generated code reads the first two fields of a table's entries.
#[repr(C)]
pub struct Arg<'a> {
    base: *mut u8,
    len: usize,
    kind: Kind,
    borrow: PhantomData<&'a [AtomicU8]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    ReadOnly,
    Writable,
    /// `base` points to `len` `Arg`s.
    Table,
}

// SAFETY: an `Arg` stands for `&[u8]`, `&[AtomicU8]` or `&[Arg]`. Writable bytes are only accessed atomically.
unsafe impl Send for Arg<'_> {}
// SAFETY: as for `Send`.
unsafe impl Sync for Arg<'_> {}

impl<'a> Arg<'a> {
    /// Memory that the program only reads.
    #[inline]
    pub fn read<T: NoUninit>(data: &'a [T]) -> Self {
        Arg {
            base: data.as_ptr().cast_mut().cast(),
            len: size_of_val(data),
            kind: Kind::ReadOnly,
            borrow: PhantomData,
        }
    }

    /// Memory that the program may read and write.
    #[inline]
    pub fn write<T: Pod>(data: &'a mut [T]) -> Self {
        Arg {
            len: size_of_val(data),
            base: data.as_mut_ptr().cast(),
            kind: Kind::Writable,
            borrow: PhantomData,
        }
    }

    /// A list of buffers, for a [`BufferTable`](crate::BufferTable).
    pub fn table(buffers: &'a [Arg<'a>]) -> Self {
        Arg {
            base: buffers.as_ptr().cast_mut().cast(),
            len: buffers.len(),
            kind: Kind::Table,
            borrow: PhantomData,
        }
    }

    /// Its size in bytes, or a table's in buffers.
    #[inline]
    pub fn len(self) -> usize {
        self.len
    }

    /// Whether its [`len`](Self::len) is zero.
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// Whether it was made by [`Arg::write`].
    #[inline]
    pub fn is_writable(self) -> bool {
        self.kind == Kind::Writable
    }

    /// A range of its bytes, unless that is out of bounds or this is a table.
    #[inline]
    pub fn slice(self, range: impl RangeBounds<usize>) -> Option<Self> {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.checked_add(1)?,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.checked_add(1)?,
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.len,
        };
        let len = end.checked_sub(start).filter(|_| end <= self.len && self.kind != Kind::Table)?;
        Some(Arg { base: self.base.wrapping_add(start), len, ..self })
    }

    #[inline]
    pub(crate) fn base(self) -> *mut u8 {
        self.base
    }

    #[inline]
    pub(crate) fn entries(self) -> Option<&'a [Arg<'a>]> {
        // SAFETY: `Arg::table` made it from such a slice.
        (self.kind == Kind::Table).then(|| unsafe { std::slice::from_raw_parts(self.base.cast(), self.len) })
    }

    #[inline]
    pub(crate) fn bytes(self) -> Option<&'a [u8]> {
        // SAFETY: `Arg::read` made it from a shared slice with no uninitialized bytes.
        (self.kind == Kind::ReadOnly).then(|| unsafe { std::slice::from_raw_parts(self.base, self.len) })
    }

    /// The `count` writable cells at `address`, if they are in bounds and aligned.
    #[inline(always)]
    fn cells<T: Cell>(self, address: u64, count: usize) -> Option<&'a [T]> {
        let last_start = self.len.checked_sub(count * size_of::<T>())?;
        let start = usize::try_from(address).ok().filter(|&start| start <= last_start)?;
        let first = self.base.wrapping_add(start).cast::<T>();
        // SAFETY: the bytes are in bounds, aligned, and borrowed exclusively by `Arg::write` for `'a`; any bits
        // are valid in them and in a `Cell`, and all copies of this `Arg` access them atomically.
        // Threads that race on a byte and on the word around it mix atomic sizes. The language leaves that
        // undefined, but the compiler emits each as one plain load or store, which every supported CPU defines.
        (self.is_writable() && first.is_aligned())
            .then(|| unsafe { std::slice::from_raw_parts(first, count) })
    }

    #[inline(always)]
    fn word(self, address: u64, width: Width) -> Option<&'a AtomicU32> {
        self.cells(address, 1).filter(|_| width == Width::Word)?.first()
    }
}

/// An atomic integer.
trait Cell {}
impl Cell for AtomicU8 {}
impl Cell for AtomicU32 {}

impl Storage for Arg<'_> {
    #[inline(always)]
    fn load(&self, address: u64, width: Width) -> u32 {
        if let Some(word) = self.word(address, width) {
            return u32::from_le(word.load(Relaxed));
        }
        match self.cells::<AtomicU8>(address, width.bytes() as usize) {
            Some(bytes) => bytes.iter().rev().fold(0, |bits, byte| bits << 8 | u32::from(byte.load(Relaxed))),
            None => self.bytes().map_or(0, |bytes| bytes.load(address, width)),
        }
    }

    #[inline(always)]
    fn store(&mut self, address: u64, width: Width, value: u32) {
        if let Some(word) = self.word(address, width) {
            return word.store(value.to_le(), Relaxed);
        }
        let bytes = self.cells::<AtomicU8>(address, width.bytes() as usize).unwrap_or_default();
        bytes.iter().zip(value.to_le_bytes()).for_each(|(cell, byte)| cell.store(byte, Relaxed));
    }

    #[inline(always)]
    fn load_lanes(&self, address: u64, result: &mut Lanes) -> bool {
        let Some(words) = self.cells::<AtomicU32>(address, result.len()) else { return false };
        result.iter_mut().zip(words).for_each(|(lane, word)| *lane = u32::from_le(word.load(Relaxed)));
        true
    }

    #[inline(always)]
    fn store_lanes(&mut self, address: u64, values: &Lanes) -> bool {
        let Some(words) = self.cells::<AtomicU32>(address, values.len()) else { return false };
        words.iter().zip(values).for_each(|(word, value)| word.store(value.to_le(), Relaxed));
        true
    }

    fn update(&mut self, address: u64, update: impl Fn(u32) -> Option<u32>) -> u32 {
        let Some(word) = self.word(address, Width::Word) else { return self.load(address, Width::Word) };
        let (Ok(old) | Err(old)) =
            word.fetch_update(SeqCst, SeqCst, |old| update(u32::from_le(old)).map(u32::to_le));
        u32::from_le(old)
    }
}

impl fmt::Debug for Arg<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Arg").field("kind", &self.kind).field("len", &self.len).finish_non_exhaustive()
    }
}
