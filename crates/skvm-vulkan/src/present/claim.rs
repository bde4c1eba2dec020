//! The rule that a window has at most one swapchain that isn't retired.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use ash::vk;

use crate::error::{Error, Result};
use crate::lock::lock;

/// It is equal for two surfaces of one window: an address, and a number that is unique at that address.
pub type WindowId = (usize, u32);

/// The windows that have a swapchain.
#[derive(Clone, Default)]
pub struct Claims(Arc<Mutex<HashSet<WindowId>>>);

impl Claims {
    pub fn claim(&self, window: WindowId) -> Result<Claim> {
        if !lock(&self.0).insert(window) {
            return Err(Error::new(
                vk::Result::ERROR_NATIVE_WINDOW_IN_USE_KHR,
                "the window already has a swapchain; destroy it, or pass it as oldSwapchain",
            ));
        }
        Ok(Claim { claims: self.clone(), window })
    }
}

/// Dropping it frees the window for another swapchain.
pub struct Claim {
    claims: Claims,
    window: WindowId,
}

impl Drop for Claim {
    fn drop(&mut self) {
        lock(&self.claims.0).remove(&self.window);
    }
}
