"""Times a driver on ten times the draws and ten times the triangles, and fails if either takes too long."""

import argparse
import sys
import tempfile
from pathlib import Path

import harness
from harness import WORKLOADS, Conditions, Driver

SCALE = 10
MOST_GROWTH = 12


def steady_ms(workload: str, driver: Driver, scale: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        outcome = harness.run(WORKLOADS[workload], driver, Path(folder), Conditions(scale=scale))
    if outcome.error:
        sys.exit(f"{workload}: {outcome.error}")
    return float(outcome.report["steady_ms"])


def main() -> int:
    parser = argparse.ArgumentParser(prog="measure-growth", description=__doc__)
    parser.add_argument("--driver", required=True, help="a manifest, lavapipe or swiftshader")
    driver = Driver.named(parser.parse_args().driver)
    worst = 0.0
    for workload in ("draws", "depth"):
        small, large = (steady_ms(workload, driver, scale) for scale in (1, SCALE))
        print(f"{workload}: {small:.1f} ms, and {large:.1f} ms at {SCALE} times the size: {large / small:.1f}x")
        worst = max(worst, large / small)
    return int(worst > MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
