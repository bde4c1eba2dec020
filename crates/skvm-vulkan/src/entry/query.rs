//! Query pools, from the host's side.

use std::ffi::c_void;
use std::sync::Arc;

use ash::vk;

use super::guard::{create, or_lose, with_device};
use super::handle::Handle;
use super::raw::Allocator;
use crate::error::unsupported;
use crate::objects::query::{Queries, QueryPool, Slot};

pub unsafe extern "system" fn create_pool(
    device: vk::Device,
    info: *const vk::QueryPoolCreateInfo<'_>,
    _: Allocator<'_>,
    out: *mut vk::QueryPool,
) -> vk::Result {
    create(device, out, |_| match (*info).query_type {
        vk::QueryType::OCCLUSION | vk::QueryType::TIMESTAMP => {
            QueryPool::new((*info).query_count).map(Arc::new)
        }
        other => unsupported("query type", other),
    })
}

pub unsafe extern "system" fn reset(device: vk::Device, pool: vk::QueryPool, first: u32, count: u32) {
    or_lose(device, |_| {
        Queries::new(pool.get(), first, count).slots().iter().for_each(Slot::reset);
        Ok(())
    });
}

pub unsafe extern "system" fn get_results(
    device: vk::Device,
    pool: vk::QueryPool,
    first: u32,
    count: u32,
    _size: usize,
    out: *mut c_void,
    stride: u64,
    flags: vk::QueryResultFlags,
) -> vk::Result {
    with_device(device, |device| {
        let (queries, monitor) = (Queries::new(pool.get(), first, count), &device.status.monitor);
        let is_ready = || queries.slots().iter().all(Slot::is_available);
        if flags.contains(vk::QueryResultFlags::WAIT) {
            monitor.wait(is_ready)?;
        } else {
            monitor.poll(is_ready)?;
        }
        let mut are_available = true;
        for (index, slot) in queries.slots().iter().enumerate() {
            let result = out.cast::<u8>().add(index * stride as usize);
            are_available &=
                slot.report(flags, |offset, bytes| result.add(offset).copy_from(bytes.as_ptr(), bytes.len()));
        }
        if are_available { Ok(()) } else { Err(vk::Result::NOT_READY.into()) }
    })
}
