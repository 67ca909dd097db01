"""Java on a real JVM and in text traces, and the perf-PID.map files of other runtimes."""

import os
import random
import shutil
import subprocess
import zipfile
from pathlib import Path

from support import TAUT, TIMEOUT_SECONDS, TautCase

SHOP = Path(__file__).parent / "java/Shop.java"
HAS_AGENT = (Path(TAUT).parents[1] / "lib/taut/libtaut-jvm.so").exists()

# The worker stops for a collection and for a safepoint. The compiler is busy and ends last; the collector is hidden.
PAUSES = """
run millicores=4000
0ms t1 start pid=7 tid=7
0ms t1 java_thread name=main
0ms t2 start pid=7 tid=8 parent=t1
0ms t2 entry function=libjvm.so!thread_native_entry
0ms t2 name "C2 CompilerThre"
0ms t2 on
1ms t2 sample libjvm.so!Compile weight=30ms
30ms t2 off
99ms t2 on
0ms t3 start pid=7 tid=9 parent=t1
0ms t3 entry function=libjvm.so!thread_native_entry
0ms t3 name "VM Thread"
1ms t1 sample [Java]!App.main weight=50ms
50ms t1 wait jvm stack=[JDK]![safepoint]
50ms t3 collection length=40ms
60ms t3 sample libjvm.so!collect weight=40ms
90ms t1 resume
90ms t1 wait jvm stack=[JDK]![safepoint]
100ms t1 resume
100ms t1 exit
100ms t2 exit
100ms t3 exit
"""
# The first thread only waits for the main one, which waits for nobody.
LAUNCHED = """
run millicores=4000
0ms t1 start pid=7 tid=7
0ms t2 start pid=7 tid=8 parent=t1
0ms t2 java_thread name=main
0ms t3 start pid=7 tid=9 parent=t2
0ms t3 java_thread name=brief
0ms t1 wait join stack=MODULE!start
1ms t2 sample [Java]!App.main weight=100ms
1ms t3 exit
100ms t2 exit
100ms t1 resume peer=t2
100ms t1 exit
"""
# The second thread spins for 2 ms, blocks, and takes 1 ms to resume. The first takes 3 ms to wake it.
CONTENDED = """
run millicores=4000
object id=o1 kind=mutex name=Table
0ms t1 start pid=7 tid=7
0ms t1 java_thread name=holder
0ms t2 start pid=7 tid=8
0ms t2 java_thread name=waiter
0ms t1 on
0ms t2 on
0ms t1 acquire o1
1ms t1 sample [Java]!App.hold weight=40ms
1ms t2 sample [Java]!App.think weight=10ms
10ms t2 wait lock object=o1
12ms t2 off
40ms t1 release o1
40ms t1 wait jvm
40ms t2 on
41ms t2 resume
43ms t1 resume
44ms t1 sample [Java]!App.tidy weight=27ms
45ms t2 sample [Java]!App.use weight=9ms
50ms t2 release o1
50ms t2 exit
70ms t1 exit
"""
LAUNCHER = """
#include <stdio.h>
int JLI_Launch(int count, char **arguments) { return printf("%d\\n", count) < 0; }
"""
OLD_JAVA = """
int JLI_Launch(int, char **, int, void *, int, void *, char *, char *, char *, char *, char, char, char, int);
int main(int count, char **words) { return JLI_Launch(count, words, 0, 0, 0, 0, words[1], "", "", "", 0, 0, 0, 0); }
"""
GENERATOR = """
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
int main(int count, char **names) {
    static const unsigned char loop[] = { 0xff, 0xcf, 0x75, 0xfc, 0xc3 }; /* dec %edi; jnz; ret */
    char *code = mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), path[32];
    sprintf(path, "/tmp/perf-%d.map", getpid());
    puts(path);
    FILE *map = fopen(path, "w");
    fprintf(map, "not a line\\n%p 1000 replaced\\n", code);
    for (int i = 1; i < count; i++)
        fprintf(map, "%lx 10 %s\\n", (long)memcpy(code + 16 * i, loop, sizeof loop), names[i]);
    fclose(map);
    for (int i = 1; i < count; i++)
        ((void (*)(int))(code + 16 * i))(150000000);
}
"""


def random_statement(chance, depth):
    """Nested sections, with every way of leaving one. `entries` counts those that took their monitor."""
    inner = lambda: " ".join(random_statement(chance, depth - 1) for _ in range(chance.randint(1, 2)))  # noqa: E731
    test = f"next() % {chance.randint(2, 4)} == 0"
    if not depth:
        return chance.choice([f"if ({test}) return n;", f"if ({test}) throw new Error();", "n += next();",
                              f"if ({test}) break all;", f"if ({test}) n += locked();"])
    return chance.choice([
        lambda: f"entries += Thread.holdsLock(key) ? 0 : 1; synchronized (key) {{ {inner()} }}",
        lambda: f"synchronized (Mixed.class) {{ {inner()} }}",
        lambda: f"try {{ {inner()} }} catch (Error e{depth}) {{ n++; }} finally {{ n *= 3; }}",
        lambda: f"for (long i{depth} = 0; i{depth} < 2; i{depth}++) {{ {inner()} }}",
        lambda: f"switch (next() % 3) {{ case 0: {inner()} case {chance.choice([1, 900])}: n--; default: {inner()} }}",
    ])()


def random_class(seed, method_count=30):
    chance = random.Random(seed)
    methods = [f"static {chance.choice(['', 'synchronized'])} long m{i}(long n) "
               f"{{ all: {{ {random_statement(chance, 4)} }} return n; }}" for i in range(method_count)]
    calls = [f"try {{ System.out.println(m{i}(k)); }} catch (Error e) {{ System.out.println(e.getStackTrace()[0]); }}"
             for i in range(method_count)]
    return "\n".join([
        "class Mixed { static class Key { synchronized int fail() { throw new Error(); } }",
        "static final Key key = new Key(); static int entries, state = 1;",
        "static int next() { return (state = state * 1103515245 + 12345) >>> 16; }",
        "static int locked() { entries += Thread.holdsLock(key) ? 0 : 1; return key.fail(); }", *methods,
        "public static void main(String[] words) { for (int k = 0; k < 5; k++) {", *calls,
        "} System.out.println(entries); } }"])


class Java(TautCase):
    def run_command(self, *command, **options):
        return subprocess.run(list(map(str, command)), cwd=self.folder, capture_output=True, text=True,
                              timeout=TIMEOUT_SECONDS, **options)

    def check_shop(self):
        report = self.taut_json("report")
        names = {thread["name"] for thread in report["threads"]}
        self.assertLessEqual({"main", "a thread with a long name \U0001f6d2", "taker"}, names)
        self.assertFalse(names & {"VM Thread", "Finalizer", "Common-Cleaner", "Service Thread", "Signal Dispatcher"})
        self.assertIsNone(report.get("own_cost"))
        self.assertIn("Shop.compute", [function["name"] for function in report["functions"]])
        locks = {lock["id"]: lock for lock in self.taut_json("locks")["locks"] if lock["contended"]}
        for name, holder in (("Shop$Cart", "Shop.awaitState"), ("java.lang.StringBuffer@Shop$1.lambda$toString$0", None),
                             ("java.util.concurrent.locks.ReentrantLock@Shop.holdLock", "Shop.awaitState")):
            self.assertIn(name, locks)
            if holder:
                self.assertIn(holder, [row["function"] for row in locks[name]["holders"]])
        woken = self.taut_json("sql", "run.taut", "select distinct t.name from waits w join threads t on t.id = w.thread "
                               "join threads k on k.id = w.waker where k.name = 'main' and w.call != 'jvm'")["rows"]
        self.assertLessEqual({"locker", "appender", "taker", "latched", "tokens", "future", "notified"},
                             {row[0] for row in woken})
        dump = self.taut("dump").stdout
        line = SHOP.read_text().splitlines().index("\t\t\tx = mix(x + i);") + 1
        self.assertRegex(dump, rf"function=Shop.compute file=Shop.java line={line}\b")
        self.assertRegex(dump, r" collection length=")
        hooked = "select count(*) from stacks where name like '%TautHooks%' and id in (select stack from samples union select stack from waits)"
        self.assertEqual(self.taut_json("sql", "run.taut", hooked)["rows"], [[0]])

    def test_a_jvm_behaves_as_without_taut_and_is_seen_in_its_own_terms(self):
        if not HAS_AGENT or not shutil.which("javac"):
            self.skipTest("no JDK")
        self.assertEqual(self.run_command("javac", "-J-XX:TieredStopAtLevel=1", "-g", "-d", ".", SHOP).stderr, "")
        with zipfile.ZipFile(self.folder / "other.jar", "w") as jar:
            jar.writestr("META-INF/MANIFEST.MF", "Premain-Class: Shop\n")
        env = {"JAVA_TOOL_OPTIONS": "-Dmine=kept -javaagent:other.jar"}
        command = ["java", "-Xcheck:jni", "-XX:+BytecodeVerificationLocal", "Shop"]
        command.insert(1, "-XX:+UnlockDiagnosticVMOptions")
        plain = self.run_command(*command, env=os.environ | env)
        self.assertIn("another agent", plain.stdout)
        for sampler in [], ["--sampler", "timer"]:
            with self.subTest(sampler=sampler):
                recorded = self.taut("record", "--quiet", *sampler, "--", *command, env=env, status=3)
                self.assertEqual((recorded.stdout, recorded.stderr), (plain.stdout, plain.stderr))
                self.check_shop()

    def test_rewritten_methods_compute_the_same_and_report_each_section(self):
        if not HAS_AGENT or not shutil.which("javac"):
            self.skipTest("no JDK")
        self.write("Mixed.java", random_class(seed=1))
        self.assertEqual(self.run_command("javac", "-J-XX:TieredStopAtLevel=1", "Mixed.java").stderr, "")
        plain = self.run_command("java", "Mixed").stdout
        self.assertEqual(self.taut("record", "--quiet", "--", "java", "Mixed").stdout, plain)
        entries = int(plain.split()[-1])
        self.assertGreater(entries, 50)
        self.assertEqual({lock["id"]: lock["acquisitions"] for lock in self.taut_json("locks")["locks"]}["Mixed$Key"], entries)
        self.assertNotIn("native frames", " ".join(self.taut_json("report")["warnings"]))

    def test_no_lock_counts_as_held_while_it_is_lent_or_after_its_release(self):
        if not HAS_AGENT or not shutil.which("javac"):
            self.skipTest("no JDK")
        self.assertEqual(self.run_command("javac", "-J-XX:TieredStopAtLevel=1", "-d", ".", SHOP.with_name("Corners.java")).stderr, "")
        self.assertEqual(self.taut("record", "--quiet", "--", "java", "Corners").stdout, "true true 1\n")
        locks = {lock["id"].partition("@")[2]: lock for lock in self.taut_json("locks")["locks"]}
        for name in "Corners.untilDate", "Corners.asWriter", "Corners.begin":
            self.assertLess(locks[name]["hold_max_ns"], locks["Corners$Segment.hold"]["hold_ns"], name)
        permits = "select kind, count(*) from events where name like '%Semaphore@Corners%' group by 1"
        self.assertEqual(self.taut_json("sql", "run.taut", permits)["rows"], [["acquire", 12], ["wake", 12]])

    def test_a_jvm_that_the_agent_missed_gets_a_warning(self):
        self.write("run.taut", "0ms t1 start\n1ms t1 sample libjvm.so!call weight=9ms\n9ms t1 exit\n")
        self.assertIn("without taut's agent", " ".join(self.taut_json("report")["warnings"]))

    def test_a_jvm_that_cannot_take_the_agent_gets_no_options_and_a_note(self):
        library = self.compile(LAUNCHER, "-shared", "-fPIC", name="libjli.so")
        program = self.compile(OLD_JAVA, library, name="java")
        cases = {"before 17": ["1.8.0_402"], "archive of classes": ["21.0.1", "-XX:ArchiveClassesAtExit=a.jsa"]}
        for phrase, words in cases.items():
            self.assertEqual(self.taut("record", "--quiet", "--", program, *words).stdout, f"{len(words) + 1}\n")
            self.assertIn(phrase, " ".join(self.taut_json("report")["warnings"]))

    def test_pauses_are_targets_and_housekeeping_pins_nothing(self):
        self.write("run.taut", PAUSES)
        for target, gain in ("[GC]", 0.2), ("[safepoint]", 0.05), ("App.main", 0.25):
            self.assertAlmostEqual(self.taut_json("whatif", "--faster", f"{target}=50%")["gain"], gain, delta=0.002)
        report = self.taut_json("report")
        self.assertEqual([thread["name"] for thread in report["threads"]], ["main", "C2 CompilerThre"])
        self.assertEqual({row["target"] for row in report["opportunities"]}, {"App.main", "[GC]", "[safepoint]"})
        self.assertEqual({step["tid"] for step in self.taut_json("path")["steps"]}, {7})

    def test_contention_is_paid_for_only_where_the_replay_has_some(self):
        self.write("run.taut", CONTENDED)
        for targets, time_ms in (["App.think=50%"], 70), (["App.hold=90%"], 31), (["App.hold=90%", "App.tidy=100%"], 19):
            answer = self.taut_json("whatif", *(f"--faster={target}" for target in targets))
            self.assertAlmostEqual(answer["predicted_ns"] / 1e6, time_ms, delta=0.1)
        self.assertAlmostEqual(self.taut_json("whatif", "--faster=App.tidy=100%")["predicted_ns"] / 1e6, 50, delta=0.1)

    def test_the_launcher_is_no_thread_that_waits_for_a_straggler(self):
        for module, verdict, running in ("libjli.so", "one thread computing", 1), ("host", "imbalance", 0.5):
            self.write("run.taut", LAUNCHED.replace("MODULE", module))
            report = self.taut_json("report")
            self.assertIn(verdict, report["verdict"])
            self.assertAlmostEqual(report["thread_time"][0]["share"], running, delta=0.01)

    def test_an_interpreter_counts_for_the_functions_that_its_map_names(self):
        for file, function in ("/shop.py", "total"), ("/shop.js", "evaluate"):
            self.write("run.taut", f"0ms t1 start\n1ms t1 sample perf-7.map!total@{file}:1;libpython3.12.so!evaluate@ceval.c:1 "
                                   "weight=9ms\n9ms t1 exit\n")
            self.assertIn(f"mostly in {function}", self.taut_json("report")["verdict"])

    def test_generated_code_is_named_from_its_map(self):
        if os.uname().machine != "x86_64":
            self.skipTest("the generated code is x86-64's")
        names = {"JS:*render /my app/page.js:12:3": "render", "py::Shop.total:/shop.py": "Shop.total",
                 "void [shop] Shop.Cart::Add(int32)[OptimizedTier1]": "Shop.Cart::Add(int32)"}
        program = self.compile(GENERATOR)
        for sampler in [], ["--sampler", "timer"]:
            os.unlink(self.taut("record", "--quiet", *sampler, "--", program, *names).stdout.strip())
            self.assertLessEqual(set(names.values()), {row["name"] for row in self.taut_json("report")["functions"]})
            self.assertIn('file="/my app/page.js" line=12', self.taut("dump").stdout)
