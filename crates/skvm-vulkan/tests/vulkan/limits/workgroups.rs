//! The largest workgroups, and the most of them.

use crate::harness::descriptor::storage;
use crate::harness::gpu::Gpu;
use crate::harness::shader::{spirv, wgsl};

#[test]
fn a_workgroup_has_the_most_invocations_and_memory() {
    let gpu = Gpu::new();
    let (invocations, words) =
        (gpu.limits.max_compute_work_group_invocations, gpu.limits.max_compute_shared_memory_size / 4);
    for axis in 0..3 {
        let mut size = [1; 3];
        size[axis] = gpu.limits.max_compute_work_group_size[axis].min(invocations);
        size[(axis + 1) % 3] = invocations / size[axis];
        let shader =
            spirv("specialization", "fill_workgroup").specialized(&[size[0], size[1], size[2], words]);
        assert_eq!(gpu.output(&shader, 4, &[]), [words * (words + 1) / 2, size[0], size[1], size[2]]);
    }
}

#[test]
fn a_dispatch_has_the_most_workgroups_on_each_axis() {
    let gpu = Gpu::new();
    let shader = wgsl(
        "@group(0) @binding(0) var<storage, read_write> words: array<atomic<u32>>;
         @compute @workgroup_size(1) fn main(@builtin(workgroup_id) id: vec3u) {
             atomicAdd(&words[0], 1u);
             atomicMax(&words[1], id.x + id.y + id.z);
         }",
    );
    for (axis, most) in gpu.limits.max_compute_work_group_count.into_iter().enumerate() {
        let (words, [x, y, z]) = (gpu.zeros(2), [0, 1, 2].map(|other| if other == axis { most } else { 1 }));
        gpu.run(|cmd| {
            gpu.bind_compute(cmd, &shader, &gpu.set(&[storage(&words)]));
            unsafe { gpu.cmd_dispatch(cmd, x, y, z) };
        });
        assert_eq!(words.words(), [most, most - 1]);
    }
}
