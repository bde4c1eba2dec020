"""5,000 blended sprites of 12 × 12 pixels, each a draw with its own bind group."""

from pathlib import Path

import gpu
import kit
import numpy as np
import shapes
import wgpu

SIZE = (1280, 720)
SPRITES = 5000 * kit.scale()
SPRITE_SIDE = 12
TEXTURES = 100
UNIFORM_STRIDE = 256
PIXEL = 2 / np.array(SIZE)
QUAD = np.array([[0, 0], [1, 0], [0, 1], [0, 1], [1, 0], [1, 1]], np.float32)
OVER = {
    "color": {"src_factor": "src-alpha", "dst_factor": "one-minus-src-alpha"},
    "alpha": {"src_factor": "one", "dst_factor": "one-minus-src-alpha"},
}


def sprite_uniforms() -> np.ndarray:
    rng = np.random.default_rng(0)
    records = np.zeros((SPRITES, UNIFORM_STRIDE // 4), np.float32)
    records[:, 0:2] = rng.integers(0, SIZE, (SPRITES, 2)) * PIXEL - 1
    records[:, 2:4] = SPRITE_SIDE * PIXEL
    records[:, 4:8] = rng.uniform(0.6, 1, (SPRITES, 4))
    return records


def sprite_image(seed: int) -> np.ndarray:
    low, high = np.random.default_rng(seed).uniform([0, 0, 0, 0.7], 1, (2, 4))
    return shapes.mipmaps(shapes.mix(low, high, shapes.noise(16, 3, seed)))[0]


class Sprites:
    def __init__(self, device: wgpu.GPUDevice) -> None:
        self.gpu = make = gpu.Gpu(device, Path(__file__).with_suffix(".wgsl"))
        self.color = make.target(SIZE, "rgba8unorm")
        self.quad = make.buffer(QUAD, gpu.Buffer.VERTEX)
        self.scroll = make.uniforms(16)
        self.pipeline = make.render_pipeline(
            "place", "shade", [{"format": "rgba8unorm", "blend": OVER}], [gpu.vertex_layout(2)]
        )
        self.frame_group = make.bind(self.pipeline, 0, self.scroll)

        uniforms = make.buffer(sprite_uniforms(), gpu.Buffer.UNIFORM)
        images = [make.texture([sprite_image(seed)], "rgba8unorm") for seed in range(TEXTURES)]
        sampler = make.sampler()
        self.groups = []
        for index in range(SPRITES):
            record = {"buffer": uniforms, "offset": index * UNIFORM_STRIDE, "size": 32}
            image = images[index % TEXTURES]
            self.groups.append(make.bind(self.pipeline, 1, record, image, sampler))

    def frame(self, pose: int) -> None:
        self.gpu.queue.write_buffer(self.scroll, 0, shapes.floats(-5 * pose * PIXEL))
        encoder = self.gpu.device.create_command_encoder()
        render = gpu.begin_pass(encoder, [self.color])
        render.set_pipeline(self.pipeline)
        render.set_bind_group(0, self.frame_group)
        render.set_vertex_buffer(0, self.quad)
        for group in self.groups:
            render.set_bind_group(1, group)
            render.draw(len(QUAD))
        render.end()
        self.gpu.queue.submit([encoder.finish()])

    def result(self) -> np.ndarray:
        return self.gpu.read(self.color)


gpu.benchmark(Sprites)
