"""A depth-only pass at 2048², of a million triangles of a few pixels each, in one draw."""

from pathlib import Path

import gpu
import kit
import numpy as np
import shapes
import wgpu

SIZE = (2048, 2048)
GRID = 8


def field_of_knots() -> shapes.Mesh:
    knot = shapes.knot(256, 32)
    positions = np.c_[knot.vertices[:, :3], np.ones(len(knot.vertices))]
    vertices, indices = [], []
    for index in range(GRID * GRID * kit.scale()):
        layer, cell = divmod(index, GRID * GRID)
        x, y = 1.8 * (np.array(divmod(cell, GRID)) - (GRID - 1) / 2)
        place = shapes.placement((x, y, 0.1 * layer), turn=0.2 * (index % 7 - 3))
        vertices.append((positions @ place.T)[:, :3])
        indices.append(knot.indices + index * len(positions))
    return shapes.Mesh(np.concatenate(vertices, dtype=np.float32), np.concatenate(indices))


class DepthPass:
    def __init__(self, device: wgpu.GPUDevice) -> None:
        self.gpu = make = gpu.Gpu(device, Path(__file__).with_suffix(".wgsl"))
        mesh = field_of_knots()
        self.vertices = make.buffer(mesh.vertices, gpu.Buffer.VERTEX)
        self.indices = make.buffer(mesh.indices, gpu.Buffer.INDEX)
        self.depth = make.target(SIZE, "depth32float")
        self.camera = make.uniforms(64)
        self.pipeline = make.render_pipeline(
            "transform", buffers=[gpu.vertex_layout(3)], depth=gpu.DEPTH_TEST
        )
        self.group = make.bind(self.pipeline, 0, self.camera)

    def frame(self, pose: int) -> None:
        camera = shapes.orthographic(7.2, 16) @ shapes.look_at((1 + pose, 2, 8), (0, 0, 0))
        self.gpu.queue.write_buffer(self.camera, 0, shapes.floats(camera))
        encoder = self.gpu.device.create_command_encoder()
        render = gpu.begin_pass(encoder, depth=self.depth)
        render.set_pipeline(self.pipeline)
        render.set_bind_group(0, self.group)
        render.set_vertex_buffer(0, self.vertices)
        render.set_index_buffer(self.indices, "uint32")
        render.draw_indexed(self.indices.size // 4)
        render.end()
        self.gpu.queue.submit([encoder.finish()])

    def result(self) -> np.ndarray:
        return self.gpu.read(self.depth, np.float32)


gpu.benchmark(DepthPass)
