//! Recording and submitting.

use ash::prelude::VkResult;
use ash::vk;

use super::gpu::Gpu;

/// Nanoseconds after which a wait that should end counts as hung.
pub const PATIENCE: u64 = 120_000_000_000;

impl Gpu {
    /// Records commands, and runs them after all earlier ones. The host can then read what they wrote.
    #[track_caller]
    pub fn run(&self, record: impl FnOnce(vk::CommandBuffer)) {
        let cmd = self.record(record);
        self.submit_and_wait(&[cmd]).unwrap();
        unsafe { self.free_command_buffers(self.pool, &[cmd]) };
    }

    /// A command buffer that begins and ends with a [`barrier`](Self::barrier).
    pub fn record(&self, record: impl FnOnce(vk::CommandBuffer)) -> vk::CommandBuffer {
        let cmd = self.command_buffer(self.pool, vk::CommandBufferLevel::PRIMARY);
        self.record_into(cmd, vk::CommandBufferUsageFlags::empty(), record);
        cmd
    }

    pub fn record_into(
        &self,
        cmd: vk::CommandBuffer,
        flags: vk::CommandBufferUsageFlags,
        record: impl FnOnce(vk::CommandBuffer),
    ) {
        unsafe { self.begin_command_buffer(cmd, &vk::CommandBufferBeginInfo::default().flags(flags)) }
            .unwrap();
        self.barrier(cmd);
        record(cmd);
        self.barrier(cmd);
        unsafe { self.end_command_buffer(cmd) }.unwrap();
    }

    pub fn record_secondary(
        &self,
        flags: vk::CommandBufferUsageFlags,
        inheritance: &vk::CommandBufferInheritanceInfo,
        record: impl FnOnce(vk::CommandBuffer),
    ) -> vk::CommandBuffer {
        let cmd = self.command_buffer(self.pool, vk::CommandBufferLevel::SECONDARY);
        let info = vk::CommandBufferBeginInfo::default().flags(flags).inheritance_info(inheritance);
        unsafe { self.begin_command_buffer(cmd, &info) }.unwrap();
        record(cmd);
        unsafe { self.end_command_buffer(cmd) }.unwrap();
        cmd
    }

    pub fn command_buffer(&self, pool: vk::CommandPool, level: vk::CommandBufferLevel) -> vk::CommandBuffer {
        let info =
            vk::CommandBufferAllocateInfo::default().command_pool(pool).level(level).command_buffer_count(1);
        unsafe { self.allocate_command_buffers(&info) }.unwrap()[0]
    }

    pub fn submit_and_wait(&self, commands: &[vk::CommandBuffer]) -> VkResult<()> {
        self.scope(|| unsafe {
            let fence = self.fence();
            self.queue_submit(self.queue, &[vk::SubmitInfo::default().command_buffers(commands)], fence)?;
            self.wait_for_fences(&[fence], true, PATIENCE)
        })
    }

    pub fn fence(&self) -> vk::Fence {
        self.own(unsafe { self.create_fence(&vk::FenceCreateInfo::default(), None) })
    }

    /// Orders every earlier access before every later one, the host's included.
    pub fn barrier(&self, cmd: vk::CommandBuffer) {
        let stages = vk::PipelineStageFlags::ALL_COMMANDS | vk::PipelineStageFlags::HOST;
        let flags = vk::DependencyFlags::empty();
        unsafe { self.cmd_pipeline_barrier(cmd, stages, stages, flags, &[memory_barrier()], &[], &[]) };
    }
}

pub fn memory_barrier() -> vk::MemoryBarrier<'static> {
    vk::MemoryBarrier::default()
        .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
        .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE)
}
