"""What the runtime records for each kind of call, under both samplers."""

import shutil
import subprocess
from collections import Counter
from pathlib import Path

from dumps import Dump, nanoseconds
from support import ROOT, TAUT, TautCase

PROGRAMS = ROOT / "tests/runtime/programs"


def total(pairs):
    return sum(int(resume["value"] or 0) for _, resume in pairs)


class Runtime(TautCase):
    options = []

    def record(self, *command):
        self.taut("record", "--quiet", *self.options, "--", *command)
        return Dump(self.taut("dump").stdout)

    def scene(self, name, *launcher):
        dump = self.record(*launcher, self.compile(PROGRAMS / "scenes.c"), name)
        self.assertEqual(dump.all("lost"), [])
        return dump

    def check_locks(self, dump):
        mutex, condition = dump.named("the_mutex"), dump.named("the_condition")
        entry, = (entry for entry in dump.all("entry") if dump.functions[entry["function"]] == ["contender"])
        (wait, resume), = dump.waits(call="lock", object=mutex)
        self.assertEqual((wait.thread, dump.callers(wait["stack"])[0]), (entry.thread, "contender"))
        (condition_wait, woken), *_ = dump.waits(call="condition", object=condition, mutex=mutex)
        signal, = dump.all("wake", object=condition)
        times = [record.time_ns for record in (wait, condition_wait, resume, signal, woken)]
        self.assertEqual(times, sorted(times))
        self.assertEqual([len(dump.all(kind, object=mutex)) for kind in ("acquire", "release", "busy")], [1, 2, 1])
        self.assertEqual([resume["peer"] for _, resume in dump.waits(call="join")], [entry.thread])
        self.assertIn(entry.thread, [name.thread for name in dump.all("name", text="contending")])

    def test_locks_and_threads(self):
        dump = self.scene("locks")
        self.check_locks(dump)
        self.assertEqual(dump.all("init", object=dump.named("the_barrier"))[0]["count"], "2")
        self.assertEqual(len(dump.waits(call="barrier")), 2)
        self.assertIsNotNone(dump.all("acquire", object=dump.named("the_rwlock"))[0]["shared"])
        self.assertEqual(len(dump.all("release", object=dump.named("c11_mutex"))), 1)
        self.assertEqual(len(dump.all("acquire", object=dump.named("the_semaphore"))), 1)
        (wait, resume), = dump.waits(call="semaphore")
        self.assertEqual(resume["status"], "timeout")
        self.assertTrue(dump.all("init", object=wait["object"])[0].time_ns < nanoseconds(wait["deadline"]) + 10**9)
        self.assertLess(nanoseconds(wait["deadline"]), resume.time_ns + 100_000)
        self.assertEqual(dump.waits(call="futex")[0][1]["status"], "again")
        self.assertIsNotNone(dump.all("wake", object=dump.named("the_word"))[0]["all"])
        self.assertEqual(len(dump.all("exit")), 2)

    def test_a_pid_namespace_keeps_names_and_edges(self):
        launcher = ["unshare", "-Urpfm", "--mount-proc"]
        if subprocess.run([*launcher, "true"], capture_output=True).returncode:
            self.skipTest("namespaces are not allowed here")
        self.check_locks(self.scene("locks", *launcher))

    def test_waits_at_one_site_keep_their_own_callers(self):
        dump = self.scene("callers")
        sleeps = [wait for wait, _ in dump.waits(call="sleep", timeout="300us")]
        self.assertEqual([dump.callers(wait["stack"])[:2] for wait in sleeps],
                         [["nap", "left" if i % 3 else "right"] for i in range(300)])

    def test_runs_of_a_program_share_stacks_but_not_with_its_copy(self):
        shutil.copy(self.compile(PROGRAMS / "scenes.c"), self.folder / "first")
        shutil.copy(self.folder / "first", self.folder / "second")
        dump = self.record("sh", "-c", "./first callers; ./first callers; ./second callers")
        stacks = [wait["stack"] for wait, _ in dump.waits(call="sleep", timeout="300us")]
        self.assertEqual([dump.callers(stack)[1] for stack in stacks],
                         ["left" if i % 3 else "right" for i in range(300)] * 3)
        self.assertEqual(stacks[:300], stacks[300:600])
        self.assertFalse(set(stacks[:600]) & set(stacks[600:]))

    def test_rapid_calls_are_counted_exactly(self):
        dump = self.scene("busy")
        for mutex in dump.named("plain_mutex"), dump.named("the_mutex"):
            taken = len(dump.all("acquire", object=mutex))
            self.assertEqual(len(dump.all("release", object=mutex)), taken)
            self.assertEqual(taken + sum(int(batch["count"]) for batch in dump.all("batch", object=mutex)), 300000)
        deeds = " ".join(record.kind for record in dump.records if record.kind in ("acquire", "wake", "release"))
        self.assertEqual(deeds.count("acquire acquire wake release release"), 300)
        self.assertEqual(total(dump.waits(call="yield")), 20000)
        self.assertEqual(sum(int(busy["count"]) for busy in dump.all("busy")), 50000)
        self.assertLess(len(dump.records), 150000)

    def test_a_table_of_locks_costs_few_records_and_keeps_its_total(self):
        dump = self.scene("stripes")
        counts = Counter(acquire["object"] for acquire in dump.all("acquire"))
        for batch in dump.all("batch"):
            counts[batch["object"]] += int(batch["count"])
        self.assertEqual(counts.total(), 400000)
        self.assertAlmostEqual(counts[dump.named("plain_mutex")], 100000, delta=10000)
        self.assertLess(len(dump.all("batch")), 40000)

    def test_both_versions_of_pthread_kill_keep_their_results(self):
        kill, = self.scene("versions").all("kill")
        self.assertEqual((kill["peer"], kill["signal"]), ("t1", "10"))

    def test_cancellation_and_handlers_interrupt_waits(self):
        dump = self.scene("interruptions")
        self.assertEqual(dump.waits(call="condition")[-1][1]["status"], "interrupted")
        self.assertEqual([resume["status"] for _, resume in dump.waits(call="signal")], ["interrupted", None])
        self.assertEqual([kill["peer"] for kill in dump.all("kill")], ["t2", "t1"])

    def test_pipe_bytes_are_exact(self):
        dump = self.scene("pipes")
        pipe, counter = dump.named("pipe:["), dump.named("eventfd")
        self.assertEqual([resume["value"] for _, resume in dump.waits(call="write", object=pipe)],
                         ["1", "10", "100", "1000"])
        self.assertEqual([resume["value"] for _, resume in dump.waits(call="read", object=pipe)], ["11", "1100", None])
        self.assertEqual(dump.objects[pipe]["capacity"], str(1 << 19))
        self.assertEqual(sorted(close.thread for close in dump.all("close", object=pipe)), ["t1", "t2"])
        self.assertEqual([total(dump.waits(call=call, object=counter)) for call in ("write", "read")], [42, 42])
        self.assertEqual(total(dump.waits(call="poll", object=dump.named("epoll"), timeout="5000ms")), 1)

    def test_a_pipe_is_named_by_its_stream_or_by_the_programs_at_its_ends(self):
        dump = self.record("sh", "-c", "seq 3 | cat")
        for call, name in ("read", "(from seq to cat)"), ("write", "(standard output)"):
            self.assertTrue(dump.waits(call=call, object=dump.named(name)))

    def test_sockets_find_their_peers(self):
        dump = self.scene("sockets")
        moved = lambda call, end: total(dump.waits(call=call, object=end))
        self.assertEqual([sorted((moved("write", a), moved("read", b)) for a, b in (ends, ends[::-1]))
                          for ends in ((peer["a"], peer["b"]) for peer in dump.all("peer"))],
                         [[(0, 0), (size, size)] for size in (10, 20, 30)])
        names = [dump.objects[resume["object"]]["name"] for _, resume in dump.waits(call="accept")]
        self.assertRegex(" / ".join(names), r"^meeting / 127\.0\.0\.1:\d+ to 127\.0\.0\.1:\d+$")

    def test_unlocking_or_closing_a_locked_file_wakes_its_waiters(self):
        dump = self.scene("file_locks")
        file = dump.named("locked")
        self.assertEqual((len(dump.waits(call="futex", object=file)), len(dump.all("wake", object=file))), (3, 4))

    def test_calls_through_syscall_and_signalfd_keep_bytes_and_signals(self):
        dump = self.scene("raw_calls")
        for call in "write", "read":
            self.assertEqual([resume["value"] for _, resume in dump.waits(call=call)], ["1", "10", "100"])
        self.assertEqual([(kill["peer"], kill["signal"]) for kill in dump.all("kill")], [("t1", "10")])
        self.assertEqual([resume["value"] for _, resume in dump.waits(call="signal")], ["10"])

    def test_children_keep_their_arguments_and_edges(self):
        dump = self.scene("children")
        commands = {record.thread: record["command"] for record in sorted(dump.all("exec"), key=lambda r: r.time_ns)}
        for call in "vfork", "child":
            self.assertEqual([commands[resume["peer"]].replace(" -- ", " ") for _, resume in dump.waits(call=call)],
                             ["true 'by vfork'", "true 'by spawn'", "sh -c ': by system'", "sh -c 'echo by popen'"])
        (write, written), = dump.waits(call="write")
        self.assertEqual([written["value"], total(dump.waits(call="read", object=write["object"]))], ["9", 9])
        self.assertEqual(Counter(start["parent"] for start in dump.all("start")), {None: 1, "t1": 4})

    def test_only_shared_memory_has_one_object_in_two_processes(self):
        dump = self.scene("sharing")
        post, = dump.all("wake")
        self.assertEqual([taken.thread for taken in dump.all("acquire", object=post["object"])], ["t1"])
        self.assertEqual(len({taken["object"] for taken in dump.all("acquire")}), 3)

    def test_a_scribbling_program_leaves_a_trace_that_opens(self):
        self.assertEqual(len(self.record(self.compile(PROGRAMS / "scenes.c"), "scribbling").all("end")), 1)

    def test_killing_the_recorder_harms_nothing_and_leaves_nothing(self):
        recorder = subprocess.Popen([TAUT, "record", *self.options, "--", self.compile(PROGRAMS / "scenes.c"), "orphaned"],
                                    cwd=self.folder, stdout=subprocess.PIPE, text=True)
        self.assertEqual(recorder.communicate()[0], "still here\n")
        segments = [line.split() for line in Path("/proc/sysvipc/shm").read_text().splitlines()[1:]]
        # One that is still attached must be private, and marked to go with its last user.
        self.assertLessEqual({row[2] for row in segments if row[4] == str(recorder.pid)}, {"1600"})

    def test_annotations(self):
        for flags in [], ["-fno-pie", "-no-pie", "-std=c99", "-Wall", "-Werror"], ["-x", "c++"]:
            program = self.folder / "annotated"
            subprocess.run(["cc", "-O2", "-g", *flags, f"-I{ROOT / 'include'}", PROGRAMS / "annotated.c", "-o", program],
                           check=True)
            subprocess.run([program], check=True)
            dump = self.record(program)
            seen = [(record.kind, dump.objects[record["label"]].get("name"), record["number"] or record["more"])
                    for record in dump.records if record["label"] or record.kind in ("send", "receive")]
            self.assertEqual(seen, [("enter", "outer", None), ("span_begin", "request", None), ("value", "depth", "2.5"),
                                    ("send", None, None), ("receive", None, None), ("progress", "item", None),
                                    ("span_end", "request", None), ("leave", "outer", None), ("progress", "coz item", "4")])

    def test_a_static_program_gets_a_note(self):
        program = self.compile("int main(void) { return 0; }", "-static")
        for command in [program], ["sh", "-c", program]:
            notes = [note["text"] for note in self.record(*command).all("note") if "are not recorded" in note["text"]]
            self.assertEqual(len(notes), 1, notes)
            self.assertRegex(notes[0], "program (ran without|is linked statically)")

    def test_taut_may_be_installed_under_any_name(self):
        home = self.folder / "my: tools"
        for part in "bin", "lib/taut":
            shutil.copytree(Path(TAUT).parents[1] / part, home / part)
        subprocess.run([home / "bin/taut", "record", "--quiet", *self.options, "--", "sh", "-c", "sleep 0.001; :"],
                       cwd=self.folder, check=True)
        self.assertEqual(len(Dump(self.taut("dump").stdout).waits(call="sleep")), 1)


class RuntimeWithTimer(Runtime):
    options = ["--sampler", "timer"]

    def test_samples_stand_for_the_cpu_clock(self):
        dump = self.record(self.compile(ROOT / "tests/ordinary/basic.c"))
        clock_ns = max(nanoseconds(clock["cpu"]) for clock in dump.all("clock") if clock.thread == "t2")
        self.assertGreater(clock_ns, 150_000_000)
        self.assertTrue(clock_ns * 0.7 < dump.sampled_ns(lambda name: name == "hot") <= clock_ns)
