//! Handles. Each is the address of a box that holds a [`Header`] and an object.

use std::cell::UnsafeCell;
use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Mutex;

use ash::vk;

use crate::lock::lock;

/// What the loader expects to find at the start of a dispatchable object.
const ICD_LOADER_MAGIC: usize = 0x01CD_C0DE;

/// What every handle points to, whatever its type.
#[repr(C)]
pub struct Header {
    /// The loader overwrites it with the address of its dispatch table.
    loader_data: UnsafeCell<usize>,
    /// The identity of each private data slot that has been set, and its value.
    pub private_data: Mutex<Vec<(u64, u64)>>,
}

impl Header {
    /// Whether a handle that isn't dispatchable, and that points to at least a word, is one of this driver's.
    pub unsafe fn is_at(raw_handle: u64) -> bool {
        *(raw_handle as *const usize) == ICD_LOADER_MAGIC
    }

    pub unsafe fn of<'a>(raw_handle: u64) -> &'a Header {
        &*(raw_handle as *const Header)
    }
}

#[repr(C)]
struct Boxed<T> {
    header: Header,
    object: T,
}

pub trait Handle: vk::Handle + Copy {
    /// Applications use handles from any thread.
    type Object: Send + Sync + 'static;

    fn create(object: Self::Object) -> Self {
        let header = Header { loader_data: ICD_LOADER_MAGIC.into(), private_data: Mutex::default() };
        Self::from_raw(Box::into_raw(Box::new(Boxed { header, object })) as u64)
    }

    /// Its object, unless it is `VK_NULL_HANDLE`.
    unsafe fn optional<'a>(self) -> Option<&'a Self::Object> {
        (self.as_raw() as *const Boxed<Self::Object>).as_ref().map(|boxed| &boxed.object)
    }

    unsafe fn get<'a>(self) -> &'a Self::Object {
        self.optional().unwrap_or_else(|| panic!("a {:?} handle is null", Self::TYPE))
    }

    /// It may be `VK_NULL_HANDLE`.
    unsafe fn destroy(self) {
        if !self.is_null() {
            drop(Box::from_raw(self.as_raw() as *mut Boxed<Self::Object>));
        }
    }
}

/// A handle that is destroyed along with the object that it belongs to.
pub struct Owned<H: Handle>(H);

impl<H: Handle> Owned<H> {
    pub fn new(object: H::Object) -> Self {
        Owned(H::create(object))
    }

    pub fn handle(&self) -> H {
        self.0
    }
}

impl<H: Handle> Drop for Owned<H> {
    fn drop(&mut self) {
        // SAFETY: `new` created the handle, and Vulkan has no command that destroys it directly.
        unsafe { self.0.destroy() }
    }
}

/// A command pool or a descriptor pool. It owns what was allocated from it, and never runs out.
pub struct Pool<H: Handle>(Mutex<HashMap<H, Owned<H>>>);

impl<H: Handle + Eq + Hash> Pool<H> {
    pub fn new() -> Self {
        Pool(Mutex::default())
    }

    pub fn allocate(&self, object: H::Object) -> H {
        let owned = Owned::<H>::new(object);
        let handle = owned.handle();
        lock(&self.0).insert(handle, owned);
        handle
    }

    /// Null handles are ignored.
    pub fn free(&self, handles: &[H]) {
        let mut members = lock(&self.0);
        handles.iter().for_each(|handle| drop(members.remove(handle)));
    }

    pub fn free_all(&self) {
        lock(&self.0).clear();
    }

    pub fn handles(&self) -> Vec<H> {
        lock(&self.0).keys().copied().collect()
    }
}
