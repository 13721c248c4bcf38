"""POLYKERN_PROFILE, with the command as the unchanged program."""
import json
import os
from pathlib import Path

from command import BACKENDS, CommandTest


class Profile(CommandTest):
    def report(self, wanted: str, source: str = "a => 2 * a[this.thread.x]", backend: str = "reference") -> str:
        """The kernel must give the right result. Gives the standard error."""
        process = self.start(*self.kernel(source), "--arg", "[0.5, 1, 3]", "--backend", backend,
                             env={**os.environ, "POLYKERN_PROFILE": wanted})
        self.assertEqual((process.returncode, json.loads(process.stdout)), (0, [1, 2, 6]), process.stderr)
        return process.stderr

    def test_each_backend_writes_a_trace(self) -> None:
        for backend in BACKENDS:
            with self.subTest(backend):
                self.assertEqual(self.report("trace.json", backend=backend), "")
                events = json.loads(Path("trace.json").read_text())["traceEvents"]
                [launch] = [event for event in events if event.get("cat") == "launch"]
                self.assertEqual((launch["name"], launch["args"]["backend"], launch["args"]["bytes"]),
                                 ("kernel.js", backend, 24))
                self.assertGreater(launch["dur"], 0)

    def test_a_table_has_the_name_of_the_function(self) -> None:
        table = self.report("1", "function twice(a) { return 2 * a[this.thread.x]; }")
        self.assertRegex(table, r"100.0% +1 .* 24 B .* host +reference +twice\n")

    def test_a_file_that_cannot_be_written_gives_a_message_and_the_table(self) -> None:
        self.assertRegex(self.report("absent/trace.json"), r"cannot write .*absent/trace.json: No such.*\n.*1 launch ")

    def test_it_can_be_turned_off(self) -> None:
        self.assertEqual([self.report(wanted) for wanted in ["", "0", "off"]], ["", "", ""])
        self.assertEqual(os.listdir(), ["kernel.js"])

    def test_an_error_names_the_file_once(self) -> None:
        process = self.start(*self.kernel("a => b"))
        self.assertRegex(process.stderr, "^polykern: kernel.js: line 1")
