"""What the trace holds: threads, time on a core, whole stacks and names."""

import os
import shutil
import subprocess

from recorded import PRELUDE, RecorderCase, nanoseconds

TWO_THREADS = PRELUDE + r"""
FUNCTION static void inner(void) { burn(100); }
FUNCTION static void *worker(void *unused) { pthread_setname_np(pthread_self(), "helper"); inner(); return unused; }
int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, worker, NULL);
    burn(100);
    return pthread_join(thread, NULL);
}
"""

# Each call of `descend` takes a fifth of the stack that a sample copies.
DEEP = PRELUDE + r"""
FUNCTION static void descend(int depth)
{
    volatile char room[1600];
    room[0] = 0;
    burn(20);
    if (depth) descend(depth - 1);
    room[1] = 0;
}
FUNCTION static void cliff(void) { volatile char room[200000]; room[0] = 0; burn(60); room[1] = 0; }
int main(void) { descend(15); cliff(); }
"""

PLUGINS = PRELUDE + r"""
#include <dlfcn.h>
int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        void *plugin = dlopen(argv[i], RTLD_NOW);
        ((void (*)(void))dlsym(plugin, "run"))();
        dlclose(plugin);
    }
}
"""
PLUGIN = PRELUDE + "FUNCTION static void NAME(void) { burn(100); } FUNCTION void run(void) { NAME(); }"


class WithEitherSampler(RecorderCase):
    def test_threads_names_and_whole_stacks(self):
        trace = self.record(self.compile(TWO_THREADS))
        first, second = trace.all("start")
        self.assertEqual((second.parent, second.pid), (first.thread, first.tid))
        self.assertEqual({record.thread for record in trace.all("exit")}, {first.thread, second.thread})
        self.assertIn((second.thread, "helper"), [(name.thread, name.text) for name in trace.all("name")])

        samples = trace.samples_in("inner")
        self.assertGreater(len(samples), 10)
        for sample in samples:
            self.assertEqual(sample.thread, second.thread)
            self.assertIn("worker", trace.names(sample.stack))
            self.assertFalse(any(entry.cut for entry in trace.entries(sample.stack)))
        self.assertTrue(any(symbol.function == "inner" and symbol.line for symbol in trace.all("symbol")))
        self.assertEqual((trace.records[0].type, trace.records[-1].type), ("run", "end"))
        self.assertTrue(trace.all("machine"))

    def test_cores_are_the_affinity_mask(self):
        one_cpu = [min(os.sched_getaffinity(0))]
        run = self.record("true", preexec_fn=lambda: os.sched_setaffinity(0, one_cpu)).one("run")
        self.assertEqual(run.cpus, "1")
        self.assertLessEqual(int(run.millicores), 1000)

    def test_each_exec_has_its_arguments(self):
        trace = self.record("sh", "-c", "env true 'two words'; exit")
        commands = [record.command for record in trace.all("exec")]
        self.assertIn("true 'two words'", commands)
        self.assertTrue(commands[0].startswith("sh -c "))

    def test_the_vdso_unwinds(self):
        trace = self.record(self.compile(PRELUDE + """
            int main(void) {
                while (cpu_ms() < 200)
                    for (int i = 0; i < 10000; i++) clock_gettime(CLOCK_MONOTONIC, &(struct timespec){ 0 });
            }"""))
        vdso = {module.id for module in trace.all("module") if module.path == "[vdso]"}
        frames = {frame.id for frame in trace.all("frame") if frame.module in vdso}
        inside = [sample for sample in trace.all("sample") if sample.stack and trace.stacks[sample.stack].frame in frames]
        self.assertTrue(inside)
        self.assertTrue(all("main" in trace.names(sample.stack) for sample in inside))

    def test_plugins_at_one_address_keep_their_own_names(self):
        plugins = [self.compile(PLUGIN, "-shared", "-fPIC", f"-DNAME={name}", name=name) for name in ("red", "blue")]
        trace = self.record(self.compile(PLUGINS), *plugins)
        red, blue = ([sample.time_ns for sample in trace.samples_in(name)] for name in ("red", "blue"))
        self.assertGreater(min(len(red), len(blue)), 10)
        self.assertLess(max(red), min(blue))

    def test_a_program_replaced_while_it_runs_keeps_its_names(self):
        for name in ("early", "late"):
            self.compile(PLUGIN + 'int main(int n, char **words) { rename("late", *words); run(); }',
                         f"-DNAME={name}", name=name)
        trace = self.record("sh", "-c", "./early; ./early; exit")
        self.assertGreater(len(trace.samples_in("early")), 10)
        self.assertGreater(len(trace.samples_in("late")), 10)

    def test_a_program_overwritten_in_place_gets_no_wrong_names(self):
        for name in ("early", "late"):
            self.compile(PLUGIN + "int main(void) { run(); }", f"-DNAME={name}", name=name)
        trace = self.record("sh", "-c", "./early; : > early; sleep 0.3; cat late > early")
        self.assertFalse(trace.samples_in("late"))
        self.assertIn("missing", [naming.source or "missing" for naming in trace.all("naming")])

    def test_a_program_in_its_own_namespaces_keeps_its_names(self):
        self.compile(TWO_THREADS)
        unshare = ["unshare", "--map-root-user", "--mount", "--pid", "--fork"]
        (self.folder / "hidden").mkdir()
        if subprocess.run([*unshare, "mount", "-t", "tmpfs", "none", "hidden"], cwd=self.folder,
                          capture_output=True).returncode:
            self.skipTest("this machine refuses namespaces")
        trace = self.record(*unshare, "sh", "-c", "mount -t tmpfs none hidden && cp program hidden && hidden/program")
        self.assertGreater(len(trace.samples_in("inner")), 10)
        (join,) = [wait for wait in trace.all("wait") if wait.call == "join"]
        resume = next(record for record in trace.records[trace.records.index(join):]
                      if record.type == "resume" and record.thread == join.thread)
        self.assertEqual(resume.peer, trace.samples_in("inner")[0].thread)


class WithPerfEvents(RecorderCase):
    def setUp(self):
        super().setUp()
        self.need_perf()

    def test_switches_alternate_and_cover_the_cpu_time(self):
        trace = self.record(self.compile(TWO_THREADS))
        for start in trace.all("start"):
            own = [record for record in trace.records
                   if record.thread == start.thread and record.type in ("on", "off", "exit")]
            self.assertRegex(" ".join(record.type for record in own), r"^(on off )*on exit$")
            running_ns = sum(off.time_ns - on.time_ns for on, off in zip(own[::2], own[1::2]))
            self.assertGreater(running_ns, 95e6)

    def test_rate_sets_the_period(self):
        trace = self.record("--rate", "4000", self.compile(TWO_THREADS))
        self.assertAlmostEqual(nanoseconds(trace.one("run").period), 250e3, delta=2e3)
        self.assertGreater(len(trace.samples_in("inner")), 150)

    def test_deep_stacks_are_completed_and_marked(self):
        self.taut("record", "--quiet", "--stack-bytes", "8192", self.compile(DEEP))
        stacks = self.sampled_stacks()
        deepest = [stack for stack in stacks if stack.count("descend") + stack.count("descend?") > 6]
        self.assertGreater(len(deepest), 20)
        for stack in deepest:
            self.assertIn("main?", stack)
        self.assertEqual(max(stack.count("descend") + stack.count("descend?") for stack in deepest), 16)
        # Nothing overlaps a frame that is larger than the copy.
        self.assertEqual({stack[0] for stack in stacks if "cliff" in stack}, {"..."})

    def test_a_static_program_is_sampled_and_noted(self):
        self.compile(TWO_THREADS, "-static")
        trace = self.record("sh", "-c", "./program an-argument; exit")
        self.assertGreater(len(trace.samples_in("inner")), 10)
        self.assertIn("program is linked statically", trace.notes)
        self.assertNotIn("ran without", trace.notes)
        self.assertIn("./program an-argument", [record.command for record in trace.all("exec")])

    def test_exec_from_a_second_thread_stays_one_thread(self):
        trace = self.record(self.compile(PRELUDE + """
            static void *replace(void *path) { execl(path, path, "again", NULL); return NULL; }
            int main(int argc, char **argv) {
                if (argc > 1) return burn(100), 0;
                pthread_create(&(pthread_t){ 0 }, NULL, replace, argv[0]);
                pause();
            }"""))
        _, second = trace.all("start")
        self.assertEqual({sample.thread for sample in trace.samples_in("burn")}, {second.thread})

    def test_a_program_that_gains_privileges_is_noted(self):
        if os.geteuid() != 0 or os.statvfs(self.folder).f_flag & os.ST_NOSUID:
            self.skipTest("only root can make a program that changes its user")
        program = shutil.copy("/bin/true", self.folder / "other-user")
        os.chown(program, 65534, 65534)
        os.chmod(program, 0o4755)
        self.assertIn("other-user was not recorded", self.record(program).notes)
