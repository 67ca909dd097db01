"""The frame that all commands share, and taut dump."""

import os
import pty
import re
import struct
import subprocess

from support import ROOT, TautCase

KEPT = ROOT / "tests/format/kept"
TRACE = """\
object id=o1 kind=mutex name=table
0ms t1 start
1ms t1 name text=worker
1ms t1 acquire object=o1
2ms t1 release object=o1
3ms t1 exit
"""


class Help(TautCase):
    def test_every_listed_command_has_help(self):
        names = re.findall(r"^  (\w+)  ", self.taut("--help").stdout, re.MULTILINE)
        self.assertIn("dump", names)
        for name in names:
            text = self.taut(name, "--help").stdout
            self.assertIn(f"taut {name} ", text)
            self.assertEqual(text, self.taut("help", name).stdout)
            for pattern in (r"^ +(?:-\w, )?--([\w-]+)", r"^  -(\w), "):
                options = re.findall(pattern, text, re.MULTILINE)
                self.assertCountEqual(options, set(options), f"{name} has two options of one name")

    def test_version(self):
        self.assertRegex(self.taut("--version").stdout, r"\Ataut \d+\.\d+\.\d+\n\Z")

    def test_no_command_is_wrong_usage(self):
        self.assertIn("More commands", self.taut(status=2).stderr)

    def test_wrong_words_get_one_line(self):
        for arguments, phrase in [
            (["dmup"], "did you mean dump?"),
            (["help", "dmup"], "did you mean dump?"),
            (["/bin/true"], "taut run -- /bin/true"),
            (["\033[2J\n"], r"\x1b[2J\x0a"),
            (["dump", "--form=1s"], "did you mean --from?"),
            (["dump", "-z"], "no option -z"),
            (["dump", "--from"], "--from needs a value"),
            (["dump", "--help=me"], "--help takes no value"),
            (["dump", "--from", "5"], "such as 1.5s"),
            (["dump", "--from", "2s", "--to", "1s"], "is not after"),
            (["dump", "a", "b"], "did not expect 'b'"),
        ]:
            with self.subTest(arguments):
                self.assert_fails(arguments, 2, phrase)

    def test_colour_needs_a_terminal_and_obeys_no_color(self):
        def error_on_terminal(no_color):
            screen, device = pty.openpty()
            self.addCleanup(os.close, screen)
            self.addCleanup(os.close, device)
            self.taut("dmup", status=2, stderr=device, env={"TERM": "xterm", "NO_COLOR": no_color})
            return os.read(screen, 1)

        self.assertEqual(error_on_terminal(""), b"\033")
        self.assertEqual(error_on_terminal("1"), b"t")


class Dump(TautCase):
    def test_reads_the_default_file_or_standard_input(self):
        self.write("run.taut", TRACE)
        self.assertEqual(self.taut("dump").stdout, TRACE)
        self.assertEqual(self.taut("dump", "-", input=TRACE).stdout, TRACE)

    def test_a_part_keeps_definitions_and_threads(self):
        self.assertEqual(
            self.taut("dump", "-", "--from", "1.5ms", "--to=2ms", input=TRACE).stdout,
            "object id=o1 kind=mutex name=table\n1.5ms window\n0ms t1 start\n1ms t1 name text=worker\n"
            "2ms t1 release object=o1\n")

    def test_a_trace_in_format_1_still_opens(self):
        result = self.taut("dump", "-", input=(KEPT / "format-1.bin").read_bytes(), text=False)
        self.assertEqual((result.stdout, result.stderr), ((KEPT / "format-1.txt").read_bytes(), b""))

    def test_a_cut_trace_opens_and_its_dump_says_so(self):
        self.write("run.taut", (KEPT / "format-1.bin").read_bytes() + b"half a header")
        result = self.taut("dump")
        self.assertRegex(result.stderr, r"\Ataut: warning: run.taut was cut short.*\n\Z")
        self.assertRegex(result.stdout, r'\n1000ms end status=3\nnote text="run.taut was cut short.*\n\Z')

    def test_bad_files_get_one_line(self):
        signature = (KEPT / "format-1.bin").read_bytes()[:8]
        for file, phrase in [
            ("absent.taut", "No such file"),
            (".", "is a folder"),
            (self.write("empty", ""), "is empty"),
            ("/bin/true", "is not a taut trace"),
            (self.write("newer", signature + struct.pack("<I", 99)), "format 99"),
            (self.write("typo", "0ms t1 start\n1ms t1 exti\n"), "typo:2:"),
        ]:
            with self.subTest(file):
                self.assert_fails(["dump", file], 1, phrase)

    def test_a_full_disk_is_an_error(self):
        with open("/dev/full", "w") as full:
            for trace in (TRACE, TRACE * 1000):
                self.assert_fails(["dump", "-"], 1, "No space left", input=trace, stdout=full)


class Layers(TautCase):
    def test_the_build_refuses_an_include_from_above(self):
        def check(layers):
            return subprocess.run(["cmake", f"-DLAYERS={layers}", f"-DSOURCES={self.folder}", "-P",
                                   ROOT / "cmake/check_layers.cmake"], capture_output=True, text=True)

        (self.folder / "model").mkdir()
        self.write("model/a.c", '#include "cli/output.h"\n')
        self.assertEqual(check("cli;model").returncode, 0)
        refusal = check("model;cli")
        self.assertNotEqual(refusal.returncode, 0)
        self.assertIn("includes from cli", refusal.stderr)
