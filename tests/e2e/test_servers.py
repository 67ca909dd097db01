"""Latency, on text traces of servers whose clients are known exactly. Times here are in microseconds."""

from support import TautCase

HEAD = "run millicores=4000 sampler=perf period=100us\n0 t1 start pid=1 tid=1\n"
WORK = [800, 800, 800, 800, 2500, 800, 800, 800, 400, 400] * 10


def serving(thread, free, arrival, work, socket="client"):
    """One request's lines, and when its reply is written."""
    begun = max(free, arrival)
    end = begun + work
    return [f"{free}us {thread} wait read object=socket:{socket} stack=main;receive", f"{begun}us {thread} resume value=8",
            *(f"{time}us {thread} sample main;handle" for time in range(begun + 50, end, 100)),
            f"{end}us {thread} wait write object=socket:{socket} stack=main;reply",
            f"{end}us {thread} resume value=8"], end


def one_thread(works, arrival_of):
    """The trace and the true latencies. arrival_of() takes a request's number and the time of the last reply."""
    lines, latencies, free = [], [], 0
    for number, work in enumerate(works):
        arrival = arrival_of(number, free)
        more, free = serving("t1", free, arrival, work)
        lines += more
        latencies.append(free - arrival)
    return HEAD + "\n".join(lines) + f"\n{free}us t1 exit\n", sorted(latencies)


def steadily(number, _):
    return 1200 * (number + 1)


def call(thread, text, begun, end, result="value=8"):
    return f"{begun}us {thread} wait {text}\n{end}us {thread} resume {result}\n"


def accept(socket, begun, end):
    return f"object id=o{socket} kind=socket\n" + call("t1", "accept object=socket:port", begun, end, f"object=o{socket}")


def connections(late=(), new_threads=False):
    """A client that waits for each reply, thinks for about 1 ms, and connects again. Some requests are 2 ms late."""
    trace, now, free = HEAD, 0, 0
    for number in range(1, 41):
        now += 1000 + 20 * number
        trace += accept(number, free, now)
        thread = f"t{number + 1}" if new_threads else "t1"
        if new_threads:
            trace += f"{now}us {thread} start pid=1 tid={number + 1} parent=t1\n"
            trace += call(thread, "sleep stack=main;set_up", now, now + 500, "")
            free, now = now, now + 500
        read = now + 2000 * (number in late)
        trace += call(thread, f"read object=o{number}", now, read)
        now = read + 4000
        trace += call(thread, "sleep stack=main;handle", read, now, "") + call(thread, f"write object=o{number}", now, now)
        trace += f"{now}us {thread} exit\n" if new_threads else ""
        free = free if new_threads else now
    return trace + f"{free}us t1 wait accept object=socket:port\n{now}us t1 exit\n"


def kept_alive(*steps):
    """Twenty turns of 10 ms on one connection. A step is a call, its times within the turn, and perhaps its result."""
    return HEAD + accept(1, 0, 0) + "".join(call("t1", text, turn + begun, turn + end, *result)
                                            for turn in range(0, 200000, 10000)
                                            for text, begun, end, *result in steps) + "200ms t1 exit\n"


READ, WRITE = "read object=o1 stack=main;receive", "write object=o1"


class ServerTest(TautCase):
    def predicted(self, *options):
        rows = self.taut_json("whatif", *options)["latency"]["predictions"]
        return {row["measure"]: row["predicted"] for row in rows}

    def assert_percentiles(self, figures, latencies):
        for key, rank in ("median_ns", 49), ("p90_ns", 89), ("p99_ns", 98):
            self.assertAlmostEqual(figures[key] / 1000, latencies[rank], delta=1, msg=key)

    def test_queued_requests_are_placed_on_their_schedule(self):
        trace, latencies = one_thread(WORK, steadily)
        self.write("run.taut", trace)
        answer = self.taut_json("latency")
        self.assert_percentiles(answer["series"][0], latencies)
        self.assertAlmostEqual(answer["series"][0]["capacity"], 1e6 * len(WORK) / sum(WORK), delta=1)
        self.assertIn("fixed rate", answer["measured_from"])
        self.assertEqual({part["part"]: part["slowest_ns"] for part in answer["parts"]}["handle"], 2500000)

    def test_requests_keep_their_times_whatever_the_speed(self):
        self.write("run.taut", one_thread(WORK, steadily)[0])
        for percent in 25, 50, -25:
            works = [work * (100 - percent) // 100 for work in WORK]
            self.assert_percentiles(self.predicted(f"--faster=handle={percent}%"), one_thread(works, steadily)[1])

    def test_a_client_that_waits_keeps_its_think_time(self):
        self.write("run.taut", one_thread([1000 + 100 * i for i in range(100)], lambda _, reply: reply + 300)[0])
        predicted = self.predicted("--faster=handle=50%")
        works = [500 + 50 * i for i in range(100)]
        self.assert_percentiles(predicted, works)
        self.assertAlmostEqual(predicted["rate"], 1e8 / (sum(works) + 99 * 300), delta=1)

    def test_workers_on_one_socket_are_a_pool(self):
        lines, free = ["0 t2 start pid=1 tid=2 parent=t1"], {"t1": 0, "t2": 0}
        for number in range(100):
            thread = min(free, key=free.get)
            more, free[thread] = serving(thread, free[thread], 1000 * (number + 1), 1500)
            lines += more
        for thread, time in free.items():
            lines += [f"{time}us {thread} wait read object=socket:client", f"102ms {thread} resume", f"102ms {thread} exit"]
        self.write("run.taut", HEAD + "\n".join(lines) + "\n")
        self.assert_percentiles(self.predicted("--workers=1"), [1500 + 500 * i for i in range(100)])
        self.assertAlmostEqual(self.predicted("--workers=4")["capacity"], 4e6 / 1500, delta=100)

    def test_the_report_leads_with_latency(self):
        self.write("run.taut", one_thread(WORK, lambda number, _: 100000 * (number + 1))[0])
        answer = self.taut_json("report")
        self.assertIn("A server at under 1% of its capacity", answer["verdict"])
        best = answer["latency"]["fixes"][0]
        self.assertEqual((best["target"], round(best["gain"], 2)), ("handle", 0.5))
        self.assertRegex(self.taut("report").stdout, r"1  handle .* 50%")

    def test_a_server_that_never_waited_is_warned_of(self):
        self.write("run.taut", one_thread(WORK, lambda *_: 0)[0])
        self.assertIn("hardly ever waited", " ".join(self.taut_json("latency")["warnings"]))

    def test_a_client_is_no_server(self):
        trace = one_thread(WORK, steadily)[0]
        self.write("run.taut", trace.replace(HEAD, HEAD + "0 t1 wait connect object=socket:client\n0 t1 resume\n"))
        self.assertNotIn("is_server", self.taut_json("report"))
        self.assertIn("answered no requests", self.taut("latency").stdout)

    def latency(self, trace, *options):
        return self.taut_json("latency", self.write("run.taut", trace), *options)

    def test_a_request_that_is_late_after_its_accept_holds_up_no_others(self):
        self.assertGreater(self.latency(connections(late=[30]))["fixes"][0]["p99_gain"], 0.45)

    def test_a_thread_for_each_connection(self):
        answer = self.latency(connections(new_threads=True))
        self.assertGreater(answer["series"][0]["capacity"], 2000)
        self.assertEqual({part["part"]: part["median_ns"] for part in answer["parts"]},
                         {"sleeping, in handle": 4000000, "sleeping, in set_up": 500000})

    def test_a_length_and_a_body_of_one_size_are_one_request(self):
        trace = kept_alive((READ, 0, 5000), (READ, 5000, 5000), (WRITE, 6000, 6000), (WRITE, 7000, 7000))
        self.assertEqual(self.latency(trace)["series"][0]["count"], 20)

    def test_a_heartbeat_is_no_part_of_a_reply(self):
        answer = self.latency(kept_alive(
            ("poll timeout=3ms", 0, 3000, "status=timeout"), (WRITE, 3000, 3000), ("poll timeout=9ms", 3000, 9000, "value=1"),
            (READ, 9000, 9000), (WRITE, 10000, 10000)))
        (series,) = answer["series"]
        self.assertIn("after 19 replies a timer sent more", " ".join(answer["warnings"]))
        self.assertEqual((series["median_ns"], round(series["capacity"], -2)), (1000000, 1000))

    def test_waiting_for_the_client_is_warned_of(self):
        answer = self.latency(kept_alive((READ, 0, 1000), (READ, 1000, 6000), (WRITE, 7000, 7000)))
        self.assertIn("includes waiting for the client", " ".join(answer["warnings"]))

    def test_a_range_keeps_which_connections_are_served(self):
        trace = kept_alive((READ, 0, 7000), ("write object=socket:db", 7000, 7000),
                           ("read object=socket:db stack=main;query;receive", 7000, 9000), (WRITE, 9000, 9000))
        trace = trace.replace(HEAD, HEAD + "9500us t1 sample main\n" + call("t1", "connect object=socket:db", 0, 0, ""))
        answer = self.latency(trace, "--from=8ms")
        self.assertEqual([(row["name"], row["median_ns"]) for row in answer["series"]], [("requests on port", 2000000)])
        self.assertEqual({fix["target"]: fix["where"] for fix in answer["fixes"]}["receive"], "reading db")

    def rate(self, trace, *options):
        self.write("run.taut", "run millicores=8000\n" + trace)
        row, = self.taut_json("whatif", *options)["latency"]["predictions"]
        return round(row["baseline"]), round(row["predicted"])

    def test_threads_that_pass_a_progress_point_only_twice(self):
        trace = "".join(f"0ms t{n} start\n50ms t{n} sample work weight=100ms\n100ms t{n} progress done\n"
                        f"150ms t{n} sample work weight=100ms\n200ms t{n} progress done\n200ms t{n} exit\n" for n in range(1, 9))
        self.assertEqual(self.rate(trace, "--faster=work=50%"), (80, 160))

    def test_threads_that_work_until_they_are_cut_off_each_keep_their_pace(self):
        trace = "0ms t1 start pid=1 tid=1\n0ms t1 wait sleep stack=main\n200ms t1 resume\n200ms t1 exit\n"
        for n, function in (2, "left"), (3, "right"):
            trace += f"0ms t{n} start pid=1 tid={n} parent=t1\n200ms t{n} exit\n" + "".join(
                f"{ms - 1}ms t{n} sample {function} weight=2ms\n{ms}ms t{n} progress done\n" for ms in range(2, 200, 2))
        self.assertEqual(self.rate(trace, "--faster=left=50%"), (1000, 1500))
        self.assertEqual(self.rate(trace, "--faster=left=-100%"), (1000, 750))

    def test_regions_spans_and_progress_points(self):
        lines = []
        for i in range(50):
            lines += [f"{4 * i}ms t1 span_begin job id={i}", f"{4 * i + 1}ms t1 enter step", f"{4 * i + 3}ms t1 leave step",
                      f"{4 * i + 4}ms t1 span_end job id={i}", f"{4 * i + 4}ms t1 progress done"]
        self.write("run.taut", HEAD + "\n".join(lines) + "\n200ms t1 exit\n")
        answer = self.taut_json("whatif", "--faster=region:step=50%")
        self.assertNotIn("is_server", answer)
        rows = {(row["name"], row["measure"]): (round(row["baseline"]), round(row["predicted"]))
                for row in answer["latency"]["predictions"]}
        self.assertEqual(rows["span:job", "median_ns"], (4000000, 3000000))
        self.assertEqual(rows["region:step", "p99_ns"], (2000000, 1000000))
        self.assertEqual(rows["progress:done", "rate"], (250, 333))
