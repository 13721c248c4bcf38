#!/usr/bin/env python3
"""Runs clang-tidy on source files: tidy.py BUILD FILE...

Most of clang-tidy's time goes to the headers and templates that all files share, so files with the same flags are
joined and checked as one. If a batch has any finding, each of its files is checked alone, and that decides.
"""
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

BATCH_FILES = 12
FOR_GCC_ONLY = re.compile(r" -include \S*cmake_pch\S*| -Wno-subobject-linkage")
# clang-format starts a line only with what a namespace declares.
DECLARED = re.compile(r"^(?=[a-zA-Z\[])(?!namespace|template|static_assert|[A-Z_]+\()"
                      r"[^(=\n]*?(?<![:\w])(?!final\b)(\w+)(?: final)?(?:\(| =| ?\{| : |;)", re.MULTILINE)


@dataclass
class Source:
    path: Path
    flags: list[str]
    text: str
    names: set[str]


def members(file: Path) -> list[Path]:
    """The files of a group that cmake/Join.cmake made, or else the file itself."""
    if file.parent.name != "Unity":
        return [file]
    return [Path(name) for name in re.findall(r'#include "(.+)"', file.read_text())]


def read_sources(build: Path, paths: list[Path]) -> list[Source]:
    commands = {path: entry["command"] for entry in json.loads((build / "compile_commands.json").read_text())
                for path in members(Path(entry["file"]))}
    sources = []
    for path in paths:
        if path not in commands:
            sys.exit(f"no target compiles {path}")
        words = shlex.split(FOR_GCC_ONLY.sub("", commands[path]))
        text = path.read_text()
        sources.append(Source(path, words[:words.index("-o")], text, set(DECLARED.findall(text))))
    return sources


def may_join(first: Source, second: Source) -> bool:
    """A folder's own configuration applies only to a file that lies in it."""
    configured = any((source.path.parent / ".clang-tidy").exists() for source in (first, second))
    return first.flags == second.flags and not first.names & second.names and not configured


def make_batches(sources: list[Source]) -> list[list[Source]]:
    batches: list[list[Source]] = []
    for source in sources:
        for batch in batches:
            if len(batch) < BATCH_FILES and all(may_join(source, other) for other in batch):
                batch.append(source)
                break
        else:
            batches.append([source])
    return sorted(batches, key=len, reverse=True)


def tidy(path: Path, flags: list[str], *options: str) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(["clang-tidy-22", "--quiet", *options, path, "--", *flags[1:]], text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def passes_together(batch: list[Source], joined: Path) -> bool:
    # The text is copied, since some checks pass over included files. A macro between two files makes
    # readability-duplicate-include start afresh.
    joined.write_text("#undef POLYKERN_NEXT_FILE\n#define POLYKERN_NEXT_FILE\n".join(source.text for source in batch))
    folders = sorted({f"-iquote{source.path.parent}" for source in batch})
    result = tidy(joined, batch[0].flags + folders, "--config-file=.clang-tidy")
    if result.returncode != 0:
        reason = next((line for line in result.stdout.splitlines() if "error:" in line), "")
        print(f"checking {len(batch)} files one by one, after: {reason}", flush=True)
    return result.returncode == 0


def passes_alone(source: Source) -> bool:
    result = tidy(source.path, source.flags)
    if result.returncode != 0:
        print(result.stdout, end="", flush=True)
    return result.returncode == 0


def main(build: Path, paths: list[Path]) -> int:
    folder = build / "tidy"
    folder.mkdir(exist_ok=True)

    def passes(number: int, batch: list[Source]) -> bool:
        if len(batch) > 1 and passes_together(batch, folder / f"batch{number}.cpp"):
            return True
        return all([passes_alone(source) for source in batch])

    batches = make_batches(read_sources(build, paths))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(passes, range(len(batches)), batches))) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), [Path(name).resolve() for name in sys.argv[2:]]))
