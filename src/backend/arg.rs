//! The caller's memory. Rust code in this crate reads and writes it only through this file.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};
use std::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64, fence};

use bytemuck::{NoUninit, Pod};

use super::storage::{Storage, load_integer};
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
    kind: ArgKind,
    borrow: PhantomData<&'a [AtomicU8]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum ArgKind {
    /// Nothing writes it while the `Arg` lives.
    Immutable,
    /// It isn't written through this `Arg`, but may be through another.
    ReadOnly,
    Writable,
    /// `base` points to `len` `Arg`s. Only a `CheckedTable` has a summary of them.
    Table(Option<TableSummary>),
}

/// What holds for a table whose entries are all plain memory of at most [`MAX_ARGUMENT_SIZE`] bytes.
/// Empty entries, which can't be accessed, don't count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TableSummary {
    pub is_writable: bool,
    /// A power of two that divides every entry's address.
    pub alignment: u8,
}

/// x86's gathers take signed 32-bit offsets. The last word below 2 GiB is kept out of bounds too, so that an offset
/// that is too large can saturate to it.
pub(crate) const MAX_ARGUMENT_SIZE: usize = (1 << 31) - 4;

/// A table whose entries are examined once, and not each time that it is bound.
#[cfg(feature = "spirv")]
#[derive(Clone, Debug, Default)]
pub(crate) struct CheckedTable<'a> {
    entries: Vec<Arg<'a>>,
    summary: Option<TableSummary>,
}

#[cfg(feature = "spirv")]
impl<'a> CheckedTable<'a> {
    pub fn new(entries: Vec<Arg<'a>>) -> Self {
        let is_plain = |entry: &Arg<'_>| entry.entries().is_none() && entry.len <= MAX_ARGUMENT_SIZE;
        let used = || entries.iter().filter(|entry| !entry.is_empty());
        let summary = entries.iter().all(is_plain).then(|| TableSummary {
            is_writable: used().all(|entry| entry.is_writable()),
            alignment: 1 << used().fold(128, |bits, entry| bits | entry.base.addr()).trailing_zeros(),
        });
        CheckedTable { entries, summary }
    }

    pub fn arg(&self) -> Arg<'_> {
        Arg { kind: ArgKind::Table(self.summary), ..Arg::table(&self.entries) }
    }
}

// SAFETY: an `Arg` stands for `&[u8]`, `&[AtomicU8]` or `&[Arg]`. Bytes that can change are only accessed
// atomically.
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
            kind: ArgKind::Immutable,
            borrow: PhantomData,
        }
    }

    /// Memory that the program may read and write.
    #[inline]
    pub fn write<T: Pod>(data: &'a mut [T]) -> Self {
        Arg {
            len: size_of_val(data),
            base: data.as_mut_ptr().cast(),
            kind: ArgKind::Writable,
            borrow: PhantomData,
        }
    }

    /// Memory that the program only reads, but that others may write: another argument, another thread, or an
    /// application that has it mapped.
    ///
    /// A load that races with a store gives the old value or the new one. A program keeps what it has loaded
    /// until an atomic, a barrier or a fence tells it to look again, and uniforms for a whole run.
    ///
    /// # Safety
    ///
    /// Unless `len` is zero, when `base` can be anything:
    ///
    /// - `base` must be valid for reads of `len` initialized bytes throughout `'a`.
    /// - While a program runs with the `Arg`, no `&mut` may refer to those bytes, and Rust code may write them
    ///   only atomically or through another `Arg`.
    #[inline]
    pub unsafe fn from_raw_parts(base: *const u8, len: usize) -> Self {
        Arg { base: base.cast_mut(), len, kind: ArgKind::ReadOnly, borrow: PhantomData }
    }

    /// Memory that the program may read and write, with no exclusive borrow. It may overlap other arguments
    /// that were made from raw parts, and an application may have it mapped.
    ///
    /// ```
    /// use skvm::{Arg, Builder};
    ///
    /// let b = Builder::new();
    /// let (to, from) = (b.varying(1), b.varying(1));
    /// to.store8(from.load8() + 1);
    ///
    /// let mut bytes = [1u8, 2, 3];
    /// let base = bytes.as_mut_ptr();
    /// // SAFETY: `bytes` outlives both, and nothing else touches it during the run.
    /// let args = unsafe { [Arg::from_raw_parts_mut(base, 3), Arg::from_raw_parts(base, 3)] };
    /// b.done()?.eval(3, &args)?;
    /// assert_eq!(bytes, [2, 3, 4]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Safety
    ///
    /// Unless `len` is zero, when `base` can be anything:
    ///
    /// - `base` must be valid for reads and writes of `len` initialized bytes throughout `'a`, and any bits must
    ///   be valid there.
    /// - While a program runs with the `Arg`, Rust code may access those bytes only atomically or through another
    ///   `Arg` that was made from raw parts.
    #[inline]
    pub unsafe fn from_raw_parts_mut(base: *mut u8, len: usize) -> Self {
        Arg { base, len, kind: ArgKind::Writable, borrow: PhantomData }
    }

    /// A list of buffers, for a [`BufferTable`](crate::BufferTable).
    pub fn table(buffers: &'a [Arg<'a>]) -> Self {
        Arg {
            base: buffers.as_ptr().cast_mut().cast(),
            len: buffers.len(),
            kind: ArgKind::Table(None),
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

    /// Whether it was made by [`Arg::write`] or [`Arg::from_raw_parts_mut`].
    #[inline]
    pub fn is_writable(self) -> bool {
        self.kind == ArgKind::Writable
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
        let len = end.checked_sub(start).filter(|_| end <= self.len && self.entries().is_none())?;
        Some(Arg { base: self.base.wrapping_add(start), len, ..self })
    }

    /// Whether its bytes can be written while it lives, through it or through another `Arg`.
    #[inline]
    pub(crate) fn can_change(self) -> bool {
        matches!(self.kind, ArgKind::ReadOnly | ArgKind::Writable)
    }

    #[inline]
    pub(crate) fn base(self) -> *mut u8 {
        self.base
    }

    #[inline]
    pub(crate) fn entries(self) -> Option<&'a [Arg<'a>]> {
        // SAFETY: `Arg::table` made it from such a slice.
        matches!(self.kind, ArgKind::Table(_))
            .then(|| unsafe { std::slice::from_raw_parts(self.base.cast(), self.len) })
    }

    pub(crate) fn table_summary(self) -> Option<TableSummary> {
        if let ArgKind::Table(summary) = self.kind { summary } else { None }
    }

    /// Its bytes, if they can't change.
    #[inline]
    pub(crate) fn bytes(self) -> Option<&'a [u8]> {
        // SAFETY: `Arg::read` made it from a shared slice with no uninitialized bytes.
        (self.kind == ArgKind::Immutable).then(|| unsafe { std::slice::from_raw_parts(self.base, self.len) })
    }

    /// Fills `to` with the bytes from `start` on, which must be in bounds.
    #[inline]
    pub(crate) fn copy_to(self, start: usize, to: &mut [u8]) {
        if let Some(bytes) = self.bytes() {
            return to.copy_from_slice(&bytes[start..][..to.len()]);
        }
        let cells = self.cells::<AtomicU8>(start as u64, to.len()).expect("the bytes are in bounds");
        to.iter_mut().zip(cells).for_each(|(byte, cell)| *byte = cell.load(Relaxed));
    }

    /// The `count` atomic cells at `address`, if they are in bounds and aligned, in memory that can change.
    ///
    /// Unless the `Arg` is writable, they must be used only for relaxed loads, which read-only pages allow.
    #[inline(always)]
    fn cells<T: AtomicCell>(self, address: u64, count: usize) -> Option<&'a [T]> {
        let last_start = self.len.checked_sub(count * size_of::<T>())?;
        let start = usize::try_from(address).ok().filter(|&start| start <= last_start)?;
        let first = self.base.wrapping_add(start).cast::<T>();
        // SAFETY: the bytes are in bounds and aligned, and any bits are valid in them and in a `AtomicCell`. All access
        // to them is atomic, by the borrow that `Arg::write` took or the promise that the raw constructors ask for.
        // SECURITY.md describes the one case that Rust's memory model leaves out: a race between cells of two sizes.
        (self.can_change() && first.is_aligned()).then(|| unsafe { std::slice::from_raw_parts(first, count) })
    }

    #[inline(always)]
    fn writable_cells<T: AtomicCell>(self, address: u64, count: usize) -> Option<&'a [T]> {
        if self.is_writable() { self.cells(address, count) } else { None }
    }
}

/// An atomic integer.
trait AtomicCell {}
impl AtomicCell for AtomicU8 {}
impl AtomicCell for AtomicU32 {}
impl AtomicCell for AtomicU64 {}

impl Storage for Arg<'_> {
    #[inline(always)]
    fn load(&self, address: u64, width: Width) -> u32 {
        if width == Width::Word
            && let Some([word]) = self.cells::<AtomicU32>(address, 1)
        {
            return u32::from_le(word.load(Relaxed));
        }
        match self.cells::<AtomicU8>(address, width.bytes() as usize) {
            Some(bytes) => bytes.iter().rev().fold(0, |bits, byte| bits << 8 | u32::from(byte.load(Relaxed))),
            None => self.bytes().map_or(0, |bytes| bytes.load(address, width)),
        }
    }

    #[inline(always)]
    fn store(&mut self, address: u64, width: Width, value: u32) {
        if width == Width::Word
            && let Some([word]) = self.writable_cells::<AtomicU32>(address, 1)
        {
            return word.store(value.to_le(), Relaxed);
        }
        let bytes = self.writable_cells::<AtomicU8>(address, width.bytes() as usize).unwrap_or_default();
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
        let Some(words) = self.writable_cells::<AtomicU32>(address, values.len()) else { return false };
        words.iter().zip(values).for_each(|(word, value)| word.store(value.to_le(), Relaxed));
        true
    }

    fn update(&mut self, address: u64, width: Width, update: impl Fn(u64) -> Option<u64>) -> u64 {
        if width == Width::Double
            && let Some([cell]) = self.writable_cells::<AtomicU64>(address, 1)
        {
            let update = |old| update(u64::from_le(old)).map(u64::to_le);
            let (Ok(old) | Err(old)) = cell.fetch_update(SeqCst, SeqCst, update);
            return u64::from_le(old);
        }
        if width == Width::Word
            && let Some([cell]) = self.writable_cells::<AtomicU32>(address, 1)
        {
            let update = |old| update(u32::from_le(old).into()).map(|new| (new as u32).to_le());
            let (Ok(old) | Err(old)) = cell.fetch_update(SeqCst, SeqCst, update);
            return u32::from_le(old).into();
        }
        // It is read-only or out of bounds, so nothing is stored.
        let old = match (self.bytes(), width) {
            (Some(bytes), _) => load_integer(bytes, address, width),
            (None, Width::Double) => {
                self.cells::<AtomicU64>(address, 1).map_or(0, |cells| u64::from_le(cells[0].load(Relaxed)))
            }
            (None, _) => self.load(address, width).into(),
        };
        fence(Acquire);
        old
    }
}

impl fmt::Debug for Arg<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Arg").field("kind", &self.kind).field("len", &self.len).finish_non_exhaustive()
    }
}
