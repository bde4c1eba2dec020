// A skinned, normal-mapped model under shadow cascades, in the style of a Direct3D engine.

struct Vertex {
    float3 position : POSITION;
    float3 normal : NORMAL;
    float2 uv : TEXCOORD0;
    uint4 joints : BLENDINDICES;
    float4 weights : BLENDWEIGHT;
};

struct Surface {
    float4 clip : SV_Position;
    float3 position : POSITION;
    float3 normal : NORMAL;
    centroid float2 uv : TEXCOORD0;
    nointerpolation uint material : MATERIAL;
    float water : SV_ClipDistance0;
};

struct Targets {
    float4 color : SV_Target0;
    float2 normal : SV_Target1;
    uint coverage : SV_Coverage;
};

struct Material { float4 tint; uint albedo; uint bump; float cutoff; float gloss; };

[[vk::binding(0)]] cbuffer Frame { float4x4 viewProjection; row_major float4x4 cascades[4]; float4 splits; float3 eye; float3 toSun; };
[[vk::binding(1)]] StructuredBuffer<float4x4> joints;
[[vk::binding(2)]] StructuredBuffer<Material> materials;
[[vk::binding(3)]] ByteAddressBuffer instanceMaterials;
[[vk::binding(4)]] Texture2DArray<float> shadows;
[[vk::binding(5)]] TextureCube sky;
[[vk::binding(6)]] SamplerComparisonState shadowSampler;
[[vk::binding(7)]] SamplerState trilinear;
[[vk::binding(8)]] Texture2D textures[64];

Surface vertexMain(Vertex vertex, uint instance : SV_InstanceID) {
    float4x4 skin = 0;
    [unroll] for (int i = 0; i < 4; i++) skin += joints[vertex.joints[i]] * vertex.weights[i];
    Surface surface;
    surface.position = mul(skin, float4(vertex.position, 1)).xyz;
    surface.clip = mul(viewProjection, float4(surface.position, 1));
    surface.normal = mul((float3x3)skin, vertex.normal);
    surface.uv = vertex.uv;
    surface.material = instanceMaterials.Load(instance * 4);
    surface.water = surface.position.y;
    return surface;
}

float sunlight(Texture2DArray<float> maps, SamplerComparisonState compare, float3 position, float depth) {
    uint cascade = (uint)dot(float4(depth > splits), 1.0.xxxx);
    float4 p = mul(float4(position, 1), cascades[min(cascade, 3)]);
    float width, height, layers, sum = 0;
    maps.GetDimensions(width, height, layers);
    [loop] for (int i = 0; i < 9; i++)
        sum += maps.SampleCmpLevelZero(compare, float3(p.xy + float2(i % 3 - 1, i / 3 - 1) / width, cascade), p.z);
    return sum / 9;
}

float3 bumped(Texture2D heights, Surface surface) {
    float3 dx = ddx(surface.position), dy = ddy(surface.position), n = normalize(surface.normal);
    float height = heights.SampleBias(trilinear, surface.uv, -0.5).r;
    float3 r1 = cross(dy, n), r2 = cross(n, dx);
    return normalize(abs(dot(dx, r1)) * n - sign(dot(dx, r1)) * (ddx_fine(height) * r1 + ddy_fine(height) * r2));
}

Targets fragmentMain(Surface surface, bool isFront : SV_IsFrontFace) {
    Material material = materials[surface.material];
    float4 albedo = material.tint * textures[material.albedo].Sample(trilinear, surface.uv);
    clip(albedo.a - material.cutoff);
    float3 n = bumped(textures[material.bump], surface) * (isFront ? 1 : -1), v = normalize(eye - surface.position);
    float3 lit = albedo.rgb * saturate(dot(n, toSun)) * sunlight(shadows, shadowSampler, surface.position, surface.clip.w);
    Targets targets;
    targets.color = float4(lerp(lit, sky.SampleLevel(trilinear, reflect(-v, n), 2).rgb, material.gloss), 1);
    targets.normal = n.xy * rsqrt(8 * n.z + 8) + 0.5;
    targets.coverage = (1u << (uint)round(albedo.a * 4)) - 1;
    return targets;
}
