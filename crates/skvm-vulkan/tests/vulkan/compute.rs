//! Dispatches.

use ash::vk;

use crate::harness::compute::COMPUTE;
use crate::harness::descriptor::storage;
use crate::harness::gpu::Gpu;
use crate::harness::shader::{Shader, spirv, wgsl};

/// Marks the workgroups that run in a grid of 6 × 5 × 4, each with the size of the dispatch.
fn mark_groups() -> Shader {
    wgsl(
        "@group(0) @binding(0) var<storage, read_write> grid: array<atomic<u32>>;
         @compute @workgroup_size(2, 1, 1)
         fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) count: vec3u) {
             atomicAdd(&grid[group.x + 6 * (group.y + 5 * group.z)], count.x * 100 + count.y * 10 + count.z);
         }",
    )
}

fn marks(base: [u32; 3], count: [u32; 3]) -> Vec<u32> {
    let mark = |index: u32| {
        let group = [index % 6, index / 6 % 5, index / 30];
        let runs = (0..3).all(|axis| (base[axis]..base[axis] + count[axis]).contains(&group[axis]));
        2 * u32::from(runs) * (count[0] * 100 + count[1] * 10 + count[2])
    };
    (0..120).map(mark).collect()
}

#[test]
fn each_invocation_has_its_own_ids() {
    let gpu = Gpu::new();
    let shader = wgsl(
        "@group(0) @binding(0) var<storage, read_write> records: array<array<vec4u, 2>>;
         @compute @workgroup_size(3, 2, 2)
         fn main(@builtin(global_invocation_id) global: vec3u, @builtin(local_invocation_id) local: vec3u,
                 @builtin(local_invocation_index) index: u32, @builtin(workgroup_id) group: vec3u) {
             records[global.x + 6 * (global.y + 6 * global.z)] = array(vec4u(local, index), vec4u(group, 1));
         }",
    );
    let records = gpu.zeros(6 * 6 * 4 * 8);
    gpu.run(|cmd| {
        gpu.bind_compute(cmd, &shader, &gpu.set(&[storage(&records)]));
        unsafe { gpu.cmd_dispatch(cmd, 2, 3, 2) };
    });
    for (index, record) in (0..).zip(records.read::<[u32; 8]>()) {
        let [x, y, z] = [index % 6, index / 6 % 6, index / 36];
        assert_eq!(record, [x % 3, y % 2, z % 2, x % 3 + 3 * (y % 2) + 6 * (z % 2), x / 3, y / 2, z / 2, 1]);
    }
}

#[test]
fn a_dispatch_runs_each_workgroup_once() {
    let gpu = Gpu::new();
    for count in [[1, 1, 1], [5, 3, 2], [0, 3, 2], [5, 0, 2], [5, 3, 0]] {
        let grid = gpu.zeros(120);
        gpu.run(|cmd| {
            gpu.bind_compute(cmd, &mark_groups(), &gpu.set(&[storage(&grid)]));
            unsafe { gpu.cmd_dispatch(cmd, count[0], count[1], count[2]) };
        });
        assert_eq!(grid.words(), marks([0; 3], count), "{count:?}");
    }
}

#[test]
fn a_base_moves_the_ids_but_not_the_count() {
    let gpu = Gpu::with(&["VK_KHR_device_group"]);
    let by_invocation = wgsl(
        "@group(0) @binding(0) var<storage, read_write> grid: array<atomic<u32>>;
         @compute @workgroup_size(1, 1, 2) fn main(@builtin(global_invocation_id) id: vec3u) {
             atomicAdd(&grid[id.x + 6 * (id.y + 5 * (id.z / 2))], 432u);
         }",
    );
    for shader in [mark_groups(), by_invocation] {
        let grid = gpu.zeros(120);
        let set = gpu.set(&[storage(&grid)]);
        let info = vk::ComputePipelineCreateInfo::default().flags(vk::PipelineCreateFlags::DISPATCH_BASE);
        let info = info.stage(shader.stage(&gpu, vk::ShaderStageFlags::COMPUTE)).layout(set.pipeline_layout);
        gpu.run(|cmd| unsafe {
            gpu.cmd_bind_pipeline(cmd, COMPUTE, gpu.own(gpu.try_compute_pipeline(info)));
            gpu.bind_set(cmd, COMPUTE, &set);
            gpu.cmd_dispatch_base(cmd, 2, 1, 2, 4, 3, 2);
        });
        assert_eq!(grid.words(), marks([2, 1, 2], [4, 3, 2]));
    }
}

#[test]
fn an_indirect_dispatch_reads_its_size_when_it_runs() {
    let gpu = Gpu::new();
    let (sizes, grid) = (gpu.zeros(4), gpu.zeros(120));
    let write_sizes = wgsl(
        "@group(0) @binding(0) var<storage, read_write> sizes: vec4u;
         @compute @workgroup_size(1) fn main() { sizes = vec4u(9, 4, 2, 3); }",
    );
    gpu.run(|cmd| unsafe {
        gpu.bind_compute(cmd, &mark_groups(), &gpu.set(&[storage(&grid)]));
        gpu.cmd_dispatch_indirect(cmd, sizes.handle, 4);
        gpu.barrier(cmd);
        gpu.bind_compute(cmd, &write_sizes, &gpu.set(&[storage(&sizes)]));
        gpu.cmd_dispatch(cmd, 1, 1, 1);
        gpu.barrier(cmd);
        gpu.bind_compute(cmd, &mark_groups(), &gpu.set(&[storage(&grid)]));
        gpu.cmd_dispatch_indirect(cmd, sizes.handle, 4);
    });
    assert_eq!(grid.words(), marks([0; 3], [4, 2, 3]));
}

#[test]
fn a_workgroup_shares_memory_across_a_barrier() {
    let gpu = Gpu::new();
    let shader = spirv("specialization", "fill_workgroup").specialized(&[5, 3, 2, 100]);
    assert_eq!(gpu.output(&shader, 4, &[]), [5050, 5, 3, 2]);
}

#[test]
fn workgroup_memory_can_start_as_zero() {
    let gpu =
        Gpu::with(&["VK_KHR_zero_initialize_workgroup_memory", "shader_zero_initialize_workgroup_memory"]);
    let shader = wgsl(
        "@group(0) @binding(0) var<storage, read_write> sum: atomic<u32>;
         var<workgroup> count: atomic<u32>;
         @compute @workgroup_size(16) fn main() {
             atomicAdd(&count, 1u);
             workgroupBarrier();
             atomicAdd(&sum, atomicLoad(&count));
         }",
    );
    let sum = gpu.zeros(1);
    gpu.dispatch(&shader, &[storage(&sum)], 100);
    assert_eq!(sum.words(), [100 * 16 * 16]);
}
