// A skinned model under shadow cascades, and a bloom filter.

enable wgpu_binding_array;

override tap_radius: i32 = 1;

struct Frame { view_projection: mat4x4f, cascades: array<mat4x4f, 4>, splits: vec4f, eye: vec3f, to_sun: vec3f }
struct Material { tint: vec4f, layer: u32, cutoff: f32, gloss: f32 }

@group(0) @binding(0) var<uniform> frame: Frame;
@group(0) @binding(1) var<storage> joints: array<mat4x4f>;
@group(0) @binding(2) var<storage> materials: array<Material>;
@group(1) @binding(0) var shadows: texture_depth_2d_array;
@group(1) @binding(1) var shadow_sampler: sampler_comparison;
@group(1) @binding(2) var sky: texture_cube<f32>;
@group(1) @binding(3) var trilinear: sampler;
@group(1) @binding(4) var textures: binding_array<texture_2d<f32>, 32>;
@group(1) @binding(5) var scene: texture_multisampled_2d<f32>;

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) joints: vec4u,
    @location(4) weights: vec4f,
}

struct Surface {
    @builtin(position) @invariant clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) @interpolate(perspective, centroid) uv: vec2f,
    @location(3) @interpolate(flat) material: u32,
}

struct Targets { @location(0) color: vec4f, @builtin(frag_depth) depth: f32, @builtin(sample_mask) coverage: u32 }

@vertex
fn skin(vertex: Vertex, @builtin(instance_index) instance: u32) -> Surface {
    var matrix = mat4x4f();
    for (var i = 0; i < 4; i++) {
        matrix += joints[vertex.joints[i]] * vertex.weights[i];
    }
    let world = matrix * vec4(vertex.position, 1);
    return Surface(frame.view_projection * world, world.xyz, (matrix * vec4(vertex.normal, 0)).xyz, vertex.uv, instance);
}

fn sunlight(maps: texture_depth_2d_array, position: vec3f, depth: f32) -> f32 {
    let cascade = min(u32(dot(step(frame.splits, vec4(depth)), vec4(1.0))), 3u);
    let p = frame.cascades[cascade] * vec4(position, 1);
    var sum = 0.0;
    for (var y = -tap_radius; y <= tap_radius; y++) {
        for (var x = -tap_radius; x <= tap_radius; x++) {
            let uv = p.xy + vec2f(vec2(x, y)) / vec2f(textureDimensions(maps));
            sum += textureSampleCompareLevel(maps, shadow_sampler, uv, cascade, p.z);
        }
    }
    return sum / pow(f32(2 * tap_radius + 1), 2);
}

@fragment
fn shade(surface: Surface, @builtin(front_facing) is_front: bool) -> Targets {
    let material = materials[surface.material];
    let albedo = material.tint * textureSampleGrad(textures[material.layer], trilinear, surface.uv, dpdx(surface.uv), dpdy(surface.uv));
    let n = normalize(select(-surface.normal, surface.normal, is_front));
    let mirrored = textureSampleBias(sky, trilinear, reflect(normalize(surface.position - frame.eye), n), 1).rgb;
    if albedo.a < material.cutoff {
        discard;
    }
    let lit = albedo.rgb * saturate(dot(n, frame.to_sun)) * sunlight(shadows, surface.position, 1 / surface.clip.w);
    return Targets(vec4(mix(lit, mirrored, material.gloss), 1), surface.clip.z, (1u << u32(albedo.a * 4)) - 1);
}

@fragment
fn bloom(@builtin(position) at: vec4f, @builtin(sample_index) index: u32) -> @location(0) vec4f {
    var weights = array(0.4, 0.25, 0.05);
    var sum = vec4f();
    for (var x = -2; x <= 2; x++) {
        sum += weights[abs(x)] * max(textureLoad(scene, vec2i(at.xy) + vec2(x, 0), index) - 1, vec4f());
    }
    return sum;
}
