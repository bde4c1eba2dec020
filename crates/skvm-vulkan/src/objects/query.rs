//! Occlusion and timestamp queries. Both have one number for a result.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};

use ash::vk;

use crate::error::Result;

#[derive(Default)]
pub struct Slot {
    pub value: AtomicU64,
    is_available: AtomicBool,
}

impl Slot {
    pub fn is_available(&self) -> bool {
        self.is_available.load(Acquire)
    }

    pub fn make_available(&self) {
        self.is_available.store(true, Release);
    }

    pub fn reset(&self) {
        self.is_available.store(false, Release);
        self.value.store(0, Relaxed);
    }

    /// Calls `write` with the offset and bytes of each number that `flags` ask for. Returns whether it is available.
    pub fn report(&self, flags: vk::QueryResultFlags, mut write: impl FnMut(usize, &[u8])) -> bool {
        let mut put = |index: usize, value: u64| match flags.contains(vk::QueryResultFlags::TYPE_64) {
            true => write(8 * index, &value.to_ne_bytes()),
            false => write(4 * index, &(value as u32).to_ne_bytes()),
        };
        let is_available = self.is_available();
        if is_available || flags.contains(vk::QueryResultFlags::PARTIAL) {
            put(0, self.value.load(Relaxed));
        }
        if flags.contains(vk::QueryResultFlags::WITH_AVAILABILITY) {
            put(1, is_available.into());
        }
        is_available
    }
}

pub struct QueryPool(Vec<Slot>);

impl QueryPool {
    pub fn new(count: u32) -> Result<Self> {
        let mut slots = Vec::new();
        slots.try_reserve_exact(count as usize).map_err(|_| vk::Result::ERROR_OUT_OF_HOST_MEMORY)?;
        slots.resize_with(count as usize, Slot::default);
        Ok(QueryPool(slots))
    }
}

/// Consecutive queries of a pool.
#[derive(Clone)]
pub struct Queries {
    pool: Arc<QueryPool>,
    range: Range<usize>,
}

impl Queries {
    pub fn new(pool: &Arc<QueryPool>, first: u32, count: u32) -> Self {
        Queries { pool: pool.clone(), range: first as usize..first as usize + count as usize }
    }

    pub fn slots(&self) -> &[Slot] {
        &self.pool.0[self.range.clone()]
    }

    /// In a multiview pass, a query takes a slot for each view. The first gets the result, and the others zero.
    pub fn slots_for_views(&self, view_count: u32) -> &[Slot] {
        &self.pool.0[self.range.start..][..view_count as usize]
    }
}
