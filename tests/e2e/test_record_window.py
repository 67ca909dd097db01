"""Programs that never end: --duration, --delay, --last and --pid."""

import signal

from recorded import PRELUDE, UNTIL_END_OF_INPUT, RecorderCase
from support import TAUT

TWO_PHASES = PRELUDE + r"""
static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;
static void *patient(void *unused) { pthread_mutex_lock(&held); return unused; }
FUNCTION static void early(void) { burn(50); }
FUNCTION static void late(void) { burn(400); }
int main(void)
{
    pthread_t thread;
    pthread_mutex_lock(&held);
    pthread_create(&thread, NULL, patient, NULL);
    pthread_setname_np(thread, "patient");
    early();
    late();
    pthread_mutex_unlock(&held);
    return pthread_join(thread, NULL);
}
"""


class Windows(RecorderCase):
    def test_duration_ends_the_trace_and_not_the_program(self):
        taut, _ = self.start_recording("--duration", "150ms")
        next(line for line in taut.stderr if "runs on" in line)
        end = self.trace().one("end")
        self.assertEqual((end.time_ns, end.detached), (150e6, "1"))
        self.assertEqual((taut.communicate()[0], taut.returncode), ("finished\n", 7))

    def test_terminate_ends_the_program_too(self):
        trace = self.record("--delay", "50ms", "--duration", "100ms", "--terminate", "sleep", "1000")
        self.assertEqual((trace.one("window").time_ns, trace.one("end").time_ns), (50e6, 150e6))

    def test_last_keeps_the_end_with_what_was_under_way(self):
        trace = self.record("--last", "200ms", self.compile(TWO_PHASES))
        from_ns = trace.one("window").time_ns
        self.assertEqual(trace.one("end").time_ns - from_ns, 200e6)
        self.assertEqual(min(record.time_ns for record in trace.records if record.time_ns is not None), from_ns)
        self.assertEqual(len(trace.all("start")), 2)
        self.assertFalse(trace.samples_in("early"))
        self.assertTrue(trace.samples_in("late"))

        patient = next(name.thread for name in trace.all("name") if name.text == "patient")
        wait = next(wait for wait in trace.all("wait") if wait.thread == patient)
        self.assertEqual((wait.call, wait.time_ns), ("lock", from_ns))
        self.assertIn("patient", trace.names(wait.stack))


class Attaching(RecorderCase):
    def setUp(self):
        super().setUp()
        self.need_perf()

    def start_program(self):
        program = self.start(self.compile(UNTIL_END_OF_INPUT))
        program.stdout.readline()
        return program

    def test_control_c_leaves_the_program_running(self):
        program = self.start_program()
        taut = self.start(TAUT, "record", "--pid", str(program.pid))
        self.wait_until(lambda: " sample " in self.taut("dump", status=None).stdout)
        taut.send_signal(signal.SIGINT)
        self.assertEqual(taut.wait(), 0)
        self.assertEqual((program.communicate()[0], program.returncode), ("finished\n", 7))

        trace = self.trace()
        self.assertEqual(trace.one("end").detached, "1")
        self.assertEqual(sorted(name.text for name in trace.all("name")), ["patient", "program"])
        self.assertTrue(trace.samples_in("main"))
        self.assertIn("attached", trace.notes)

    def test_the_recording_ends_with_the_program(self):
        program = self.start_program()
        taut = self.start(TAUT, "record", "--pid", str(program.pid))
        self.wait_until(lambda: " start " in self.taut("dump", status=None).stdout)
        program.communicate()
        self.assertEqual(taut.wait(), 0)
        self.assertEqual(len(self.trace().all("exit")), 2)

    def test_a_process_that_does_not_exist(self):
        self.assert_fails(["record", "-q", "--pid", "2147483647"], 125, "2147483647", "No such process")
        self.assertFalse((self.folder / "run.taut").exists())
