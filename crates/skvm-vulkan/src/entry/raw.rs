//! C's arrays, strings and structure chains.

use std::ffi::{CStr, c_char, c_void};

use ash::vk::{self, TaggedStructure};

use crate::error::Result;

/// The `pAllocator` of every command that has one.
pub type Allocator<'a> = *const vk::AllocationCallbacks<'a>;

/// An array. It is empty if the pointer is null, and the pointer may be garbage if the count is zero.
pub unsafe fn array<'a, T>(first: *const T, count: u32) -> &'a [T] {
    if first.is_null() || count == 0 { &[] } else { std::slice::from_raw_parts(first, count as usize) }
}

pub unsafe fn bytes<'a>(first: *const c_void, count: usize) -> &'a [u8] {
    if count == 0 { &[] } else { std::slice::from_raw_parts(first.cast(), count) }
}

/// A string. One that isn't UTF-8 is taken as empty, and so matches no name.
pub unsafe fn string<'a>(text: *const c_char) -> &'a str {
    CStr::from_ptr(text).to_str().unwrap_or_default()
}

/// Each structure of a `pNext` chain, with its type.
pub unsafe fn chain(next: *const c_void) -> impl Iterator<Item = (vk::StructureType, *mut c_void)> {
    let present = |next: *mut vk::BaseOutStructure<'static>| Some(next).filter(|next| !next.is_null());
    let structures = std::iter::successors(present(next.cast_mut().cast()), move |&at| present((*at).p_next));
    structures.map(|at| ((*at).s_type, at.cast()))
}

/// The structure of type `T` in a chain that the driver reads.
pub unsafe fn find<'a, T: TaggedStructure>(next: *const c_void) -> Option<&'a T> {
    chain(next).find(|&(ty, _)| ty == T::STRUCTURE_TYPE).map(|(_, at)| &*at.cast())
}

/// Overwrites the structure of type `T` in a chain that the driver fills, if it has one, and keeps its link.
pub unsafe fn fill<T: TaggedStructure>(next: *const c_void, value: T) {
    if let Some((_, at)) = chain(next).find(|&(ty, _)| ty == T::STRUCTURE_TYPE) {
        let link = &raw mut (*at.cast::<vk::BaseOutStructure<'_>>()).p_next;
        let next = link.read();
        at.cast::<T>().write(value);
        link.write(next);
    }
}

/// Vulkan's way to return a list: only its length if `out` is null, and otherwise as much as fits.
pub unsafe fn enumerate<T: Copy>(items: &[T], count: *mut u32, out: *mut T) -> Result {
    enumerate_with(items, count, out, |out, &item| out.write(item))
}

/// As for [`enumerate`], where the items go into structures that have chains of their own.
pub unsafe fn enumerate_with<T, U>(
    items: &[T],
    count: *mut u32,
    out: *mut U,
    write: impl Fn(*mut U, &T),
) -> Result {
    if out.is_null() {
        count.write(items.len() as u32);
        return Ok(());
    }
    let fitting = &items[..items.len().min(*count as usize)];
    fitting.iter().enumerate().for_each(|(index, item)| write(out.add(index), item));
    count.write(fitting.len() as u32);
    if fitting.len() < items.len() { Err(vk::Result::INCOMPLETE.into()) } else { Ok(()) }
}
