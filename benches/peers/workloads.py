"""Compute workloads: what a manifest says about them, and the files that they run on."""

import random
import struct
import subprocess
from array import array
from dataclasses import dataclass, field
from pathlib import Path

from compare import REPEAT

DEFAULT_MANIFEST = Path(__file__).parent / "kernels/workloads.json"


@dataclass
class Workload:
    groups: list[int]
    buffers: list[str]
    check: tuple[int, str, float, float]  # binding, element type, tolerance, share that may exceed it
    push: list[float] = field(default_factory=list)


def contents(spec: str, seed: str) -> bytes:
    """Bytes for KIND:COUNT[:LOW:HIGH], where COUNT is in 32-bit elements."""
    kind, size, *bounds = spec.split(":")
    count, rng = int(size), random.Random(seed)
    if kind == "zeros":
        return bytes(4 * count)
    if kind == "words":
        return rng.randbytes(4 * count)
    if kind == "sorted":
        return array("I", sorted(rng.getrandbits(32) for _ in range(count))).tobytes()
    if kind == "floats":
        low, high = map(float, bounds or ["0", "1"])
        period = array("f", (rng.uniform(low, high) for _ in range(min(count, 100_003))))
        return (period * (count // len(period) + 1))[:count].tobytes()
    raise ValueError(f"unknown buffer kind in {spec!r}")


def prepare(source: Path, workload: Workload, scratch: Path) -> list[str]:
    """Writes the shader and its inputs to `scratch`; returns the flags that every engine takes."""
    compiler = ["glslangValidator", "--quiet", "--target-env", "vulkan1.1"]
    subprocess.run([*compiler, source, "-o", scratch / "shader.spv"], check=True)
    flags = ["shader.spv", "--groups", ",".join(map(str, workload.groups))]
    for binding, spec in enumerate(workload.buffers):
        (scratch / f"in{binding}.bin").write_bytes(contents(spec, f"{source.stem}{binding}"))
        flags += ["--buffer", f"0:{binding}=in{binding}.bin"]
    if workload.push:
        words = (struct.pack("i" if isinstance(v, int) else "f", v) for v in workload.push)
        (scratch / "push.bin").write_bytes(b"".join(words))
        flags += ["--push", "push.bin"]
    return [*flags, "--repeat", str(REPEAT), "--time"]


def mismatch(got: bytes, want: bytes, workload: Workload) -> str:
    """Why `got` isn't close enough to `want`, or nothing."""
    if got == want:
        return ""
    if len(got) != len(want):
        return f"wrong output: {len(got)} bytes, not {len(want)}"
    _, element, tolerance, allowed = workload.check
    code = {"u8": "B", "u32": "I", "f32": "f"}[element]
    expected = array(code, want)
    pairs = ((g, w) for g, w in zip(array(code, got), expected) if g != w)
    wrong = sum(not abs(g - w) <= tolerance * (max(1, abs(w)) if element == "f32" else 1) for g, w in pairs)
    return f"wrong output: {wrong} of {len(expected)} elements" if wrong > allowed * len(expected) else ""
