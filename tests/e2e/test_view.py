"""How taut view starts and ends. The page itself is tested in viewer/tests."""

import os
import signal
import subprocess
import urllib.request

from support import TAUT, TautCase

TRACE = "0ms t1 start\n5ms t1 exit\n"


class View(TautCase):
    def test_over_ssh_it_prints_the_address_and_how_to_forward_it(self):
        command = [TAUT, "view", self.write("run.txt", TRACE), "--no-open"]
        with subprocess.Popen(command, env={**os.environ, "SSH_CONNECTION": "a 1 b 22"}, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE) as server:
            try:
                address = server.stdout.readline().strip()
                with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address) as page:
                    self.assertTrue(page.read().startswith(b"<!doctype html>"))
            finally:
                server.send_signal(signal.SIGINT)
            port = address.split(":")[2].split("/")[0]
            self.assertIn(f"ssh -N -L {port}:127.0.0.1:{port}", server.stderr.read())
        self.assertEqual(server.returncode, 0)

    def test_wrong_paths_and_ports_are_named(self):
        trace = self.write("run.txt", TRACE)
        self.assert_fails(["view", trace, "--port", "70000"], 2, "not a port")
        self.assert_fails(["view", trace, "--view", "missing.js"], 1, "missing.js")
        self.assert_fails(["view", trace, "--source-root", trace], 1, "not a folder")
        self.assert_fails(["view", trace, "--html", "missing/run.html"], 1, "cannot write")

    def test_a_failed_export_leaves_the_older_page(self):
        page = self.write("run.html", "older")
        self.assert_fails(["view", self.write("run.txt", TRACE), "--html", page, "--view", self.folder], 1, "view")
        self.assertEqual(page.read_text(), "older")
