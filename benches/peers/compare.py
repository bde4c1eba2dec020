"""Runs skvm, lavapipe and SwiftShader in turns, checks their outputs against each other, and prints the leads."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import geometric_mean

CACHE = Path(os.environ.get("YARDSTICK_CACHE", Path.home() / ".cache/skvm-yardstick"))
PEERS = {
    "lavapipe": CACHE / "lavapipe/share/vulkan/icd.d/lvp_icd.x86_64.json",
    "swiftshader": CACHE / "swiftshader/vk_swiftshader_icd.json",
}
REFERENCE = "lavapipe"
REPEAT = 5
TIMEOUT_S = 120


@dataclass
class Contest:
    """Commands that do the same work. Each writes a file named `output`, and prints its times last."""

    peer: list[str]
    skvm: list[str]  # empty if only the peers run
    # Why an output isn't close enough to the reference's, or nothing.
    mismatch: Callable[[bytes, bytes], str] = field(default=lambda got, want: "" if got == want else "wrong output")
    ispc: list[str] = field(default_factory=list)
    driver: Path | None = None  # the manifest of skvm's Vulkan driver, if its command needs one


@dataclass
class Result:
    compile_ms: float = float("inf")
    run_ms: float = float("inf")
    error: str = ""


def run(engine: str, contest: Contest, scratch: Path, threads: int) -> Result:
    """One process of one engine, confined to the same CPUs as the others."""
    env = dict(os.environ, LP_NUM_THREADS=str(threads), RAYON_NUM_THREADS=str(threads))
    if manifest := PEERS.get(engine, contest.driver):
        env |= {"VK_ICD_FILENAMES": str(manifest), "MESA_SHADER_CACHE_DISABLE": "true"}
        (scratch / "SwiftShader.ini").write_text(f"[Processor]\nThreadCount={threads}\n")
    cpus = ",".join(map(str, sorted(os.sched_getaffinity(0))[-threads:]))
    command = {"skvm": contest.skvm, "ispc": contest.ispc}.get(engine, contest.peer)
    pinned = ["taskset", "-c", cpus, *command]
    try:
        done = subprocess.run(
            pinned, check=False, cwd=scratch, env=env, capture_output=True, text=True, timeout=TIMEOUT_S
        )
    except subprocess.TimeoutExpired:
        return Result(error=f"no answer in {TIMEOUT_S} s")
    if done.returncode:
        return Result(error=f"exit {done.returncode}: {done.stderr.strip()[:200]}")
    (scratch / "output").replace(scratch / f"{engine}.bin")
    times = json.loads(done.stdout.splitlines()[-1])
    return Result(times["compile_ms"], times["run_ms"])


def measure(name: str, contest: Contest, scratch: Path, options: argparse.Namespace) -> dict[str, Result]:
    """Each engine's best times over interleaved rounds."""
    best = {engine: Result() for engine in [*PEERS, *(["skvm"] if contest.skvm else [])]}
    for _ in range(options.rounds):
        for engine, old in best.items():
            new = run(engine, contest, scratch, options.threads)
            best[engine] = Result(
                min(old.compile_ms, new.compile_ms), min(old.run_ms, new.run_ms), old.error or new.error
            )
    if best[REFERENCE].error:
        sys.exit(f"{name}: {REFERENCE}: {best[REFERENCE].error}")
    want = (scratch / f"{REFERENCE}.bin").read_bytes()
    for engine, result in best.items():
        result.error = result.error or contest.mismatch((scratch / f"{engine}.bin").read_bytes(), want)
    return best


def lead(results: dict[str, Result], figure: str) -> float:
    """How many times faster skvm is than the faster peer, even one whose output is off."""
    peer: float = min(getattr(results[name], figure) for name in PEERS)
    ours: float = getattr(results["skvm"], figure)
    return peer / ours


def is_right(results: dict[str, Result]) -> bool:
    return "skvm" in results and not results["skvm"].error


def summarize(table: dict[str, dict[str, Result]]) -> dict[str, float]:
    right = [results for results in table.values() if is_right(results)]
    summary: dict[str, float] = {"correct": len(right), "workloads": len(table)}
    if right:
        summary["run_lead"] = geometric_mean(lead(r, "run_ms") for r in right)
        summary["worst_run_lead"] = min(lead(r, "run_ms") for r in right)
        summary["compile_lead"] = geometric_mean(lead(r, "compile_ms") for r in right)
    return summary


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    """The options that `compare` reads. The caller adds `--skvm`."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", help="workload names, separated by commas")
    parser.add_argument("--json", type=Path, help="also write every figure to this file")
    return parser


def compare(names: list[str], contest: Callable[[str, Path], Contest], options: argparse.Namespace) -> int:
    """Measures each workload, which `contest` prepares in a scratch folder, and returns an exit status."""
    if not all(manifest.exists() for manifest in PEERS.values()):
        sys.exit("the peers aren't installed: run setup first")
    engines = [*PEERS, *(["skvm"] if options.skvm else [])]
    print(f"{'ms: run / compile':18}" + "".join(f"{engine:>20}" for engine in engines))
    table = {}
    for name in options.only.split(",") if options.only else names:
        with tempfile.TemporaryDirectory() as scratch:
            results = table[name] = measure(name, contest(name, Path(scratch)), Path(scratch), options)
        line = f"{name:18}" + "".join(f"{r.run_ms:11.2f} /{r.compile_ms:7.2f}" for r in results.values())
        if is_right(results):
            line += f"   lead {lead(results, 'run_ms'):5.2f}x /{lead(results, 'compile_ms'):6.1f}x"
        print(line + "".join(f"   [{engine}: {r.error}]" for engine, r in results.items() if r.error), flush=True)

    summary = summarize(table)
    if options.json:
        figures = {name: {engine: asdict(r) for engine, r in results.items()} for name, results in table.items()}
        options.json.write_text(json.dumps({"summary": summary, "workloads": figures}, indent=1))
    if not options.skvm:
        return 0
    print(", ".join(f"{key} {value:.3g}" for key, value in summary.items()))
    return summary["correct"] != len(table)
