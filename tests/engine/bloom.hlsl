// Bloom and tone mapping, over one triangle that covers the screen.

struct Settings { float2 texel; float threshold; float strength; };
struct Screen { float4 clip : SV_Position; noperspective float2 uv : TEXCOORD0; };

[[vk::push_constant]] ConstantBuffer<Settings> settings;
[[vk::binding(0)]] Texture2D<float4> scene;
[[vk::binding(1)]] Texture3D<float4> grading;
[[vk::binding(2)]] Texture2D<float> depths;
[[vk::binding(3)]] SamplerState bilinear;
[[vk::binding(4)]] RWStructuredBuffer<uint> histogram;

static const float WEIGHTS[5] = { 0.227, 0.195, 0.122, 0.054, 0.016 };
static const float3x3 TO_FILM = { 0.6, 0.35, 0.05, 0.08, 0.9, 0.02, 0.03, 0.13, 0.84 };

Screen vertexMain(uint index : SV_VertexID) {
    Screen screen;
    screen.uv = float2(index << 1 & 2, index & 2);
    screen.clip = float4(screen.uv * 2 - 1, 0, 1);
    return screen;
}

float4 fragmentMain(Screen screen, out float depth : SV_DepthLessEqual) : SV_Target {
    float3 glow = 0;
    for (int y = -4; y <= 4; y++)
        for (int x = -4; x <= 4; x++) {
            float3 tap = scene.SampleLevel(bilinear, screen.uv + float2(x, y) * settings.texel, 2).rgb;
            glow += WEIGHTS[abs(x)] * WEIGHTS[abs(y)] * max(tap - settings.threshold, 0);
        }
    float3 color = mul(TO_FILM, scene.Load(int3(screen.clip.xy, 0)).rgb + settings.strength * glow);
    InterlockedAdd(histogram[(uint)clamp(log2(color.g) * 4 + 32, 0, 63)], 1);
    float4 near = depths.Gather(bilinear, screen.uv, int2(1, 1));
    depth = min(min(near.x, near.y), min(near.z, near.w));
    return grading.Sample(bilinear, color / (color + 1));
}
