"""Runs the tutorial's commands as they stand."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from support import ROOT, TAUT, TIMEOUT_SECONDS, TautCase


class Tutorial(TautCase):
    def test_its_commands_work_and_say_what_it_says(self):
        shutil.copy(ROOT / "examples/shop.c", self.folder)
        blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
        expected = [r"Fix first[^\n]*\n1 +reprice", r"Speed-up", r"cart_mutex +mutex +4,000", r"live gain", r"in all"]
        self.assertEqual(len(blocks), len(expected))
        for block, pattern in zip(blocks, expected):
            result = subprocess.run(["sh", "-ec", block], cwd=self.folder, text=True, timeout=TIMEOUT_SECONDS,
                                    env={**os.environ, "PATH": f"{Path(TAUT).parent}:{os.environ['PATH']}"},
                                    stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
            self.assertEqual(result.returncode, 0, result.stdout)
            self.assertRegex(result.stdout, pattern)
        self.assertGreater((self.folder / "shop.html").stat().st_size, 10000)
