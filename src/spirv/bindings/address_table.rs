//! Device addresses that many dispatches and draws share.

use super::ranges::AddressRanges;
use crate::backend::arg::{Arg, CheckedTable};

/// The buffers that physical storage buffer pointers can reach. Collect them from an iterator.
///
/// The buffers are examined once, here, so a long table adds nothing to the cost of a dispatch. An empty buffer
/// holds a place that is not in use. If a shader writes through any such pointer, the others must all be writable.
///
/// ```
/// use skvm::Arg;
/// use skvm::spirv::{AddressTable, Bindings};
///
/// let (first, second) = ([1u32, 2], [3u32, 4]);
/// let table: AddressTable<'_> = [Arg::read(&first), Arg::read(&second)].into_iter().collect();
///
/// let pointer_to_four = AddressTable::address(1) + 4;
/// let mut bindings = Bindings::new();
/// bindings.address_table(&table).push_constants(&pointer_to_four);
/// ```
#[derive(Clone, Debug, Default)]
pub struct AddressTable<'a> {
    buffers: CheckedTable<'a>,
    pub(super) writable: AddressRanges,
}

impl AddressTable<'_> {
    /// The address of the first byte of the buffer at `index`, which is `(index + 1) << 32`.
    pub fn address(index: u32) -> u64 {
        u64::from(index.wrapping_add(1)) << 32
    }

    pub(super) fn arg(&self) -> Arg<'_> {
        self.buffers.arg()
    }
}

impl<'a> FromIterator<Arg<'a>> for AddressTable<'a> {
    fn from_iter<T: IntoIterator<Item = Arg<'a>>>(buffers: T) -> Self {
        let buffers = Vec::from_iter(buffers);
        let writable = AddressRanges::of_writable(buffers.iter().copied());
        AddressTable { buffers: CheckedTable::new(buffers), writable }
    }
}
