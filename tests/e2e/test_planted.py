"""Records programs with planted faults, and compares what taut finds with what they measured themselves.

Each program reads the clock around the same waits that taut sees, so load on the machine changes both alike.
"""

import os
import signal

from recorded import PRELUDE, RecorderCase
from support import TAUT

TIMED = PRELUDE + r"""
#include <semaphore.h>
#include <taut.h>
enum { ROUNDS = 6 };
static int planted;
static long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}
static void run_pair(void *(*work)(void *), char **argv)
{
    planted = atoi(argv[1]);
    pthread_t other;
    pthread_create(&other, NULL, work, (void *)1);
    work(NULL);
    pthread_join(other, NULL);
}
"""

STRAGGLER = TIMED + r"""
static pthread_barrier_t step;
static long done_ns[2][ROUNDS];
FUNCTION static void extra(void) { burn(50); }
static void *work(void *self)
{
    pthread_barrier_wait(&step);
    for (int round = 0; round < ROUNDS; round++) {
        TAUT_BEGIN("solve");
        if (self && planted) {
            TAUT_BEGIN("extra");
            extra();
            TAUT_END("extra");
        }
        burn(25);
        TAUT_END("solve");
        done_ns[self != NULL][round] = now_ns();
        pthread_barrier_wait(&step);
    }
    return NULL;
}
int main(int argc, char **argv)
{
    pthread_barrier_init(&step, NULL, 2);
    run_pair(work, argv);
    long late_ns = 0, apart_ns = 0;
    for (int round = 0; round < ROUNDS; round++) {
        long gap_ns = done_ns[1][round] - done_ns[0][round];
        late_ns += gap_ns > 0 ? gap_ns : 0;
        apart_ns += labs(gap_ns);
    }
    printf("%ld %ld\n", late_ns, apart_ns);
}
"""

# The holder is in `innocent` while nobody waits, and then in `guilty`, which is under the lock only when planted.
HOLDER = TIMED + r"""
static pthread_mutex_t table_mutex = PTHREAD_MUTEX_INITIALIZER;
static sem_t go, done;
static long asked_ns[ROUNDS], freed_ns[ROUNDS], waited_ns;
#define LOOP(ms) for (long end = cpu_ms() + ms; cpu_ms() < end;) for (int i = 0; i < 300000; i++) __asm__ volatile("" : "+r"(i))
FUNCTION static void innocent(void) { LOOP(20); }
FUNCTION static void guilty(void) { for (int i = 0; i < 100000000; i++) __asm__ volatile("" : "+r"(i)); }
static void *work(void *self)
{
    for (int round = 0; round < ROUNDS; round++) {
        if (self) {
            sem_wait(&go);
            asked_ns[round] = now_ns();
            pthread_mutex_lock(&table_mutex);
            waited_ns += now_ns() - asked_ns[round];
            pthread_mutex_unlock(&table_mutex);
            sem_post(&done);
            continue;
        }
        pthread_mutex_lock(&table_mutex);
        innocent();
        if (!planted) pthread_mutex_unlock(&table_mutex);
        sem_post(&go);
        guilty();
        freed_ns[round] = now_ns();
        if (planted) pthread_mutex_unlock(&table_mutex);
        sem_wait(&done);
    }
    return NULL;
}
int main(int argc, char **argv)
{
    sem_init(&go, 0, 0);
    sem_init(&done, 0, 0);
    run_pair(work, argv);
    long blame_ns = 0;
    for (int round = 0; round < ROUNDS; round++)
        blame_ns += freed_ns[round] > asked_ns[round] ? freed_ns[round] - asked_ns[round] : 0;
    printf("%ld %ld\n", waited_ns, blame_ns);
}
"""

DEADLOCK = TIMED + r"""
static pthread_mutex_t accounts[2] = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER };
static pthread_barrier_t both;
static void *work(void *self)
{
    pthread_mutex_lock(&accounts[self != NULL]);
    if (pthread_barrier_wait(&both)) dprintf(1, "%d\n", getpid());
    pthread_mutex_lock(&accounts[self == NULL]);
    return NULL;
}
int main(int argc, char **argv) { pthread_barrier_init(&both, NULL, 2); run_pair(work, argv); }
"""

UNBALANCED = TIMED + 'int main(void) { TAUT_BEGIN("forgotten"); burn(20); }'


class Planted(RecorderCase):
    def measured(self, program, planted, *options):
        return map(int, self.taut("record", "--quiet", *options, "--", program, planted).stdout.split())

    def assert_near(self, found, measured):
        self.assertAlmostEqual(found, measured, delta=0.05 * measured)

    def findings(self, kind):
        if len(os.sched_getaffinity(0)) < 2 or self.taut_json("report")["cores"] < 2:
            self.skipTest("on one core, a wait leaves none idle")
        return [finding for finding in self.taut_json("frames")["findings"] if finding["kind"] == kind]

    def test_a_straggler_is_found_and_then_gone(self):
        program = self.compile(STRAGGLER)
        late_ns, apart_ns = self.measured(program, 1)
        alone = self.taut_json("frames", "--where", "threads('region:solve') = 1 and threads('waiting') = 1")
        self.assert_near(alone["matched_ns"], apart_ns)
        (straggler,) = self.findings("straggler")
        self.assert_near(straggler["cost_ns"], late_ns)
        self.assertEqual(straggler["object"], "step")
        # The inner region is 50 ms of each round's 75.
        self.assertAlmostEqual(self.taut_json("whatif", "--faster", "region:extra=50%")["gain"], 1 / 3, delta=0.05)
        self.assertAlmostEqual(self.taut_json("whatif", "--faster", "region:solve=50%")["gain"], 1 / 2, delta=0.05)
        self.measured(program, 0)
        self.assertEqual(self.findings("straggler"), [])

    def test_a_lock_holder_is_found_and_then_gone(self):
        program = self.compile(HOLDER)
        for options in [(), ("--sampler", "timer")]:
            waited_ns, blame_ns = self.measured(program, 1, *options)
            (lock,) = self.taut_json("locks")["locks"]
            self.assertEqual((lock["id"], lock["acquisitions"], lock["holders"][0]["function"]), ("table_mutex", 12, "guilty"))
            self.assert_near(lock["wait_ns"], waited_ns)
            self.assert_near(lock["holders"][0]["blame_ns"], blame_ns)
        self.assertEqual([finding["function"] for finding in self.findings("lock convoy")], ["guilty"])
        self.measured(program, 0)
        (lock,) = self.taut_json("locks")["locks"]
        self.assertEqual((lock["contended"], lock["wait_ns"], lock["holders"]), (0, 0, []))
        self.assertEqual(self.findings("lock convoy"), [])

    def test_an_interrupted_deadlock_shows_its_cycle(self):
        taut = self.start(TAUT, "record", "--quiet", "--", self.compile(DEADLOCK), "1")
        tasks = f"/proc/{int(taut.stdout.readline())}/task"

        def all_asleep():
            def status(task):
                with open(f"{tasks}/{task}/stat") as file:
                    return file.read().rpartition(") ")[2][0]
            return all(status(task) == "S" for task in 2 * os.listdir(tasks))
        self.wait_until(all_asleep)
        os.killpg(taut.pid, signal.SIGINT)
        taut.wait()
        answer = self.taut_json("locks")
        self.assertTrue(answer["deadlock"])
        first, second = answer["stuck"]
        self.assertEqual((first["holder_tid"], second["holder_tid"]), (second["tid"], first["tid"]))
        self.assertEqual((first["object"], first["holder_function"]), ("accounts[]", "work"))

    def test_an_unbalanced_region_is_closed_with_a_warning(self):
        self.taut("record", "--quiet", "--", self.compile(UNBALANCED))
        answer = self.taut_json("frames", "--where", "threads('region:forgotten')")
        self.assertGreater(answer["matched_ns"], 15e6)
        self.assertIn("region 'forgotten' is unbalanced", " ".join(answer["warnings"]))
