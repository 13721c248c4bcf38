"""The command on a machine in poor shape: without drivers, with damaged plugins, or with a cache that is no use."""
import ctypes
import json
import os
import resource
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from command import BIN, CommandTest

PLUGINS = BIN.parent / "lib" / "polykern"
GPU_BACKENDS = ["vulkan", "gl", "gles2"]


class MachineTest(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        del os.environ["POLYKERN_BACKEND"]
        self.double = [*self.kernel("a => 2 * a[this.thread.x]"), "--arg", "[1, 2, 3]"]

    def doubles(self, variables: dict[str, str], **options: Any) -> str:
        """The kernel must give the right result. Gives the log."""
        process = self.start(*self.double, env={**os.environ, "POLYKERN_LOG": "info", **variables}, **options)
        self.assertEqual((process.returncode, json.loads(process.stdout or "null")), (0, [2, 4, 6]), process.stderr)
        return process.stderr


class Drivers(MachineTest):
    def does_without(self, names: list[str], variables: dict[str, str], taker: str) -> None:
        environment = {**os.environ, **variables}
        process = self.start("info", "--json", env=environment)
        self.assertEqual(process.returncode, 0)
        backends = json.loads(process.stdout)["backends"]
        self.assertEqual({entry["name"] for entry in backends if not entry["usable"] and entry["reason"]}, set(names))
        self.assertIn(f"runs on {taker}", self.doubles(variables))
        self.refuse([*self.double, "--backend", ",".join(names)], f"{names[-1]}: ", env=environment)

    def test_loaders_that_find_no_driver(self) -> None:
        nothing = str(Path("absent.json").resolve())
        self.does_without(GPU_BACKENDS, {"VK_ICD_FILENAMES": nothing, "__EGL_VENDOR_LIBRARY_FILENAMES": nothing}, "cpu")

    def test_no_loaders_and_no_llvm(self) -> None:
        for library in ["libvulkan.so.1", "libvulkan.so", "libEGL.so.1", "libLLVM.so.19.1"]:
            Path(library).touch()
        self.does_without([*GPU_BACKENDS, "cpu"], {"LD_LIBRARY_PATH": os.getcwd()}, "reference")

    def test_plugins_that_are_cut_short_anywhere(self) -> None:
        whole = (PLUGINS / "libpolykern_cpu.so").read_bytes()
        sizes = [0, 10, 64, 4096, len(whole) // 2, len(whole) - 1]
        for size in sizes:
            Path(f"libpolykern_cut{size}.so").write_bytes(whole[:size])
        backends = ",".join([f"cut{size}" for size in sizes] + ["reference"])
        self.assertIn("runs on reference", self.doubles({"POLYKERN_PLUGIN_PATH": ".", "POLYKERN_BACKEND": backends}))


def obey_permissions() -> None:
    """Root gives up its right to write anywhere, with prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE). Others have none."""
    ctypes.CDLL(None).prctl(24, 1, 0, 0, 0)


class Cache(MachineTest):
    def cached(self, backend: str, **options: Any) -> bool:
        variables = {"POLYKERN_CACHE_DIR": "cache", "POLYKERN_BACKEND": backend}
        return "from the disk cache" in self.doubles(variables, **options)

    def entries(self) -> list[Path]:
        return [path for path in Path("cache").rglob("*") if path.is_file()]

    def test_racing_processes_fill_it_and_damaged_entries_are_made_again(self) -> None:
        backends = ["cpu", "vulkan"]
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(self.cached, backends * 4))
        self.assertEqual([self.cached(backend) for backend in backends], [True, True])
        for path in self.entries():
            self.assertEqual((path.suffix, path.stat().st_mode & 0o077), ("", 0))
            content = path.read_bytes()
            path.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
        self.assertEqual([self.cached(backend) for backend in backends * 2], [False, False, True, True])

    def test_one_that_is_read_only_is_read_and_never_written(self) -> None:
        self.cached("cpu")
        before = self.entries()
        for path in Path("cache").rglob("*"):
            path.chmod(0o500)
        self.assertTrue(self.cached("cpu", preexec_fn=obey_permissions))
        self.kernel("a => a[this.thread.x] * 3 - a[this.thread.x]")
        self.assertFalse(self.cached("cpu", preexec_fn=obey_permissions))
        self.assertEqual(self.entries(), before)

    def test_one_that_has_no_room_stays_empty(self) -> None:
        self.cached("cpu", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
        self.assertEqual(self.entries(), [])
