"""What the tests of the recorder share: reading a trace back, and programs and launchers to record."""

import functools
import json
import os
import re
import shlex
import signal
import subprocess
import time
from types import SimpleNamespace

from support import TAUT, TIMEOUT_SECONDS, TautCase

NANOSECONDS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9}

# burn(ms) uses that much of the thread's CPU time, however busy the machine is.
PRELUDE = r"""
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#define FUNCTION __attribute__((noipa, optimize("no-optimize-sibling-calls")))
static inline long cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}
FUNCTION static void burn(long ms)
{
    for (long end = cpu_ms() + ms; cpu_ms() < end;)
        for (int i = 0; i < 300000; i++) __asm__ volatile("" : "+r"(i));
}
"""

# Works for a while, says so, and then goes on working until its input ends.
UNTIL_END_OF_INPUT = PRELUDE + r"""
#include <poll.h>
static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;
static void *patient(void *unused) { pthread_mutex_lock(&held); return unused; }
int main(void)
{
    pthread_t thread;
    pthread_mutex_lock(&held);
    pthread_create(&thread, NULL, patient, NULL);
    pthread_setname_np(thread, "patient");
    burn(100);
    printf("%d\n", getpid());
    fflush(stdout);
    while (poll(&(struct pollfd){ 0, POLLIN }, 1, 0) <= 0) burn(5);
    pthread_mutex_unlock(&held);
    pthread_join(thread, NULL);
    puts("finished");
    return 7;
}
"""

# Runs a command as a container does that refuses perf events.
DENY_PERF = r"""
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, 2, &(struct sock_fprog){ 4, rules }))
        return 99;
    return execvp(argv[1], argv + 1);
}
"""


@functools.cache
def has_perf():
    return json.loads(subprocess.run([TAUT, "doctor", "--json"], capture_output=True).stdout)["sampler"] == "perf"


def nanoseconds(text):
    number, unit = re.fullmatch(r"([\d.]+)(\w+)", text).groups()
    return round(float(number) * NANOSECONDS[unit])


class Record(SimpleNamespace):
    def __getattr__(self, name):
        return None  # The text form leaves out a field that is zero.


class Trace:
    """The records that `taut dump` prints. A record's own kind is `type`, and its fields are text."""

    def __init__(self, text):
        self.records = [self.parse(shlex.split(line) if '"' in line else line.split()) for line in text.splitlines()]
        self.stacks = {stack.id: stack for stack in self.all("stack")}
        self.functions = {symbol.frame: symbol.function for symbol in self.all("symbol")}
        self.notes = " ".join(note.text for note in self.all("note"))

    @staticmethod
    def parse(words):
        time_ns = nanoseconds(words.pop(0)) if words[0][0].isdigit() else None
        thread = words.pop(0) if re.fullmatch(r"t\d+", words[0]) else None
        return Record(type=words[0], time_ns=time_ns, thread=thread, **dict(word.split("=", 1) for word in words[1:]))

    def all(self, kind):
        return [record for record in self.records if record.type == kind]

    def one(self, kind):
        (record,) = self.all(kind)
        return record

    def entries(self, stack):
        """From the innermost."""
        while stack:
            yield self.stacks[stack]
            stack = self.stacks[stack].caller

    def names(self, stack):
        return [self.functions.get(entry.frame) for entry in self.entries(stack)]

    def samples_in(self, function):
        return [sample for sample in self.all("sample") if function in self.names(sample.stack)]


class RecorderCase(TautCase):
    def need_perf(self):
        if not has_perf():
            self.skipTest("this machine refuses perf events")

    def trace(self, name="run.taut"):
        return Trace(self.taut("dump", name).stdout)

    def record(self, *arguments, **options):
        self.taut("record", "--quiet", *arguments, **options)
        return self.trace()

    def sampled_stacks(self):
        """Each sample's functions as loaded, root first. An inferred one ends in "?", and a cut stack begins "..."."""
        paths = {None: []}
        for number, caller, name, is_cut, is_inferred in self.taut_json(
                "sql", "run.taut", "select id, caller, name, is_cut, is_inferred from stacks order by id")["rows"]:
            paths[number] = (paths[caller] or ["..."] * is_cut) + [name + "?" * is_inferred]
        return [paths[stack] for stack, in self.taut_json("sql", "run.taut", "select stack from samples")["rows"]]

    def launched(self, launcher, *arguments):
        """Runs taut under a launcher."""
        return subprocess.run([*launcher, TAUT, *arguments], cwd=self.folder, stdin=subprocess.DEVNULL,
                              capture_output=True, text=True, timeout=TIMEOUT_SECONDS)

    def start(self, *command, **options):
        """Starts a command with pipes for its streams, in a process group that is killed after the test."""
        process = subprocess.Popen(command, cwd=self.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                   stderr=subprocess.PIPE, text=True, start_new_session=True, **options)
        self.addCleanup(self.stop, process)
        return process

    @staticmethod
    def stop(process):
        with process:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)

    def start_recording(self, *arguments, **options):
        """Records UNTIL_END_OF_INPUT. Returns taut's process and the program's id, once that has done some work."""
        taut = self.start(TAUT, "record", *arguments, "--", self.compile(UNTIL_END_OF_INPUT), **options)
        return taut, int(taut.stdout.readline())

    def wait_until(self, condition):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.02)
