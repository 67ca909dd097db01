"""Whatever goes wrong, the program is unharmed and what was recorded can be read."""

import os
import resource
import secrets
import signal
from pathlib import Path

from recorded import PRELUDE, RecorderCase

# Prints the recorder's own memory, in KB, after a few rounds of activity and after many.
CHURN = PRELUDE + r"""
#include <sys/wait.h>
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static void *work(void *unused)
{
    for (int i = 0; i < 50; i++) {
        pthread_mutex_lock(&lock);
        pthread_cond_signal(&changed);
        pthread_mutex_unlock(&lock);
    }
    return unused;
}
static void churn(int rounds)
{
    for (int round = 0; round < rounds; round++) {
        for (int i = 0; i < 300; i++) {
            pthread_t thread;
            pthread_create(&thread, NULL, work, NULL);
            pthread_join(thread, NULL);
            if (i % 10 == 0 && fork() == 0) _exit(0);
            if (i % 10 == 0) wait(NULL);
        }
        usleep(100000);
    }
    char command[100];
    sprintf(command, "awk '/RssAnon/ { print $2 }' /proc/%d/status", getppid());
    if (system(command)) exit(1);
}
int main(void) { churn(12); churn(24); }
"""


class Faults(RecorderCase):
    def test_a_killed_program_leaves_a_whole_trace(self):
        taut, pid = self.start_recording()
        os.kill(pid, signal.SIGKILL)
        self.assertEqual(taut.wait(), -signal.SIGKILL)
        trace = self.trace()
        self.assertEqual(trace.one("end").signal, "9")
        self.assertEqual(len(trace.all("exit")), 2)
        self.assertGreater(len(trace.samples_in("burn")), 10)

    def test_a_killed_recorder_leaves_the_program_and_a_trace(self):
        taut, _ = self.start_recording()
        self.wait_until(lambda: " sample " in self.taut("dump", status=None).stdout)
        taut.kill()
        taut.wait()
        self.assertEqual(taut.communicate()[0], "finished\n")
        trace = self.trace()
        self.assertTrue(trace.all("sample"))
        self.assertFalse(trace.all("end"))

    def test_a_stopped_recorder_loses_records_and_says_so(self):
        self.need_perf()
        program = self.compile(PRELUDE + """
            int main(void) { kill(getppid(), SIGSTOP); burn(200); kill(getppid(), SIGCONT); burn(200); }""")
        result = self.taut("record", "--stack-bytes", "65000", program)
        self.assertIn("records were lost", result.stderr)
        self.assertTrue(self.trace().all("lost"))

    def test_a_full_disk_stops_the_recording_and_not_the_program(self):
        taut, _ = self.start_recording("-q")
        resource.prlimit(taut.pid, resource.RLIMIT_FSIZE, (1, 1))
        self.assertRegex(taut.stderr.readline(), "^taut: .*run.taut.*File too large")
        self.assertIn("the program runs on", taut.stderr.readline())
        self.assertEqual((taut.communicate()[0], taut.returncode), ("finished\n", 125))
        self.assertEqual(self.trace().records[0].type, "run")

    def test_memory_does_not_grow_with_the_run(self):
        # A sanitizer holds on to freed memory.
        result = self.taut("record", "-q", self.compile(CHURN),
                           env={"ASAN_OPTIONS": "quarantine_size_mb=0:thread_local_quarantine_size_kb=0"})
        early_kb, late_kb = map(int, result.stdout.split())
        self.assertLess(late_kb, 1.25 * early_kb + 2048)

    def test_nothing_is_left_behind(self):
        scratch = self.folder / "scratch"
        scratch.mkdir()
        for ending in ("finished", "killed"):
            taut, pid = self.start_recording(env={**os.environ, "TMPDIR": str(scratch)})
            shared = [line.split(maxsplit=5)[5] for line in Path(f"/proc/{pid}/maps").read_text().splitlines()
                      if line.split()[1].endswith("s")]
            self.assertTrue(shared)
            if ending == "killed":
                taut.kill()
            taut.communicate()
            self.assertFalse([path for path in shared if os.path.exists(path)])
            self.wait_until(lambda: not live_processes_in_group(taut.pid))
        self.assertEqual(sorted(path.name for path in self.folder.rglob("*")),
                         ["program", "program.c", "run.taut", "run.taut.old", "scratch"])

    def test_the_trace_is_private_and_holds_no_data_of_the_program(self):
        secret = secrets.token_hex(16)
        program = self.compile(PRELUDE + """
            int main(void) { char copy[64]; sprintf(copy, "%s", getenv("SECRET")); burn(100); puts(copy); }""")
        result = self.taut("record", program, env={"SECRET": secret}, umask=0)
        self.assertEqual(result.stdout.strip(), secret)
        self.assertEqual((self.folder / "run.taut").stat().st_mode & 0o777, 0o600)
        self.assertTrue(self.trace().samples_in("burn"))
        text = self.taut("dump").stdout
        for form in (secret[:8], secret[:8].encode()[::-1].hex(), "SECRET"):
            self.assertNotIn(form, text)


def live_processes_in_group(group):
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _, process_group = path.read_text().rsplit(")", 1)[1].split()[:3]
        except OSError:
            continue
        if int(process_group) == group and state != "Z":
            found.append(path)
    return found
