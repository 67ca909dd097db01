"""The program is run as it would be without taut, and bad input gets one clear line."""

import os
import pty
import signal
import subprocess

from recorded import PRELUDE, RecorderCase, has_perf
from support import TAUT, needs_vfork

COUNT_INTERRUPTS = PRELUDE + r"""
static volatile sig_atomic_t count;
static void on_interrupt(int number) { count++; }
int main(void)
{
    signal(SIGINT, on_interrupt);
    puts("ready");
    fflush(stdout);
    while (!count) burn(1);
    burn(200);
    return count;
}
"""


class ProgramKeepsItsWorld(RecorderCase):
    def test_streams_and_status(self):
        result = self.taut("record", "-q", "sh", "-c", "cat; echo problem >&2; exit 3", input="data", status=3)
        self.assertEqual((result.stdout, result.stderr), ("data", "problem\n"))
        self.assertEqual(self.trace().one("end").status, "3")

    def test_summary_goes_to_standard_error(self):
        result = self.taut("record", "-o", "other.taut", "true")
        self.assertEqual(result.stdout, "")
        self.assertIn("taut report other.taut", result.stderr)

    def test_descriptors_limits_signals_and_environment(self):
        def prepare():
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
            os.dup2(1, 9)
            os.close(0)

        sampler_signals = "" if has_perf() else "--exclude=*"
        for command in (["ls", "/proc/self/fd"], ["grep", "open files", "/proc/self/limits"], ["env"],
                        ["grep", "-hE", "^(SigIgn|SigBlk|NSpgid)", "/proc/self/status", *sampler_signals.split()]):
            plain, recorded = (
                subprocess.run(["sh", "-c", 'ulimit -Sn 200; exec "$@"', "sh", *prefix, *command], cwd=self.folder,
                               preexec_fn=prepare, close_fds=False, capture_output=True, text=True)
                for prefix in ([], [TAUT, "record", "-q", "--"]))
            self.assertEqual((recorded.stdout, recorded.returncode), (plain.stdout, plain.returncode))

    def test_closed_standard_error_does_not_spoil_the_trace(self):
        self.assertEqual(self.launched(["sh", "-c", 'exec "$@" 2>&- >&-', "sh"], "record", "true").returncode, 0)
        self.assertEqual(len(self.trace().all("end")), 1)

    def test_a_reader_sees_the_program_close_its_output(self):
        taut = self.start(TAUT, "record", "sh", "-c", "exec >&-; read line")
        self.assertEqual(taut.stdout.read(), "")
        self.assertIsNone(taut.poll())

    def test_death_by_signal(self):
        trace = self.record("sh", "-c", "ulimit -c 0; kill -SEGV $$", status=-signal.SIGSEGV)
        self.assertEqual(trace.one("end").signal, str(int(signal.SIGSEGV)))

    def test_only_the_sigterm_that_taut_sent_is_a_success(self):
        self.taut("record", "--duration", "30s", "--terminate", "sh", "-c", "kill $$", status=-signal.SIGTERM)

    def test_a_delay_that_outlasts_the_program_is_pointed_out(self):
        self.assertIn("before the delay was over", self.taut("record", "--delay", "30s", "true").stderr)

    def test_a_pause_is_pointed_out(self):
        script = "(until grep -q stopped /proc/$$/status; do sleep 0.01; done; sleep 0.1; kill -CONT $$) & kill -STOP $$; wait"
        self.assertIn("stopped and continued", self.taut("record", "sh", "-c", script).stderr)

    def test_a_signal_arrives_once_however_it_is_sent(self):
        program = self.compile(COUNT_INTERRUPTS)
        for send in (os.kill, os.killpg):
            taut = self.start(TAUT, "record", program)
            taut.stdout.readline()
            send(taut.pid, signal.SIGINT)
            self.assertEqual(taut.wait(), 1)

    def test_control_c_at_a_terminal_keeps_the_trace(self):
        pid, terminal = pty.fork()
        if pid == 0:
            os.chdir(self.folder)
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            os.execv(TAUT, [TAUT, "record", "-q", "sh", "-c", "test -t 0 && echo ready && exec sleep 100"])
        self.addCleanup(os.close, terminal)
        self.assertIn(b"ready", os.read(terminal, 100))
        os.write(terminal, b"\x03")
        self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), -signal.SIGINT)
        self.assertEqual(self.trace().one("end").signal, "2")

    def test_an_orphan_runs_on(self):
        self.need_perf()
        taut = self.start(TAUT, "record", "sh", "-c", "exec 3<&0; cat <&3 &")
        self.assertEqual(taut.wait(), 0)
        self.assertEqual(taut.communicate("still here")[0], "still here")
        trace = self.trace()
        self.assertEqual(trace.one("end").detached, "1")
        self.assertIn("--orphans", trace.notes)

    def test_orphans_can_be_waited_for(self):
        program = self.compile(PRELUDE + "int main(void) { if (fork() == 0) burn(200); return 4; }")
        trace = self.record("--orphans", program, status=4)
        self.assertEqual(len(trace.all("exit")), 2)
        self.assertGreater(len(trace.samples_in("burn")), 20)


class Files(RecorderCase):
    def test_an_earlier_trace_becomes_old(self):
        for word in ("first", "second", "third"):
            self.record("true", word)
        self.assertEqual(self.trace("run.taut.old").one("run").command, "true second")
        self.assertEqual(sorted(os.listdir(self.folder)), ["run.taut", "run.taut.old"])

    @needs_vfork
    def test_a_trace_that_is_being_written_is_not_replaced(self):
        self.assertIn("another taut is recording", self.taut("record", "-q", TAUT, "record", "true", status=125).stderr)
        self.assertEqual(self.trace().one("end").status, "125")

    def test_a_trace_that_cannot_be_kept_is_an_error(self):
        self.assert_fails(["record", "rm", "run.taut"], 125, "deleted during the recording")
        self.assert_fails(["run", "-o", "/dev/null", "true"], 2, "cannot be read back")
        os.symlink("nowhere", self.folder / "link")
        self.assert_fails(["record", "-o", "link", "true"], 125, "does not exist")

    def test_a_command_that_cannot_run_costs_no_file(self):
        self.write("run.taut", "new")
        self.write("run.taut.old", "old")
        self.taut("record", "no-such-command", status=127)
        self.assertEqual({path.name: path.read_text() for path in self.folder.iterdir()},
                         {"run.taut": "new", "run.taut.old": "old"})

    def test_a_link_is_followed_and_a_device_is_not_renamed(self):
        self.write("real", "earlier")
        (self.folder / "run.taut").symlink_to("real")
        self.record("true")
        self.assertEqual((self.folder / "real.old").read_text(), "earlier")
        os.mkfifo(self.folder / "pipe")
        reader = self.start("sh", "-c", "cat pipe > copy")
        self.taut("record", "-o", "pipe", "true")
        reader.wait()
        self.assertTrue((self.folder / "pipe").is_fifo())
        self.assertEqual(len(self.trace("copy").all("end")), 1)


class BadInput(RecorderCase):
    @needs_vfork
    def test_commands(self):
        self.write("plain", "echo hello")
        self.write("windows", "#!/bin/sh\r\necho hello\r\n").chmod(0o755)
        self.assert_fails(["record", "-q"], 2, "no command")
        self.assert_fails(["record", "-q", "no-such-command"], 127, "no-such-command", "PATH")
        self.assert_fails(["record", "-q", "plain"], 127, "./plain")
        self.assert_fails(["record", "-q", "./plain"], 126, "chmod +x")
        self.assert_fails(["record", "-q", "./windows"], 127, "Windows line endings")
        self.assertFalse((self.folder / "run.taut").exists())

    def test_an_unwritable_output_stops_before_the_program(self):
        for output in ("missing/run.taut", ".", "/dev/full"):
            self.assert_fails(["record", "-q", "-o", output, "touch", "ran"], 125, output)
        self.assertFalse((self.folder / "ran").exists())

    def test_options(self):
        for words, phrase in ((["--sampler", "magic"], "perf or timer"), (["--rate", "1000000"], "limit"),
                              (["--stack-bytes", "70000"], "limit"), (["--last", "0"], "more than zero"),
                              (["--duration", "5"], "--duration"), (["--pid", "1"], "both"),
                              (["--terminate"], "--duration"), (["--sampler=timer", "--no-runtime"], "runtime")):
            self.assert_fails(["record", *words, "true"], 2, phrase)
