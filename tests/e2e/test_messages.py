"""What MPI traces mean, on small ones whose answers are exact. Recording is in test_mpi.py."""

import random

from ranks import MS, Run, stencil
from support import TautCase

ALL = ("allreduce",)
# Rank 1 waits 6 ms for rank 0, which is by then in the part that both have in common.
LATE_SENDER = [[("work", "extra", 6), ("work", "common", 10), ("send", 1, 100)], [("work", "common", 10), ("recv", 0)]]
EARLY = "select count(*), coalesce(sum(received_ns < sent_ns), 0) from transfers"


def work(function, ms):
    return "work", function, ms


def call(thread, routine, from_ms, to_ms, *deeds, status=""):
    return (f"{from_ms}ms t{thread} wait message object=routine:MPI_{routine} stack=main\n"
            + "".join(f"{from_ms}ms t{thread} {deed}\n" for deed in deeds) + f"{to_ms}ms t{thread} resume {status}\n")


def ranks(size, end_ms):
    return "".join(f"rank t{n + 1} number={n} size={size}\n0ms t{n + 1} start\n{end_ms}ms t{n + 1} exit\n" for n in range(size))


def random_program(seed):
    chance = random.Random(seed)
    program = [[] for _ in range(chance.randint(2, 6))]
    for _ in range(40):
        sender, receiver = chance.sample(range(len(program)), 2)
        program[chance.choice((sender, receiver))].append(work(chance.choice("abc"), chance.randint(2, 9)))
        kind = chance.choice(["send"] * 5 + ["ssend", "allreduce", "bcast"])
        if kind in ("send", "ssend"):
            program[sender].append((kind, receiver, 8))
            program[receiver].append(("recv", sender))
        for steps in program if kind in ("allreduce", "bcast") else []:
            steps.append(ALL if kind == "allreduce" else (kind, sender))
    return program


class Messages(TautCase):
    def ask(self, trace, command="messages", *options):
        return self.taut_json(command, self.write("trace", trace) if isinstance(trace, str) else trace, *options)

    def table(self, rows, *keys):
        return [tuple(round(row[key] / MS, 2) if key.endswith("_ns") else row[key] for key in keys) for row in rows]

    def waits(self, answer):
        return self.table(answer["waits"], "state", "routine", "wait_ns")

    def causes(self, answer):
        return self.table(answer["causes"], "function", "rank", "wait_ns", "direct_ns")

    def test_a_late_sender_is_charged_for_what_it_did_more(self):
        answer = self.ask(Run(LATE_SENDER).trace())
        self.assertEqual(self.waits(answer), [("late sender", "MPI_Recv", 6)])
        self.assertEqual(self.causes(answer), [("extra", 0, 6, 6)])
        self.assertEqual(self.table(answer["matrix"], "from", "to", "messages", "bytes"), [(0, 1, 1, 100)])
        self.assertEqual((answer["load_balance"], answer["communication_efficiency"]), (13 / 16, 1))
        self.assertRegex(self.ask(Run(LATE_SENDER).trace(), "report")["verdict"], "late senders.* extra on rank 0")

    def test_a_sender_waits_only_for_a_synchronous_or_large_message(self):
        for kind, expected in ("ssend", [("late receiver", "MPI_Ssend", 5)]), ("send", []):
            answer = self.ask(Run([[(kind, 1, 8), work("rest", 1)], [work("slow", 5), ("recv", 0)]]).trace())
            self.assertEqual(self.waits(answer), expected)
        large = (ranks(2, 9) + call(1, "Send", 1, 7, "message_send peer=1 bytes=1000000")
                 + call(2, "Recv", 6, 7, "message_receive peer=0 bytes=1000000"))
        self.assertEqual(self.waits(self.ask(large)), [("late receiver", "MPI_Send", 5)])

    def test_a_collective_waits_for_the_last_or_for_its_root(self):
        answer = self.ask(Run([[work("solve", ms), ALL] for ms in (4, 10, 7)]).trace())
        self.assertEqual((self.waits(answer), self.causes(answer)), ([("collective", "MPI_Allreduce", 9)], [("solve", 1, 9, 9)]))
        self.assertAlmostEqual(answer["load_balance"], 0.7)
        answer = self.ask(Run([[work("solve", ms), ("bcast", 2)] for ms in (4, 10, 7)]).trace())
        self.assertEqual(self.causes(answer), [("solve", 2, 3, 3)])

    def test_a_wait_that_is_passed_on_goes_to_the_first_cause(self):
        chain = [[work("first", 6), ("send", 1, 8)], [("recv", 0), work("second", 2), ("send", 2, 8)], [("recv", 1)]]
        answer = self.ask(Run(chain).trace())
        self.assertEqual(self.causes(answer), [("first", 0, 12, 6), ("second", 1, 2, 2)])
        self.assertEqual((answer["load_balance"], answer["communication_efficiency"]), (round(8 / 18, 15), 0.75))

    def test_balanced_ranks_are_not_blamed(self):
        trace = Run([[work("solve", 5), ALL] * 3] * 3).trace()
        self.assertEqual(self.ask(trace)["causes"], [])
        self.assertIn("computing, mostly in solve", self.ask(trace, "report")["verdict"])

    def test_latency_is_named_where_it_is_the_limit(self):
        trace = Run([[("send", 1, 8), ("recv", 1)] * 5, [("recv", 0), ("send", 0, 8)] * 5], latency_ms=1).trace()
        answer = self.ask(trace)
        self.assertEqual((answer["latency_ns"], answer["in_flight_ns"]), (MS, answer["wait_ns"]))
        self.assertIn("communication", answer["verdict"])
        self.assertEqual(self.ask(trace, "whatif", "--net-latency", "3ms")["predicted_ns"], 30 * MS)
        self.assert_fails(["whatif", self.write("plain", "0 t1 start\n1s t1 exit\n"), "--net-latency", "1us"], 2, "no MPI call")

    def test_a_launcher_that_polls_hides_no_gain_even_if_the_recording_ends_first(self):
        launcher = ("0ms t9 start pid=9 tid=9\n0ms t9 exec command=\"/usr/bin/mpirun -n 2 app\"\n"
                    "0ms t9 wait poll stack=main\n0ms t9 off\n")
        trace = Run([[work("solve", 10), ALL] * 4 + [work("solve", 10)], [ALL] * 4]).trace().replace(" start ", " start parent=t9 ")
        whole = launcher + trace + "50ms t9 on\n50ms t9 resume\n50ms t9 exit\n"
        cut = launcher + "".join(line for line in trace.splitlines(True) if "exit" not in line)
        cut += "40ms t2 wait message stack=main\n50ms end detached\n"
        for text in whole, cut:
            self.assertAlmostEqual(self.ask(text, "whatif", "--faster", "solve=50%")["gain"], 0.5, delta=0.01)

    def test_requests_are_matched_by_tag_and_communicator(self):
        trace = (ranks(2, 20) + call(1, "Send", 2, 2, "message_send peer=1 tag=1 communicator=9")
                 + call(1, "Send", 4, 4, "message_send peer=1 tag=2") + call(1, "Send", 9, 9, "message_send peer=1 tag=1")
                 + call(2, "Irecv", 0, 0, "message_post request=5") + call(2, "Wait", 1, 9, "message_receive tag=1 request=5")
                 + call(2, "Recv", 10, 10, "message_receive tag=2") + call(2, "Recv", 11, 11, "message_receive tag=1 communicator=9"))
        self.assertEqual(self.ask(trace, "sql", "select sent_ns / 1000000, received_ns / 1000000 from transfers")["rows"],
                         [[2, 11], [4, 10], [9, 9]])

    def test_an_act_means_the_same_as_the_records_that_it_is_short_for(self):
        calls = [(2, "Irecv", 0, 1, ("post request=1", "message_post request=1")),
                 (1, "Ssend", 1, 4, ("synchronous_send peer=1 tag=2 bytes=5", "message_send peer=1 tag=2 bytes=5 synchronous")),
                 (2, "Ibsend", 2, 3, ("buffered_send communicator=9 bytes=99999 request=2",
                                      "message_send communicator=9 bytes=99999 request=2 buffered")),
                 (2, "Waitall", 3, 5, ("any_receive tag=2 request=1", "message_receive tag=2 request=1 any_source"),
                  ("done request=2", "message_done request=2")),
                 (1, "Probe", 6, 7, ("probe peer=1 communicator=9", "message_receive peer=1 communicator=9 probe")),
                 (1, "Recv", 7, 8, ("receive peer=1 communicator=9", "message_receive peer=1 communicator=9")),
                 *((thread, "Bcast", 15 - 3 * thread, 13, ("from_root tag=1 bytes=4", "collective from_root index=1 bytes=4"))
                   for thread in (1, 2))]
        long = short = ranks(2, 13)
        for thread, routine, from_ms, to_ms, *deeds in calls:
            long += call(thread, routine, from_ms, to_ms, *(record for _, record in deeds))
            for deed in deeds:
                short += (f"{from_ms}ms t{thread} message_act act={deed[0]}"
                          + f" routine=routine:MPI_{routine} stack=main" * (deed == deeds[0])
                          + f" length={to_ms - from_ms}ms" * (deed == deeds[-1]) + "\n")
        self.assertEqual(self.waits(self.ask(short)), [("collective", "MPI_Bcast", 3), ("late receiver", "MPI_Ssend", 2)])
        for question in ["messages"], ["sql", "select * from transfers"]:
            self.assertEqual(self.ask(short, *question), self.ask(long, *question))

    def test_a_loop_of_tests_is_one_wait(self):
        tests = "".join(call(2, "Test", ms, ms + 1, status="again") for ms in range(1, 8))
        trace = (ranks(2, 9) + call(1, "Send", 8, 8, "message_send peer=1") + call(2, "Irecv", 0, 0, "message_post request=1")
                 + tests + call(2, "Test", 8, 8, "message_receive request=1"))
        self.assertEqual(self.waits(self.ask(trace)), [("late sender", "MPI_Test", 7)])

    def test_waits_that_were_not_recorded_are_not_taken_for_work(self):
        trace = ranks(1, 9) + call(1, "Wait", 0, 4) + "6ms t1 sample main;PMPI_Win_fence;spin weight=5ms\n"
        answer = self.ask(trace)
        self.assertEqual(self.waits(answer), [("unrecorded", "MPI_Wait", 4)])
        self.assertIn("not recorded, such as MPI_Win_fence", answer["warnings"][0])

    def test_random_programs_are_predicted_exactly(self):
        for seed in range(4):
            program = random_program(seed)
            run = Run(program, latency_ms=0.01)
            for options, changed in ((["--faster", "a=60%"], Run(program, 0.01, {"a": 0.4})),
                                     (["--net-latency", "2ms"], Run(program, 2))):
                predicted = self.ask(run.trace(), "whatif", *options)["predicted_ns"]
                self.assertAlmostEqual(predicted / changed.length, 1, delta=0.01, msg=(seed, options))
            answer = self.ask(run.trace())
            charged = sum(cause["wait_ns"] for cause in answer["causes"]) + answer["in_flight_ns"]
            self.assertAlmostEqual(charged / answer["wait_ns"], 1, delta=1e-6, msg=seed)

    def test_no_message_arrives_before_it_was_sent_whatever_the_clocks(self):
        for seed in range(4):
            run, chance = Run(random_program(seed), latency_ms=0.01), random.Random(seed)
            offsets = [chance.randrange(9000 * MS) for _ in range(run.size)]
            paces = [1 + seed % 2 * chance.uniform(-1e-3, 1e-3) for _ in offsets]
            folder = run.write_folder(self.folder / str(seed), lambda rank, time: offsets[rank] + paces[rank] * time)
            self.assertEqual(self.ask(folder, "sql", EARLY)["rows"], [[sum(map(len, run.sent.values())), 0]])
            self.assertAlmostEqual(self.ask(folder)["wait_ns"] / self.ask(run.trace())["wait_ns"], 1, delta=0.01)

    def test_a_collective_of_some_ranks_does_not_bring_them_in_step_with_the_rest(self):
        trace = (ranks(3, 160) + "".join(f"50ms t{n} sample main;common weight=100ms\n" + call(n, "Allreduce", 100, 100.01, "collective communicator=5") for n in (1, 2))
                 + "".join(f"{ms}.5ms t3 sample main;{'extra' if ms < 50 else 'common'} weight=1ms\n" for ms in range(150))
                 + call(1, "Recv", 100.02, 150.01, "message_receive peer=2 bytes=8") + call(3, "Send", 150, 150.001, "message_send peer=0 bytes=8"))
        self.assertEqual(self.ask(trace)["causes"][0]["function"], "extra")
        self.assertNotIn("never returned", self.ask(trace, "messages", "--to", "140ms")["verdict"])

    def test_ranks_of_one_host_keep_their_clock(self):
        trace = "".join(f"rank t{n + 1} number={n} size=4 host={host}\n0ms t{n + 1} start\n300ms t{n + 1} exit\n"
                        + call(n + 1, "Barrier", begin, end, "collective")
                        for n, (host, begin, end) in enumerate([("a", 59, 60), ("a", 59, 68), ("b", 9, 10), ("c", 109, 110)]))
        trace += call(2, "Send", 200, 200.001, "message_send peer=0 bytes=8") + call(1, "Recv", 190, 200.01, "message_receive peer=1 bytes=8")
        self.assertEqual(self.ask(trace, "sql", "select received_ns - sent_ns from transfers")["rows"], [[10000]])
        self.assertEqual(self.ask(trace)["clock_skew_ns"], 100 * MS)

    def test_a_folder_is_one_trace_and_so_is_its_dump(self):
        folder = Run(LATE_SENDER).write_folder(self.folder / "ranks")
        self.write("ranks/notes.md", "Run on Monday.\n")
        self.write("ranks/rank-1.txt.old", Run(LATE_SENDER).lines(1, 1, lambda rank, time: time, job=8))
        answer = self.ask(folder)
        self.assertEqual((self.causes(answer), answer["warnings"]), ([("extra", 0, 6, 6)], []))
        self.assertEqual(self.ask(self.taut("dump", folder).stdout), answer)

    def test_missing_and_damaged_ranks_are_named(self):
        folder = Run([[work("solve", 2), ALL]] * 6).write_folder(self.folder / "ranks")
        (folder / "rank-2.txt").unlink()
        (folder / "rank-5.txt").write_text("")
        self.assertRegex(" ".join(self.ask(folder)["warnings"]), "rank-5.txt is empty.*ranks 2, 5 of 6 are missing")

    def test_a_folder_that_mixes_runs_is_refused(self):
        for name, text, cause in (("rank-1.txt", Run(LATE_SENDER).lines(1, 1, lambda rank, time: time, job=8), "different runs"),
                                  ("rank-2.txt", Run([[], [], []]).lines(2, 1, lambda rank, time: time), "numbers of ranks"),
                                  ("copy.txt", Run(LATE_SENDER).lines(1, 1, lambda rank, time: time), "the same rank")):
            folder = Run(LATE_SENDER).write_folder(self.folder / cause)
            (folder / name).write_text(text)
            self.assert_fails(["report", folder], 1, "mixes runs", name, cause)

    def test_one_rank_of_1024_is_found(self):
        answer = self.ask(Run(stencil(1024, 5), latency_ms=0.002).trace())
        self.assertEqual((answer["rank_count"], answer["ranks"][0]["rank"], answer["causes"][0]["function"]), (1024, 5, "refine"))
        self.assertGreater(answer["causes"][0]["share"], 0.8)
