"""What the tests of the command share. POLYKERN_BIN names the directory of the built programs."""
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

BIN = Path(os.environ["POLYKERN_BIN"]).resolve()
BACKENDS = ["reference", "cpu", "vulkan", "gl", "gles2"]


class CommandTest(unittest.TestCase):
    """Each test runs in an empty directory of its own, on the interpreter unless it asks for another backend."""

    def setUp(self) -> None:
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(directory.name)
        os.environ["POLYKERN_BACKEND"] = "reference"

    def start(self, *arguments: str, **options: Any) -> "subprocess.CompletedProcess[str]":
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return subprocess.run([BIN / "polykern", *arguments], text=True, errors="replace", timeout=300, **options)

    def succeed(self, *arguments: str) -> str:
        process = self.start(*arguments)
        self.assertEqual((process.returncode, process.stderr), (0, ""))
        return process.stdout

    def refuse(self, arguments: list[str], mention: str, status: int = 1, **options: Any) -> None:
        """The command must fail with a message, print no result, and change no file."""
        def files() -> dict[Path, bytes]:
            return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

        before = files()
        process = self.start(*arguments, **options)
        self.assertEqual((process.returncode, process.stdout or ""), (status, ""), process.stderr)
        self.assertIn(mention, process.stderr)
        self.assertEqual(files(), before)

    def kernel(self, source: str) -> list[str]:
        """Gives the start of a command line that runs this source."""
        Path("kernel.js").write_text(source, encoding="utf-8")
        return ["run", "kernel.js"]

    def compute(self, source: str, *options: str) -> Any:
        return json.loads(self.succeed(*self.kernel(source), *options))
