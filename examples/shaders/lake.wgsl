// Mountains over a lake at dusk, by marching rays through a height field.

@group(0) @binding(0) var<uniform> resolution: vec2f;

const SUN = vec3f(0.5547, 0.1109, 0.8246);
const SUNLIGHT = vec3f(3.4, 1.7, 0.75);
const FAR = 40.0;

fn random(cell: vec2i) -> f32 {
    var bits = u32(cell.x) * 0x9e3779b1u + u32(cell.y) * 0x85ebca77u;
    bits = (bits ^ (bits >> 15u)) * 0x2c1b3c6du;
    return f32(bits >> 8u) / 16777216.0;
}

fn noise(at: vec2f) -> f32 {
    let cell = vec2i(floor(at));
    let t = smoothstep(vec2f(0.0), vec2f(1.0), fract(at));
    let near = mix(random(cell), random(cell + vec2i(1, 0)), t.x);
    let far = mix(random(cell + vec2i(0, 1)), random(cell + vec2i(1, 1)), t.x);
    return mix(near, far, t.y);
}

// Sharp crests, with the most detail where the ground is already high.
fn ridges(start: vec2f, octaves: i32) -> f32 {
    var at = start;
    var sum = 0.0;
    var weight = 0.6;
    for (var octave = 0; octave < octaves; octave++) {
        let crest = 1.0 - abs(2.0 * noise(at) - 1.0);
        sum += weight * crest * crest;
        weight *= 0.3 + 0.24 * crest;
        at = mat2x2f(1.6, 1.2, -1.2, 1.6) * at + 7.3;
    }
    return sum;
}

fn ground(at: vec2f, octaves: i32) -> f32 {
    let inland = smoothstep(3.0, 13.0, length(at * vec2f(1.3, 0.8) - vec2f(2.5, 2.0)));
    let valley = 0.35 + 0.65 * smoothstep(0.0, 7.0, abs(at.x - 0.6 * at.y));
    return 3.6 * inland * valley * ridges(at * 0.2 + vec2f(11.0, 3.0), octaves) - 0.15;
}

// How far the ray goes before it meets the ground, or `limit`.
fn march(origin: vec3f, ray: vec3f, limit: f32) -> f32 {
    var distance = 0.05;
    for (var i = 0; i < 220 && distance < limit; i++) {
        let at = origin + distance * ray;
        let clearance = at.y - ground(at.xz, 6);
        if clearance < 0.001 * distance { return distance; }
        if at.y > 4.2 { return limit; }
        distance += 0.4 * clearance;
    }
    return min(distance, limit);
}

fn haze(ray: vec3f) -> vec3f {
    let toward_sun = max(dot(ray, SUN), 0.0);
    let air = mix(vec3f(0.07, 0.16, 0.42), vec3f(0.85, 0.42, 0.3), exp(-7.0 * abs(ray.y)));
    return air + SUNLIGHT * (0.1 * pow(toward_sun, 10.0) + 0.35 * pow(toward_sun, 150.0));
}

fn sky(ray: vec3f) -> vec3f {
    let clouds = smoothstep(0.5, 1.0, ridges(ray.xz / (ray.y + 0.12) * vec2f(0.5, 1.1), 6));
    let disc = smoothstep(0.9996, 0.9998, dot(ray, SUN));
    return mix(haze(ray), vec3f(1.1, 0.5, 0.4), 0.45 * clouds * smoothstep(0.05, 0.3, ray.y)) + 4.0 * disc * SUNLIGHT;
}

fn land(at: vec3f, ray: vec3f, distance: f32) -> vec3f {
    let step = vec2f(0.001 * distance + 0.002, 0.0);
    let here = ground(at.xz, 9);
    let normal = normalize(vec3f(here - ground(at.xz + step.xy, 9), step.x, here - ground(at.xz + step.yx, 9)));
    let forest = smoothstep(0.9, 0.3, at.y);
    let snow = smoothstep(1.9, 2.1, at.y + normal.y);
    let surface = mix(mix(vec3f(0.16, 0.12, 0.1), vec3f(0.04, 0.08, 0.04), forest), vec3f(0.85), snow);
    let lit = f32(march(at + vec3f(0.0, 0.05, 0.0), SUN, 10.0) == 10.0);
    let light = lit * max(dot(normal, SUN), 0.0) * SUNLIGHT + (0.3 + 0.7 * normal.y) * vec3f(0.2, 0.26, 0.46);
    return mix(haze(ray), surface * light, exp(-0.0009 * distance * distance));
}

fn scene(eye: vec3f, view: vec3f) -> vec3f {
    var origin = eye;
    var ray = view;
    var tint = vec3f(1.0);
    let to_water = select(FAR, min(-eye.y / view.y, FAR), view.y < 0.0);
    var distance = march(origin, ray, to_water);
    var travelled = 0.0;
    if distance == to_water && to_water < FAR {
        origin += to_water * ray;
        let ripple = vec2f(noise(origin.xz * vec2f(4.0, 16.0)), noise(origin.xz * vec2f(3.0, 11.0) + 40.0)) - 0.5;
        ray = reflect(ray, normalize(vec3f(ripple.x, 40.0 + 8.0 * to_water, ripple.y)));
        tint = mix(vec3f(0.18, 0.28, 0.36), vec3f(0.9), pow(1.0 - ray.y, 5.0));
        travelled = to_water;
        distance = march(origin, ray, FAR);
    }
    if distance == FAR { return tint * sky(ray); }
    return tint * land(origin + distance * ray, ray, travelled + distance);
}

@fragment
fn main(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let screen = (pixel.xy - 0.5 * resolution) / resolution.y;
    let color = scene(vec3f(0.0, 0.45, 0.0), normalize(vec3f(screen.x + 0.2, 0.08 - screen.y, 1.0)));
    return vec4f(pow(1.0 - exp(-1.4 * color), vec3f(1.0 / 2.2)), 1.0);
}
