//! Submitting work to the queue. The stages that semaphores name don't matter, since submissions don't overlap.

use std::sync::Arc;

use ash::vk;

use super::guard::with_status;
use super::handle::Handle;
use super::raw::{array, find};
use crate::error::{Error, Result};
use crate::execute::queue::{SemaphorePoint, Submission};
use crate::lock::lock;
use crate::record::command::Command;

/// Submits all of `batches`, or none if one is refused. The fence is signalled with the last.
unsafe fn submit_all(
    queue: vk::Queue,
    batches: impl Iterator<Item = Result<Submission>>,
    fence: vk::Fence,
) -> vk::Result {
    let queue = queue.get();
    with_status(&queue.status, || {
        let mut batches = batches.collect::<Result<Vec<_>>>()?;
        let last = Submission { fence: fence.optional().cloned(), ..batches.pop().unwrap_or_default() };
        batches.into_iter().chain([last]).try_for_each(|batch| queue.queue.submit(batch))
    })
}

unsafe fn commands(buffer: vk::CommandBuffer) -> Result<Arc<Vec<Command>>> {
    lock(&buffer.get().recorder).finished()
}

pub unsafe extern "system" fn submit(
    queue: vk::Queue,
    count: u32,
    infos: *const vk::SubmitInfo<'_>,
    fence: vk::Fence,
) -> vk::Result {
    // If all the semaphores are binary, there may be no values.
    let points = |semaphores: &[vk::Semaphore], values: &[u64]| -> Vec<SemaphorePoint> {
        let values = values.iter().copied().chain(std::iter::repeat(0));
        semaphores.iter().map(|semaphore| semaphore.get().clone()).zip(values).collect()
    };
    let batches = array(infos, count).iter().map(|info| {
        let values = find::<vk::TimelineSemaphoreSubmitInfo<'_>>(info.p_next).copied().unwrap_or_default();
        let buffers = array(info.p_command_buffers, info.command_buffer_count);
        Ok(Submission {
            waits: points(
                array(info.p_wait_semaphores, info.wait_semaphore_count),
                array(values.p_wait_semaphore_values, values.wait_semaphore_value_count),
            ),
            command_buffers: buffers.iter().map(|&buffer| commands(buffer)).collect::<Result<_>>()?,
            signals: points(
                array(info.p_signal_semaphores, info.signal_semaphore_count),
                array(values.p_signal_semaphore_values, values.signal_semaphore_value_count),
            ),
            fence: None,
        })
    });
    submit_all(queue, batches, fence)
}

pub unsafe extern "system" fn submit2(
    queue: vk::Queue,
    count: u32,
    infos: *const vk::SubmitInfo2<'_>,
    fence: vk::Fence,
) -> vk::Result {
    let points = |infos: &[vk::SemaphoreSubmitInfo<'_>]| -> Vec<SemaphorePoint> {
        infos.iter().map(|info| (info.semaphore.get().clone(), info.value)).collect()
    };
    let batches = array(infos, count).iter().map(|info| {
        let buffers = array(info.p_command_buffer_infos, info.command_buffer_info_count);
        Ok(Submission {
            waits: points(array(info.p_wait_semaphore_infos, info.wait_semaphore_info_count)),
            command_buffers: buffers
                .iter()
                .map(|info| commands(info.command_buffer))
                .collect::<Result<_>>()?,
            signals: points(array(info.p_signal_semaphore_infos, info.signal_semaphore_info_count)),
            fence: None,
        })
    });
    submit_all(queue, batches, fence)
}

pub unsafe extern "system" fn wait_idle(queue: vk::Queue) -> vk::Result {
    let queue = queue.get();
    with_status(&queue.status, || queue.queue.wait_idle())
}

pub unsafe extern "system" fn bind_sparse(
    queue: vk::Queue,
    _: u32,
    _: *const vk::BindSparseInfo<'_>,
    _: vk::Fence,
) -> vk::Result {
    with_status(&queue.get().status, || {
        Err(Error::new(vk::Result::ERROR_FEATURE_NOT_PRESENT, "sparseBinding is not supported"))
    })
}
