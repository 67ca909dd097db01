"""Runs programs for their true answers and records them, adding only what their store lacks."""
import contextlib
import os
import queue
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from store import Run
from suite import Failure

MAX_STOLEN_SHARE, MAX_TRIES, TIME_LIMIT_S = 0.025, 8, 30
# The programs read these, so a value left in the caller's environment would change every answer.
SETTINGS = ("FASTER", "WORKERS", "THREADS", "LENGTH", "SWAPPED", "INJECT")


def usable_cpus():
    """The allowed CPUs, with every core's first hardware thread before any core's second."""
    def place_in_core(cpu):
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        return siblings.exists() and siblings.read_text().replace("-", ",").split(",")[0].strip() != str(cpu)

    return sorted(os.sched_getaffinity(0), key=lambda cpu: (place_in_core(cpu), cpu))


def stolen_seconds(cpus):
    names = {f"cpu{cpu}" for cpu in cpus}
    rows = (line.split() for line in Path("/proc/stat").read_text().splitlines())
    return sum(int(row[8]) for row in rows if row[0] in names) / os.sysconf("SC_CLK_TCK")


def kill_group(pid):
    with contextlib.suppress(ProcessLookupError):
        os.killpg(pid, signal.SIGKILL)


def timed_once(argv, env, cpus, scratch):
    count, errors = scratch / "injected.count", scratch / "stderr"
    count.write_bytes(bytes(8))
    env = {name: value for name, value in os.environ.items() if name not in SETTINGS} | env
    os.sched_setaffinity(0, cpus)  # Binds only this thread, and the child inherits it.
    with errors.open("wb") as stderr:
        stolen_s, start_s = stolen_seconds(cpus), time.perf_counter()
        child = subprocess.Popen(argv, env=env, cwd=scratch, process_group=0, stdin=subprocess.DEVNULL,
                                 stdout=subprocess.DEVNULL, stderr=stderr)
    watchdog = threading.Timer(TIME_LIMIT_S, kill_group, [child.pid])
    watchdog.start()
    _, status, usage = os.wait4(child.pid, 0)
    wall_s = time.perf_counter() - start_s
    watchdog.cancel()
    child.returncode = os.waitstatus_to_exitcode(status)
    if status:
        how = f"ran past {TIME_LIMIT_S} s" if wall_s >= TIME_LIMIT_S else f"ended with status {child.returncode}"
        raise Failure(f"{shlex.join(argv)} {how}: {errors.read_text(errors='replace').strip()[-600:]}")
    injected_s = int.from_bytes(count.read_bytes(), sys.byteorder) / 1e6
    return Run(wall_s, usage.ru_utime + usage.ru_stime, injected_s, stolen_seconds(cpus) - stolen_s)


def timed(argv, env, cpus, scratch):
    """Repeats a run from which the hypervisor stole time. The allowance is for two CPUs and grows with more."""
    for _ in range(MAX_TRIES):
        run = timed_once(argv, env, cpus, scratch)
        if run.stolen_s <= MAX_STOLEN_SHARE * max(run.wall_s, 0.5) * max(1, len(cpus) / 2):
            return run
    print(f"busy machine: {run.stolen_s / run.wall_s:.0%} stolen from {shlex.join(argv)}", file=sys.stderr)
    return run


def for_real(question, program):
    """The environment and the core count that make the question come true."""
    name, value = question.split("=")
    if name == "cores":
        return program.env, int(value)
    change = {"WORKERS": value} if name == "workers" else {"FASTER": f"{name}:{value.rstrip('%')}"}
    return program.env | change, program.cores


@dataclass
class Plan:
    runs: int
    recordings: int
    taut: str | None
    record_options: list[str]
    stop_at_s: float  # On the clock of time.monotonic(). No round starts after it.

    def open_questions(self, store):
        return [question for question in store.program.ask if store.round_count(question) < self.runs]

    def lacks_recording(self, store):
        return self.taut and len(store.traces()) < self.recordings

    def is_done(self, store):
        return not self.open_questions(store) and not self.lacks_recording(store)


def measure_round(store, plan, cpus, scratch):
    program = store.program
    argv = shlex.split(program.run)
    if questions := plan.open_questions(store):
        before = timed(argv, program.env, cpus[:program.cores], scratch)
        for question in questions:
            env, cores = for_real(question, program)
            store.add_round(question, before, timed(argv, env, cpus[:cores], scratch))
    if plan.lacks_recording(store):
        record = [plan.taut, "record", "--quiet", *plan.record_options, "-o", "run.taut", "--", *argv]
        timed(record, program.env, cpus[:program.cores], scratch)
        names = (store.folder / f"{number}.taut" for number in range(1, plan.recordings + 1))
        (scratch / "run.taut").rename(next(name for name in names if not name.exists()))


def measure_program(store, files, plan, cpus):
    """Returns False if the program or the recorder failed."""
    with tempfile.TemporaryDirectory(dir=store.folder) as scratch:
        for file in files:
            Path(scratch, file.name).hardlink_to(file)  # zstd refuses a symbolic link.
        try:
            while not plan.is_done(store) and time.monotonic() < plan.stop_at_s:
                measure_round(store, plan, cpus, Path(scratch))
        except (Failure, OSError) as error:
            print(f"failed {store.program.name}: {error}", file=sys.stderr)
            return False
    if plan.is_done(store):
        print(f"measured {store.program.name}", file=sys.stderr)
    return True


def side_by_side(work, plan, cpu_sets):
    """Measures each (store, files) on whichever set of CPUs is free. Returns how many failed."""
    free_sets = queue.SimpleQueue()
    for cpus in cpu_sets:
        free_sets.put(cpus)

    def measure_one(item):
        cpus = free_sets.get()
        try:
            return measure_program(*item, plan, cpus)
        finally:
            free_sets.put(cpus)

    with ThreadPoolExecutor(len(cpu_sets)) as pool:
        try:
            return list(pool.map(measure_one, work)).count(False)
        except KeyboardInterrupt:
            plan.stop_at_s = 0
            raise


def measure(work, plan, cpus, jobs):
    """Programs that fit two CPUs run `jobs` at a time, then the wider ones alone. Returns how many failed."""
    narrow = [item for item in work if item[0].program.cores_needed() <= 2]
    wide = [item for item in work if item[0].program.cores_needed() > 2]
    pairs = [cpus[2 * job:2 * job + 2] for job in range(jobs)]
    return side_by_side(narrow, plan, pairs) + side_by_side(wide, plan, [cpus])
