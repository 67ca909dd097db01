"""taut locks, on small traces whose answers can be worked out by hand."""

from sketches import MS, RUN, sampled, threads
from support import TautCase


def hold(thread, lock, from_ms, to_ms, site="take", flags=""):
    return f"{from_ms}ms t{thread} acquire {lock} site={site} {flags}\n{to_ms}ms t{thread} release {lock}\n"


def wait_and_hold(thread, lock, from_ms, got_ms, to_ms, stack="main;want"):
    return (f"{from_ms}ms t{thread} wait lock object={lock} stack={stack}\n{got_ms}ms t{thread} resume\n"
            f"{to_ms}ms t{thread} release {lock}\n")


# Nobody waits during `early`, one thread during `first`, and two during `second`.
QUEUE = (RUN + threads(3, 100) + hold(1, "mutex:table", 0, 60)
         + sampled(1, "main;early", 0, 20) + sampled(1, "main;first@a.c:3", 20, 40)
         + sampled(1, "main;second@a.c:7;libc.so.6!memcpy", 40, 60)
         + wait_and_hold(2, "mutex:table", 20, 62, 70) + sampled(2, "main;third", 62, 70)
         + wait_and_hold(3, "mutex:table", 40, 70, 71))


def times(rows, key):
    return {row["function"]: row[key] / MS for row in rows}


class Locks(TautCase):
    def answer(self, trace, *options):
        return self.taut_json("locks", self.write("trace", trace), *options)

    def text(self, trace, *options):
        return " ".join(self.taut("locks", self.write("trace", trace), *options).stdout.split())

    def test_counts_and_times(self):
        (lock,) = self.answer(QUEUE)["locks"]
        self.assertEqual((lock["id"], lock["acquisitions"], lock["contended"]), ("table", 3, 2))
        expected_ms = dict(wait_ns=72, hold_ns=69, wait_p50_ns=30, wait_p99_ns=42, hold_p50_ns=8, hold_max_ns=60,
                           hand_over_ns=4)
        self.assertEqual({key: lock[key] / MS for key in expected_ms}, expected_ms)
        self.assertEqual(times(lock["waiters"], "wait_ns"), {"want": 72})
        self.assertTrue(0 < lock["low"] <= lock["gain"] <= lock["high"])

    def test_blame_goes_to_what_the_holder_ran_while_others_waited(self):
        (lock,) = self.answer(QUEUE)["locks"]
        self.assertEqual(list(times(lock["holders"], "blame_ns").items()), [("second", 40), ("first", 20), ("third", 8)])
        self.assertRegex(self.text(QUEUE), r"^Threads waited 72.0 ms for lock table.*holder was in second \(a.c:7\)")

    def test_the_gain_is_that_of_whatif(self):
        (lock,) = self.answer(QUEUE)["locks"]
        self.assertEqual(lock["gain"], self.taut_json("whatif", "trace", "--faster", "lock:table=50%")["gain"])

    def test_a_range_cuts_waits_and_holds(self):
        (lock,) = self.answer(QUEUE, "--from", "30ms", "--to", "50ms")["locks"]
        self.assertEqual((lock["wait_ns"] / MS, lock["hold_ns"] / MS, lock["acquisitions"]), (30, 20, 0))
        self.assertEqual(times(lock["holders"], "blame_ns"), {"first": 10, "second": 20})

    def test_a_holder_that_sleeps_is_blamed_where_it_sleeps(self):
        (lock,) = self.answer(RUN + threads(2, 40) + hold(1, "mutex:log", 0, 30)
                              + "1ms t1 wait io stack=main;flush;libc.so.6!fsync\n29ms t1 resume\n"
                              + wait_and_hold(2, "mutex:log", 9, 30, 31))["locks"]
        self.assertEqual(times(lock["holders"], "blame_ns"), {"flush": 20, "take": 1})
        self.assertEqual(lock["holder_blocked_ns"], 20 * MS)

    def test_readers_share_the_blame(self):
        (lock,) = self.answer(RUN + threads(3, 40) + hold(1, "rwlock:map", 0, 30, "scan", "shared")
                              + hold(2, "rwlock:map", 0, 20, "peek", "shared")
                              + wait_and_hold(3, "rwlock:map", 10, 30, 31))["locks"]
        self.assertEqual(times(lock["holders"], "blame_ns"), {"scan": 15, "peek": 5})
        self.assertNotIn("held_share", lock)

    def test_batches_count_and_a_recursive_hold_counts_once(self):
        (lock,) = self.answer(RUN + threads(1, 40) + hold(1, "mutex:hot", 1, 11) + hold(1, "mutex:hot", 2, 3)
                              + "30ms t1 batch mutex:hot count=1000 held=2ms length=10ms\n")["locks"]
        self.assertEqual((lock["acquisitions"], lock["counted"], lock["hold_ns"]), (1002, 1000, 12 * MS))
        self.assertEqual((lock["hold_p99_ns"], lock["holders"]), (2000, []))
        self.assertNotIn("wait_p50_ns", lock)

    def test_locks_made_at_one_site_are_one(self):
        made = "".join(f"object id=o{n} kind=mutex\n1ms t1 init o{n} site=make@cart.c:9\n" + hold(1, f"o{n}", 2 * n, 2 * n + 1)
                       for n in (1, 2, 3))
        (lock,) = self.answer(RUN + threads(1, 10) + made)["locks"]
        self.assertEqual((lock["id"], lock["instances"], lock["acquisitions"]), ("cart.c:9", 3, 3))

    def test_a_bare_futex_has_only_its_waits_and_wakers(self):
        trace = (RUN + threads(2, 40) + "5ms t2 wait futex object=futex:word stack=main;want\n"
                 "20ms t1 wake futex:word site=let_go\n20ms t2 resume\n")
        (lock,) = self.answer(trace + "25ms t2 wake futex:word site=let_go\n")["locks"]
        self.assertEqual((lock["contended"], times(lock["wakers"], "wait_ns")), (1, {"let_go": 15}))
        self.assertFalse({"acquisitions", "hold_ns", "holders", "gain"} & set(lock))
        # A waiter that wakes nobody afterwards was waiting for an event, and not for a lock.
        event = self.answer(trace)
        self.assertEqual((event["locks"], len(event["wakes"])), ([], 1))

    def test_conditions_and_semaphores_show_who_wakes_whom(self):
        wakes = self.answer(RUN + threads(3, 40) + """0ms t1 name producer\n0ms t2 name consumer
            1ms t2 acquire mutex:m
            2ms t2 wait condition object=condition:ready mutex=m stack=main;pop
            22ms t1 wake condition:ready site=push
            22ms t2 resume
            23ms t2 release mutex:m
            25ms t3 wait semaphore object=semaphore:room stack=main;reserve
            30ms t2 wake semaphore:room site=free_slot
            30ms t3 resume\n""")["wakes"]
        self.assertEqual([(w["id"], w["waker"], w["waker_function"], w["waiter_function"], w["wait_ns"] / MS) for w in wakes],
                         [("ready", "producer", "push", "pop", 20), ("room", "consumer", "free_slot", "reserve", 5)])

    def test_a_deadlock_is_shown_with_its_cycle(self):
        trace = RUN + threads(3, 50, exits=False) + """
            1ms t2 acquire mutex:a site=debit@bank.c:4
            1ms t3 acquire mutex:b site=credit@bank.c:9
            2ms t2 wait lock object=mutex:b stack=debit@bank.c:5
            2ms t3 wait lock object=mutex:a stack=credit@bank.c:10
            3ms t1 wait join peer=t2 stack=main\n"""
        answer = self.answer(trace)
        self.assertTrue(answer["deadlock"])
        self.assertEqual([(row["tid"], row["holder_tid"], row["in_cycle"]) for row in answer["stuck"]],
                         [(2, 3, True), (3, 2, True), (1, 2, False)])
        self.assertRegex(self.text(trace), r"^Deadlock: 2 threads.*lock b, held by thread 3 .* credit \(bank.c:9\)")

    def test_a_hang_without_a_cycle(self):
        trace = RUN + threads(2, 900, exits=False) + """
            1ms t2 acquire mutex:a site=forgetful\n2ms t2 exit\n3ms t1 wait lock object=mutex:a stack=main\n"""
        answer = self.answer(trace)
        (row,) = answer["stuck"]
        self.assertEqual((answer["deadlock"], row["holder_function"], row["holder_has_ended"]), (False, "forgetful", True))

    def test_a_join_that_began_before_its_thread_is_in_the_cycle(self):
        self.assertTrue(self.answer(RUN + """0ms t1 start pid=1 tid=1\n1ms t1 acquire mutex:a\n2ms t2 start pid=1 tid=2 parent=t1
            2ms t1 wait join\n3ms t2 wait lock object=mutex:a\n50ms end signal=2\n""")["deadlock"])

    def test_a_woken_thread_that_never_gets_its_mutex_back_waits_for_a_lock(self):
        answer = self.answer(RUN.replace("timer", "perf") + threads(2, 50, exits=False) + """1ms t2 acquire mutex:m
            2ms t2 wait condition object=condition:ready mutex=m\n2ms t2 off\n8ms t1 acquire mutex:m
            9ms t1 wake condition:ready\n9ms t2 on\n10ms t2 off\n11ms t1 wait join peer=t2\n11ms t1 off\n""")
        self.assertEqual((answer["locks"][0]["wait_ns"] / MS, answer["deadlock"]), (40, True))

    def test_a_hold_ends_when_another_thread_lets_go(self):
        (lock,) = self.answer(RUN + threads(2, 100) + "".join(
            f"{ms}ms t1 acquire mutex:baton\n{ms + 10}ms t2 release mutex:baton\n" for ms in (1, 51)))["locks"]
        self.assertEqual((lock["hold_ns"] / MS, lock["hold_max_ns"] / MS, "gain" in lock), (20, 10, False))

    def test_a_lock_is_named_by_the_program_rather_than_the_standard_library(self):
        (lock,) = self.answer(RUN + threads(2, 40) + "object id=o1 kind=mutex\n" + hold(1, "o1", 1, 20, "libc.so.6!lock")
                              + wait_and_hold(2, "o1", 5, 20, 21, "main;add@cart.c:4;libc.so.6!lock"))["locks"]
        self.assertEqual(lock["id"], "cart.c:4")

    def test_idle_workers_at_the_end_are_no_hang(self):
        answer = self.answer(RUN + threads(2, 900, exits=False) + "1ms t2 wait semaphore object=semaphore:jobs\n")
        self.assertEqual((answer["stuck"], answer["deadlock"]), ([], False))

    def test_no_contention_is_said_plainly(self):
        self.assertIn("no lock in use", self.text(RUN + threads(1, 5)))
        self.assertIn("No thread ever waited", self.text(RUN + threads(1, 5) + hold(1, "mutex:m", 1, 2)))
        self.assertNotIn("taut locks", self.taut("report", "trace").stdout)
        self.assertIn("taut locks", self.taut("report", self.write("trace", QUEUE)).stdout)

    def test_names_stay_text(self):
        trace = QUEUE.replace("mutex:table", r'"mutex:=A1\x1b[2J"').replace("acquire ", "acquire object=").replace(
            "release ", "release object=")
        self.assertNotIn("\x1b", self.text(trace))
        self.assertRegex(self.text(trace, "--csv"), r" \"?'=A1")
