//! The names that an application gives to its objects, through `VK_EXT_debug_utils`.

use std::sync::Mutex;

use crate::lock::lock;

/// It is empty until the application sets it, which it may do at any time.
#[derive(Default)]
pub struct Name(Mutex<String>);

impl Name {
    pub fn set(&self, name: &str) {
        name.clone_into(&mut lock(&self.0));
    }

    pub fn get(&self) -> Option<String> {
        Some(lock(&self.0).clone()).filter(|name| !name.is_empty())
    }
}
