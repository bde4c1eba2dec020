#!/usr/bin/env python3
"""Checks the code against the table of layers in docs/architecture.md.

A row of the table gives a folder and its modules, lowest first. A module may import only those before it, and
nothing through the folder's own file, such as `lib.rs`, which sits on top of them all. Every crate needs a row.
Tests may import anything.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs/architecture.md"
CRATE_ROOTS = {"lib", "main"}

# A module's path within its crate.
Module = tuple[str, ...]

NOT_CODE = re.compile(r"""//[^\n]*|\br(#*)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'""", re.DOTALL)
INLINE_TESTS = re.compile(r"^#\[cfg\([^\n]*\btest\b[^\n]*\)\]\nmod \w+ \{.*?^\}", re.DOTALL | re.MULTILINE)
# A word, or punctuation.
TOKEN = re.compile(r"\w+|::|\S")


def read_table() -> dict[Path, list[str]]:
    """The modules of each folder, lowest first."""
    section = PAGE.read_text().split("\n## Layers\n")[1].split("\n## ")[0]
    rows = re.findall(r"^\| `([^`]+)` \|([^|]*)\|", section, re.MULTILINE)
    return {ROOT / folder: re.findall(r"`(\w+)`", modules) for folder, modules in rows}


def code_of(file: Path) -> str:
    """The file without its comments, literals and tests."""
    return INLINE_TESTS.sub("", NOT_CODE.sub(" ", file.read_text()))


def use_tree(tokens: list[str], at: int) -> tuple[list[Module], int]:
    """The paths that start at `at`, with braces expanded, and the position after them."""
    if tokens[at] == "{":
        paths: list[Module] = []
        while tokens[at] != "}" and tokens[at + 1] != "}":
            branch, at = use_tree(tokens, at + 1)
            paths += branch
            if tokens[at] == "as":
                at += 2
        return paths, tokens.index("}", at) + 1
    if tokens[at + 1] != "::":
        return [(tokens[at],)], at + 1
    rest, end = use_tree(tokens, at + 2)
    return [(tokens[at], *path) for path in rest], end


def imports(file: Path, module: Module) -> Iterator[Module]:
    """Each path in the file that starts with `crate` or `super`, from the root of the crate."""
    tokens = TOKEN.findall(code_of(file))
    for at, token in enumerate(tokens):
        if token not in ("crate", "super") or tokens[at + 1] != "::" or tokens[at - 1] in ("::", "in"):
            continue
        for path in use_tree(tokens, at)[0]:
            if token == "crate":
                yield path[1:]
            else:
                levels = path.count("super")
                yield module[: len(module) - levels] + path[levels:]


def faults_in(folder: Path, layers: list[str]) -> Iterator[str]:
    name = folder.relative_to(ROOT)
    present = {file.stem for file in folder.glob("*.rs")} - CRATE_ROOTS - {"tests"}
    if sorted(present) != sorted(layers):
        yield f"{name}: the table and the folder differ on {sorted(present ^ set(layers)) or 'a repeated name'}"
        return
    source = next(parent for parent in [folder, *folder.parents] if parent.name == "src")
    prefix = folder.relative_to(source).parts
    for file in sorted(folder.rglob("*.rs")):
        module = file.relative_to(source).with_suffix("").parts
        own = module[len(prefix)]
        if own in CRATE_ROOTS or "tests" in module:
            continue
        for path in imports(file, module):
            if path[: len(prefix)] != prefix or len(path) == len(prefix):
                continue
            imported, where = path[len(prefix)], f"{file.relative_to(ROOT)} imports {'::'.join(path)}"
            if imported not in layers:
                yield f"{where} through the top of {name}, not from the module that defines it"
            elif layers.index(imported) > layers.index(own):
                yield f"{where}, but `{imported}` is a higher layer than `{own}`"


def main() -> int:
    table = read_table()
    crates = [ROOT / "src", *sorted(ROOT.glob("crates/*/src"))]
    faults = [f"{crate.relative_to(ROOT)} has no row" for crate in crates if crate not in table]
    faults += [fault for folder, layers in table.items() for fault in faults_in(folder, layers)]
    print(*faults, f"{len(faults)} faults in the {len(table)} folders that {PAGE.name} lists", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
