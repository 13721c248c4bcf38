"""Builds and runs the manual's code, and follows its links.

A `cpp` block is a whole program, or else a piece: the pieces of a page run in turn, in one function. What they print
must be the page's `text` blocks. In a `console` block, each `$` line is run, and must print the lines below it.
"""
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
BUILD = Path(os.environ["POLYKERN_BUILD"])
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*.md"), *ROOT.glob("tests/*/*.md")])
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def blocks(page: Path, language: str) -> list[str]:
    return [text for kind, text in FENCED.findall(page.read_text()) if kind == language]


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.+)", FENCED.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Manual(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "examples").symlink_to(ROOT / "examples")

    def output_of(self, *command: str) -> str:
        path = f"{BUILD / 'bin'}:{os.environ['PATH']}"
        result = subprocess.run(command, cwd=self.folder, env=os.environ | {"PATH": path, "POLYKERN_BACKEND": "cpu"},
                                text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual(result.returncode, 0, result.stdout)
        return result.stdout

    def build(self, source: str) -> None:
        (self.folder / "program.cpp").write_text(source)
        self.output_of(os.environ["CXX"], "-std=c++20", "program.cpp", f"-I{ROOT}/core/include", f"-L{BUILD}/lib",
                       "-lpolykern_io", "-lpolykern", f"-Wl,-rpath,{BUILD}/lib")

    def test_each_whole_program_prints_what_its_page_says(self) -> None:
        programs = [(page, text) for page in PAGES for text in blocks(page, "cpp") if "int main(" in text]
        self.assertTrue(programs)
        for page, text in programs:
            with self.subTest(page.name):
                self.build(text)
                self.assertEqual(self.output_of("./a.out"), "".join(blocks(page, "text")))

    def test_the_pieces_of_each_page_print_what_it_says(self) -> None:
        pieces = {page: "".join(text for text in blocks(page, "cpp") if "int main(" not in text) for page in PAGES}
        pieces = {page: text for page, text in pieces.items() if text}
        self.assertTrue(pieces)
        calls = "".join(f'if (words[1] == std::string("{page.name}")) {{\n{text}}}\n' for page, text in pieces.items())
        self.build(f'#include "{HERE}/given.inc"\nint main(int, char** words) {{\n{calls}}}\n')
        for page in pieces:
            with self.subTest(page.name):
                self.assertEqual(self.output_of("./a.out", page.name), "".join(blocks(page, "text")))

    def test_each_command_prints_what_follows_it(self) -> None:
        steps = [step for page in PAGES for text in blocks(page, "console")
                 for step in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", text, re.MULTILINE)]
        self.assertTrue(steps)
        for command, expected in steps:
            with self.subTest(command):
                self.assertEqual(self.output_of("bash", "-c", command), expected)

    def test_the_kernel_that_introduces_the_language_runs(self) -> None:
        (self.folder / "kernel.js").write_text(blocks(ROOT / "docs/language.md", "js")[0])
        printed = self.output_of("polykern", "run", "kernel.js", "--arg", "[[3, 6, 9]]", "--arg", "1")
        self.assertEqual(printed, "[[3,6,5]]\n")

    def test_each_link_leads_somewhere(self) -> None:
        for page in PAGES:
            prose = re.sub(r"`[^`]*`", "", FENCED.sub("", page.read_text()))
            for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
                with self.subTest(page=page.name, link=file, anchor=anchor):
                    target = page.parent / file if file else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))
