//! Queries, from the queue's side.

use ash::vk;

use crate::entry::guard::record;
use crate::entry::handle::Handle;
use crate::objects::query::Queries;
use crate::record::command::Command;

pub unsafe extern "system" fn reset(buffer: vk::CommandBuffer, pool: vk::QueryPool, first: u32, count: u32) {
    record(buffer, |recorder| {
        recorder.push(Command::ResetQueries(Queries::new(pool.get(), first, count)));
        Ok(())
    });
}

/// Counts are always precise.
pub unsafe extern "system" fn begin(
    buffer: vk::CommandBuffer,
    pool: vk::QueryPool,
    query: u32,
    _: vk::QueryControlFlags,
) {
    record(buffer, |recorder| {
        recorder.begin_query(Queries::new(pool.get(), query, 1));
        Ok(())
    });
}

pub unsafe extern "system" fn end(buffer: vk::CommandBuffer, pool: vk::QueryPool, query: u32) {
    record(buffer, |recorder| {
        recorder.end_query(Queries::new(pool.get(), query, 1));
        Ok(())
    });
}

/// It is written when all earlier commands have ended, whatever the stage.
pub unsafe extern "system" fn write_timestamp<Stage>(
    buffer: vk::CommandBuffer,
    _: Stage,
    pool: vk::QueryPool,
    query: u32,
) {
    record(buffer, |recorder| {
        recorder.push(Command::WriteTimestamp(Queries::new(pool.get(), query, 1)));
        Ok(())
    });
}

pub unsafe extern "system" fn copy_results(
    buffer: vk::CommandBuffer,
    pool: vk::QueryPool,
    first: u32,
    count: u32,
    target: vk::Buffer,
    offset: u64,
    stride: u64,
    flags: vk::QueryResultFlags,
) {
    record(buffer, |recorder| {
        let (queries, to) = (Queries::new(pool.get(), first, count), target.get().at(offset)?);
        recorder.push(Command::CopyQueryResults { queries, to, stride: stride as usize, flags });
        Ok(())
    });
}
