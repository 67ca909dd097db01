"""What the end-to-end tests share. Run one file by hand with: cd tests/e2e && python3 -m unittest test_cli"""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TAUT = str(Path(os.environ.get("TAUT", ROOT / "build/bin/taut")).resolve())
TIMEOUT_SECONDS = 120
needs_vfork = unittest.skipIf("TSAN_OPTIONS" in os.environ, "ThreadSanitizer turns vfork into fork")


class TautCase(unittest.TestCase):
    """Each test works in an empty folder of its own, self.folder."""

    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="taut-test-")
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def write(self, name, content):
        """Makes a file from text or bytes, and returns its path."""
        path = self.folder / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def taut(self, *arguments, status=0, env=None, **options):
        """Runs taut and checks its exit status, unless that is None.

        `env` is added to the environment, and other options go to subprocess.run: text=False gives bytes.
        """
        defaults = dict(cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                        timeout=TIMEOUT_SECONDS)
        if "input" not in options:
            defaults["stdin"] = subprocess.DEVNULL
        result = subprocess.run([TAUT, *map(str, arguments)], env={**os.environ, **(env or {})},
                                **{**defaults, **options})
        if status is not None:
            self.assertEqual(result.returncode, status, f"taut {arguments} said: {result.stderr}")
        return result

    def taut_json(self, command, *arguments, **options):
        """The answer of a command run with --json."""
        return json.loads(self.taut(command, "--json", *arguments, **options).stdout)

    def assert_fails(self, arguments, status, *phrases, **options):
        """Checks that taut ends with this status and one line of error that holds every phrase."""
        message = self.taut(*arguments, status=status, **options).stderr
        self.assertRegex(message, r"\Ataut: [^\n]+\n\Z")
        for phrase in phrases:
            self.assertIn(phrase, message)

    def compile(self, source, *flags, name=None):
        """Builds a program and returns its path. `source` is the Path of a C or C++ file, or C code as text."""
        if isinstance(source, str):
            source = self.write(f"{name or 'program'}.c", source)
        program = self.folder / (name or source.stem)
        compiler = "cc" if source.suffix == ".c" else "c++"
        result = subprocess.run([compiler, "-O2", "-g", "-pthread", f"-I{ROOT / 'include'}", source, "-o", program,
                                 *flags], capture_output=True, text=True, timeout=TIMEOUT_SECONDS)
        self.assertEqual(result.returncode, 0, result.stderr)
        return program
