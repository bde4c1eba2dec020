"""Where the workloads, and the things that `setup` installs, are."""

import os
from pathlib import Path

HERE = Path(__file__).resolve().parent
CACHE = Path(os.environ.get("CLIENTS_CACHE") or Path.home() / ".cache/skvm-clients").resolve()
YARDSTICK = Path(os.environ.get("YARDSTICK_CACHE") or Path.home() / ".cache/skvm-yardstick").resolve()
PEERS = {
    "lavapipe": YARDSTICK / "lavapipe/share/vulkan/icd.d/lvp_icd.x86_64.json",
    "swiftshader": YARDSTICK / "swiftshader/vk_swiftshader_icd.json",
}
REFERENCE = "lavapipe"
