#!/usr/bin/env python3
"""Builds a relocatable archive of the skvm command, the Vulkan driver, its manifest and the licences."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
CRATES = ["-p", "skvm-cli", "-p", "skvm-vulkan"]
LICENCE_PREFIXES = ("license", "licence", "copying", "copyright", "notice", "unlicense")


def output_of(*command: str) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def file_names(target: str) -> tuple[str, str]:
    """The names of the command and of the driver's library."""
    if "windows" in target:
        return "skvm.exe", "skvm_vulkan.dll"
    return "skvm", "libskvm_vulkan.dylib" if "apple" in target else "libskvm_vulkan.so"


def write_manifest(folder: Path, library: str, target: str) -> None:
    """The loader resolves a path that has a separator against the manifest's own folder."""
    separator = "\\" if "windows" in target else "/"
    driver = {"library_path": f".{separator}{library}", "api_version": "1.3.0"}
    manifest = {"file_format_version": "1.0.0", "ICD": driver}
    (folder / "skvm_icd.json").write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")


def copy_licences(folder: Path, packages: list[dict[str, Any]], selection: list[str]) -> None:
    """Lists each dependency with its licence and its source, and copies the licence files that it ships."""
    tree = output_of("cargo", "tree", "--locked", *CRATES, *selection, "--edges", "normal", "--prefix", "none")
    used = {tuple(line.split()[:2]) for line in tree.splitlines()}
    folder.mkdir()
    rows = []
    for package in packages:
        name, version = package["name"], package["version"]
        if package["source"] is None or (name, f"v{version}") not in used:
            continue
        rows.append(f"| {name} | {version} | {package['license']} | {package['repository'] or ''} |\n")
        for file in Path(package["manifest_path"]).parent.iterdir():
            if file.is_file() and file.name.lower().startswith(LICENCE_PREFIXES):
                shutil.copyfile(file, folder / f"{name}-{version}-{file.name}")
    heading = "# The crates that skvm is built from\n\n| Crate | Version | Licence | Source |\n|---|---|---|---|\n"
    (folder / "README.md").write_text(heading + "".join(rows), encoding="utf-8")


def package(target: str | None, out: Path) -> Path:
    selection = ["--target", target] if target else []
    subprocess.run(["cargo", "build", "--release", "--locked", *CRATES, *selection], cwd=ROOT, check=True)
    metadata = json.loads(output_of("cargo", "metadata", "--locked", "--format-version", "1"))
    built = Path(metadata["target_directory"], target or "", "release")
    target = target or output_of("rustc", "--print", "host-tuple").strip()
    version = next(package["version"] for package in metadata["packages"] if package["name"] == "skvm")
    name = f"skvm-{version}-{target}"

    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out) as scratch:
        folder = Path(scratch, name)
        folder.mkdir()
        command, library = file_names(target)
        for file in [built / command, built / library, *ROOT.glob("LICENSE-*"), ROOT / "README.md"]:
            shutil.copy(file, folder)
        write_manifest(folder, library, target)
        copy_licences(folder / "third-party", metadata["packages"], selection)
        archive = Path(shutil.make_archive(str(folder), "zip" if "windows" in target else "gztar", scratch, name))
        return archive.replace(out / archive.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", help="a Rust target other than the host's")
    parser.add_argument("--out", type=Path, default=ROOT / "target/archives", help="the folder for the archive")
    options = parser.parse_args()
    try:
        print(package(options.target, options.out.resolve()))
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
