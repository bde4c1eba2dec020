//! Device memory, and the only ways that the driver reads and writes it.
//!
//! The application can map this memory, and resources can alias in it, so no Rust reference to it is ever made.
//! Every access is checked against its bounds. A failed check panics, which loses the device: only a command that
//! breaks Vulkan's rules can cause one. Keeping accesses from racing is the application's duty, as on any GPU.

use std::marker::PhantomData;
use std::sync::Arc;

use ash::vk;
use bytemuck::{NoUninit, Pod};
use memmap2::{MmapMut, MmapRaw};
use skvm::Arg;
use skvm::image::{ImageLayout, ImageView};
use skvm::spirv::AddressTable;

use crate::error::{Error, Result};

/// The usual size of a transparent huge page.
const HUGE_PAGE: usize = 2 << 20;

/// The bytes of memory that the host has.
pub fn physical_size() -> u64 {
    #[cfg(unix)]
    {
        // SAFETY: `sysconf` has no preconditions.
        let sizes = [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|name| unsafe { libc::sysconf(name) });
        if let [Ok(pages), Ok(page_size)] = sizes.map(u64::try_from) {
            return (pages * page_size).min(isize::MAX as u64);
        }
    }
    1 << 31
}

/// Some bytes of an allocation, which it keeps alive.
#[derive(Clone)]
pub struct Region {
    allocation: Arc<MmapRaw>,
    offset: usize,
    len: usize,
}

impl Region {
    /// New memory. It is zeroed, aligned to a page, and takes no physical memory until it is touched.
    pub fn allocate(len: usize) -> Result<Self> {
        // Linux aligns a mapping to huge pages only if it is a whole number of them.
        let is_huge = cfg!(target_os = "linux") && len >= HUGE_PAGE;
        let mapped = if is_huge { len.checked_next_multiple_of(HUGE_PAGE).unwrap_or(len) } else { len };
        let mapping = MmapMut::map_anon(mapped).map_err(|_| vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?;
        // Huge pages take far fewer faults, and a walk down an image's column far fewer TLB misses. It is only advice.
        #[cfg(target_os = "linux")]
        let _ = mapping.advise_range(memmap2::Advice::HugePage, 0, len);
        Ok(Region { allocation: Arc::new(mapping.into()), offset: 0, len })
    }

    pub fn len(&self) -> u64 {
        self.len as u64
    }

    /// As many of the `len` bytes at `offset` as there are. So `VK_WHOLE_SIZE` means the rest.
    pub fn clamped(&self, offset: u64, len: u64) -> Region {
        let (skipped, len) = clamp(self.len, offset, len);
        Region { allocation: self.allocation.clone(), offset: self.offset + skipped, len }
    }

    /// The `len` bytes at `offset`.
    pub fn exactly(&self, offset: u64, len: u64) -> Result<Region> {
        let (region, size) = (self.clamped(offset, len), self.len);
        if region.len() < len {
            return Err(Error::refused(format_args!("{len} bytes at offset {offset} don't fit in {size}")));
        }
        Ok(region)
    }

    pub fn span(&self) -> Span<'_> {
        let base = self.allocation.as_mut_ptr().wrapping_add(self.offset);
        Span { base, len: self.len, region: PhantomData }
    }

    /// # Safety
    ///
    /// The result must not be used once the region and its clones are dropped.
    unsafe fn unbounded_arg(&self) -> Arg<'static> {
        // SAFETY: the bytes are mapped until then, and no reference to them exists.
        unsafe { Arg::from_raw_parts_mut(self.span().base, self.len) }
    }
}

/// The start and the length of the part of a range that lies below `size`.
fn clamp(size: usize, offset: u64, len: u64) -> (usize, usize) {
    let start = offset.min(size as u64) as usize;
    (start, len.min((size - start) as u64) as usize)
}

/// Some bytes of a [`Region`]. It is like a slice of cells.
#[derive(Clone, Copy)]
pub struct Span<'a> {
    base: *mut u8,
    len: usize,
    region: PhantomData<&'a Region>,
}

// SAFETY: the memory belongs to no thread, and the threads of one command write different bytes.
unsafe impl Send for Span<'_> {}
// SAFETY: as for `Send`.
unsafe impl Sync for Span<'_> {}

impl<'a> Span<'a> {
    pub fn as_mut_ptr(self) -> *mut u8 {
        self.base
    }

    /// As for [`Region::clamped`].
    pub fn clamped(self, offset: u64, len: u64) -> Self {
        let (skipped, len) = clamp(self.len, offset, len);
        Span { base: self.base.wrapping_add(skipped), len, ..self }
    }

    /// The `len` bytes at `offset`.
    pub fn part(self, offset: usize, len: usize) -> Self {
        assert!(offset <= self.len && len <= self.len - offset, "a command reaches outside its resource");
        Span { base: self.base.wrapping_add(offset), len, ..self }
    }

    /// The bytes from `offset` on.
    pub fn skip(self, offset: usize) -> Self {
        self.part(offset, self.len.saturating_sub(offset))
    }

    /// Lends it to a program.
    pub fn arg(self) -> Arg<'a> {
        // SAFETY: the bytes are mapped for `'a`, and no reference to them exists.
        unsafe { Arg::from_raw_parts_mut(self.base, self.len) }
    }

    pub fn read<T: Pod>(self, offset: usize) -> T {
        let source = self.part(offset, size_of::<T>());
        // SAFETY: the bytes are mapped and initialized, and any bits are a valid `T`.
        unsafe { source.base.cast::<T>().read_unaligned() }
    }

    pub fn write<T: NoUninit>(self, offset: usize, values: &[T]) {
        let target = self.part(offset, size_of_val(values));
        // SAFETY: both ranges are valid, and `values` has no uninitialized bytes.
        unsafe { target.base.copy_from(values.as_ptr().cast(), target.len) }
    }

    /// Copies all of `source` to the start of `self`.
    pub fn copy_from(self, source: Span<'_>) {
        let target = self.part(0, source.len);
        // SAFETY: both ranges are mapped, and `copy_from` lets them overlap.
        unsafe { target.base.copy_from(source.base, source.len) }
    }

    /// Copies all of it to the start of `target`.
    #[cfg(x11)]
    pub fn copy_to(self, target: &mut [u8]) {
        // SAFETY: the bytes are mapped and initialized, and the slice is as long as they are.
        unsafe { self.base.copy_to(target[..self.len].as_mut_ptr(), self.len) }
    }

    /// Repeats `word` over its whole words.
    ///
    /// wgpu zeroes every new buffer, and programs ask for far more than they use. So zeros aren't written over zeros,
    /// which leaves those pages without physical memory.
    pub fn fill(self, word: u32) {
        const WORDS: usize = 1024;
        let pattern = [word; WORDS];
        for offset in (0..self.len).step_by(4 * WORDS) {
            let words = WORDS.min((self.len - offset) / 4);
            if word != 0 || words < WORDS || !self.part(offset, 4 * WORDS).is_zero() {
                self.write(offset, &pattern[..words]);
            }
        }
    }

    /// Its length must be a multiple of 64.
    fn is_zero(self) -> bool {
        let bits = |offset| self.read::<[u64; 8]>(offset).into_iter().fold(0, |bits, word| bits | word);
        (0..self.len).step_by(64).all(|offset| bits(offset) == 0)
    }
}

/// A region as shaders see it. The layout is checked once, here, and not each time that it is bound.
pub struct Texels {
    /// It borrows from `region`, whose bytes never move.
    view: ImageView<'static>,
    region: Region,
}

impl Texels {
    pub fn new(layout: &ImageLayout, region: Region) -> Result<Self> {
        // SAFETY: `region` is kept beside the view, and `view` lends that out for no longer than `self` lives.
        let arg = unsafe { region.unbounded_arg() };
        Ok(Texels { view: ImageView::new(layout, arg)?, region })
    }

    pub fn view(&self) -> &ImageView<'_> {
        &self.view
    }

    /// Whether their regions have a byte in common.
    pub fn overlaps(&self, other: &Texels) -> bool {
        let [a, b] = [&self.region, &other.region];
        Arc::ptr_eq(&a.allocation, &b.allocation)
            && a.offset < b.offset + b.len
            && b.offset < a.offset + a.len
    }
}

/// The regions that shaders can reach through device addresses. They too are checked once.
pub struct Addressable {
    /// It borrows from `_regions`.
    table: AddressTable<'static>,
    _regions: Vec<Option<Region>>,
}

impl Addressable {
    pub fn new(regions: Vec<Option<Region>>) -> Self {
        let args = regions.iter().map(|region| match region {
            // SAFETY: as in `Texels::new`.
            Some(region) => unsafe { region.unbounded_arg() },
            None => Arg::read::<u8>(&[]),
        });
        Addressable { table: args.collect(), _regions: regions }
    }

    pub fn table(&self) -> &AddressTable<'_> {
        &self.table
    }
}
