#!/usr/bin/env python3
"""Checks the layout of docs/architecture.md: layers.py BUILD FILE..."""
import graphlib
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

PLUGIN = r"ir/(?!js/)|host/|backends/common/|polykern/plugin\.h"
GPU = rf"{PLUGIN}|backends/gpu/"
# For each part: what it may include of the other parts and of the libraries in LAYERED, and its own folders, lowest
# first. A file may include from its own folder and from the lower ones.
PARTS = {
    "host": ("", "."),
    "ir": ("", ". interpret frontend emit analysis program transform/simplify transform transform/products fusion"
               " lower/maths lower/wide js/syntax js/lower js/numbers js"),
    "core/include": ("polykern/", "polykern/detail polykern/lambda polykern/operations polykern"),
    "core/io": (r"host/|polykern/|magick/|unicode/", ". pictures table"),
    "core": (r"ir/|host/|polykern/(?!io\.hpp)",
             ". process profile device memory kernel export graph lambda ops/common ops/layout"
             " ops/elementwise ops/reduce ops/make ops/fourier ops api"),
    "backends/common": (PLUGIN, "."),
    "backends/gpu": (PLUGIN, "lower quirks/passes quirks schedule schedule/passes schedule/choose"
                             " schedule/plan fusion runtime"),
    "backends/egl": (rf"{GPU}|EGL/|glad/", "."),
    "backends/glsl": (rf"{GPU}|shaderc/|spirv_cross/", "."),
    "backends/cpu": (rf"{PLUGIN}|llvm|tbb/|oneapi/",
                     "schedule/lanes schedule/ragged schedule/tiles schedule codegen runtime/threads runtime ."),
    "backends/gl": (rf"{GPU}|backends/(egl|glsl)/|glad/", "."),
    "backends/gles2": (rf"{GPU}|backends/egl/|glad/", "texels/emulate texels ."),
    "backends/vulkan": (rf"{GPU}|backends/glsl/|vulkan/", "."),
    "tools": (r"core/io/|polykern/(?!detail/)|tbb/",
              "common formats conformance measure bench bench/everyday bench/jobs commands ."),
    "bindings/node/native": (r"host/|polykern/(?!detail/)", "."),
    "examples/backend": (PLUGIN, "."),
    "examples": (r"polykern/(?!detail/)", "."),
}
LAYERED = re.compile(r"(host|ir|core|backends|bindings|tools|tests|polykern"
                     r"|llvm|llvm-c|tbb|oneapi|vulkan|shaderc|spirv_cross|EGL|glad|magick|unicode)/")
# A unit is a header with its source.
MOST_UNITS = 15
RUNTIME = r"ld-linux|lib(c|m|dl|pthread|gcc_s|stdc\+\+|fmt)\."
MAY_LINK = {
    "lib/libpolykern.so": RUNTIME,
    "lib/libpolykern_io.so": rf"{RUNTIME}|lib(polykern|zip|csv|icuuc)\.",
    "lib/polykern/libpolykern_cpu.so": rf"{RUNTIME}|lib(LLVM|tbb|sleef)",
    "lib/polykern/libpolykern_gl.so": rf"{RUNTIME}|libspirv-cross",
    "lib/polykern/libpolykern_gles2.so": RUNTIME,
    "lib/polykern/libpolykern_vulkan.so": RUNTIME,
    "bindings/node/polykern.node": rf"{RUNTIME}|libpolykern\.",
    "bin/polykern": rf"{RUNTIME}|libpolykern(_io)?\.",
}


def includes_of(file: Path) -> list[str]:
    # A raw string holds code that is written out for others.
    text = re.sub(r'R"(\w*)\(.*?\)\1"', "", file.read_text(), flags=re.DOTALL)
    return re.findall(r'^#include [<"](.+)[>"]', text, re.MULTILINE)


def part_of(file: Path) -> str | None:
    return next((part for part in PARTS if file.is_relative_to(part)), None)


def wrong_includes(file: Path) -> Iterator[str]:
    part = part_of(file) or ""
    uses, order = PARTS.get(part, ("", ""))
    folders = [Path(part, folder) for folder in order.split()]
    if file.parent not in folders:
        yield f"{file} is in a folder that has no place among the layers"
        return
    for header in includes_of(file):
        if part_of(Path(header)) == part:
            allowed = Path(header).parent in folders[:folders.index(file.parent) + 1]
        else:
            allowed = not LAYERED.match(header) or bool(uses and re.match(uses, header))
        if ".." in header or not allowed:
            yield f"{file} may not include {header}"


def wrong_units(files: list[Path]) -> Iterator[str]:
    needs: dict[Path, set[Path]] = {file.with_suffix(""): set() for file in files}
    for file in files:
        unit = file.with_suffix("")
        needs[unit] |= {Path(header).with_suffix("") for header in includes_of(file)} - {unit}
    for folder, count in Counter(unit.parent for unit in needs).items():
        # The public headers have to stay where users include them.
        if count > MOST_UNITS and not folder.is_relative_to("core/include"):
            yield f"{folder} has {count} units"
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError as error:
        yield f"these units include each other: {', '.join(map(str, error.args[1]))}"


def wrong_links(build: Path) -> Iterator[str]:
    for name, allowed in MAY_LINK.items():
        dynamic = subprocess.check_output(["readelf", "--dynamic", build / name], text=True)
        for library in re.findall(r"\(NEEDED\).*\[(.+)\]", dynamic):
            if not re.match(allowed, library):
                yield f"{name} may not link {library}"


if __name__ == "__main__":
    paths = [Path(name) for name in sys.argv[2:]]
    problems = [*wrong_links(Path(sys.argv[1])), *wrong_units(paths),
                *(line for path in paths if path.parts[0] != "tests" for line in wrong_includes(path))]
    sys.exit("\n".join(problems) or None)
