#!/usr/bin/env python3
"""Checks that no include and no link goes against the layers of docs/architecture.md: layers.py BUILD FILE..."""
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

INCLUDE = re.compile(r'^#include [<"](.+)[>"]', re.MULTILINE)
# The headers of the project, and of the libraries that belong to one layer.
LAYERED = re.compile(r"(ir|core|backends|tools|tests|polykern"
                     r"|llvm|llvm-c|tbb|oneapi|vulkan|shaderc|spirv_cross|EGL|glad|magick|unicode)/")
PLUGIN = r"ir/(?!js/)|backends/common/|polykern/plugin\.h"
# What a folder may include of those. The first that fits a file counts.
MAY_INCLUDE = {
    "ir/js/": r"ir/",
    "ir/": r"ir/(?!js/)",
    "core/include/": r"polykern/",
    "core/io/": r"core/io/|ir/host/float_mode|polykern/|magick/|unicode/",
    "core/": r"ir/|core/(?!io/)|polykern/(?!io\.hpp)",
    "backends/common/egl/": rf"{PLUGIN}|EGL/|glad/",
    "backends/common/glsl/": rf"{PLUGIN}|shaderc/|spirv_cross/",
    "backends/common/": PLUGIN,
    "backends/cpu/": rf"{PLUGIN}|backends/cpu/|llvm|tbb/|oneapi/",
    "backends/gl/": rf"{PLUGIN}|backends/gl/|glad/",
    "backends/gles2/": rf"{PLUGIN}|backends/gles2/|glad/",
    "backends/vulkan/": rf"{PLUGIN}|backends/vulkan/|vulkan/",
    "tools/bench/peer": r"tbb/",
    "tools/": r"tools/|core/io/|polykern/(?!detail/)",
    "examples/backend/": PLUGIN,
    "examples/": r"polykern/(?!detail/)",
    "tests/": r"",
}
RUNTIME = r"ld-linux|lib(c|m|dl|pthread|gcc_s|stdc\+\+|fmt)\."
MAY_LINK = {
    "lib/libpolykern.so": RUNTIME,
    "lib/libpolykern_io.so": rf"{RUNTIME}|lib(polykern|zip|csv|icuuc)\.",
    "lib/polykern/libpolykern_cpu.so": rf"{RUNTIME}|lib(LLVM|tbb|sleef)",
    "lib/polykern/libpolykern_gl.so": rf"{RUNTIME}|libspirv-cross",
    "lib/polykern/libpolykern_gles2.so": RUNTIME,
    "lib/polykern/libpolykern_vulkan.so": RUNTIME,
    "bin/polykern": rf"{RUNTIME}|libpolykern(_io)?\.",
}


def wrong_includes(name: str) -> Iterator[str]:
    allowed = next(pattern for folder, pattern in MAY_INCLUDE.items() if name.startswith(folder))
    # A raw string holds code that is written out for others.
    text = re.sub(r'R"(\w*)\(.*?\)\1"', "", Path(name).read_text(), flags=re.DOTALL)
    for header in INCLUDE.findall(text):
        if ".." in header or (LAYERED.match(header) and not re.match(allowed, header)):
            yield f"{name} may not include {header}"


def wrong_links(build: Path) -> Iterator[str]:
    for name, allowed in MAY_LINK.items():
        dynamic = subprocess.check_output(["readelf", "--dynamic", build / name], text=True)
        for library in re.findall(r"\(NEEDED\).*\[(.+)\]", dynamic):
            if not re.match(allowed, library):
                yield f"{name} may not link {library}"


if __name__ == "__main__":
    problems = [*wrong_links(Path(sys.argv[1])), *(line for name in sys.argv[2:] for line in wrong_includes(name))]
    sys.exit("\n".join(problems) or None)
