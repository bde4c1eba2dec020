// Adds up each run of eight numbers.

@group(0) @binding(0) var<storage, read> numbers: array<f32>;
@group(0) @binding(1) var<storage, read_write> sums: array<f32>;

var<workgroup> partial: array<f32, 8>;

@compute @workgroup_size(8)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) i: u32) {
    partial[i] = numbers[8 * group.x + i];
    for (var step = 4u; step > 0; step /= 2) {
        workgroupBarrier();
        if i < step {
            partial[i] += partial[i + step];
        }
    }
    if i == 0 {
        sums[group.x] = partial[0];
    }
}
