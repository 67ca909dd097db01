#!/usr/bin/env python3
"""Prints a random C program with a known answer, and its questions: generate.py SEED

A program is a row of phases, some of them side by side. Phases share no object, queues form chains, and locks are
taken in one order, so no program can deadlock. Each phase estimates its own length, only to size its loops.
"""
import argparse
import random
from collections import namedtuple
from dataclasses import dataclass

RUN_US = 250_000
# A question is about a function that is busy for at least this share of the run.
LEAST_SHARE = 0.25

Generated = namedtuple("Generated", "source questions cores")


@dataclass
class Function:
    name: str
    macro: str  # WORK or WAIT.
    us: int
    salt: int | None  # Varies the length from call to call; None keeps it fixed.
    busy_us: float = 0

    def call(self, item="i"):
        size = "" if self.salt is None else f" * size_of({self.salt} + {item})"
        return f"{self.name}({self.us}{size});"


def cpu_us(functions):
    return sum(function.us for function in functions if function.macro == "WORK")


def block(head, lines):
    return [head + " {", *("\t" + line for line in lines), "}"]


def loop(count, lines):
    return block(f"for (int i = 0; i < {count}; i++)", lines)


def locked(mutex, lines):
    return [f"pthread_mutex_lock(&{mutex});", *lines, f"pthread_mutex_unlock(&{mutex});"]


class Builder:
    """Each phase method takes its time in microseconds, declares what it needs, and returns its statements."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.functions, self.declarations, self.pool_sizes = [], [], []
        self.name_count = 0

    def name(self, stem):
        self.name_count += 1
        return f"{stem}_{self.name_count}"

    def function(self, stem, least_us, most_us, wait_chance=0.0):
        macro = "WAIT" if self.random.random() < wait_chance else "WORK"
        salt = self.random.randrange(10**6) if self.random.random() < 0.75 else None
        self.functions.append(Function(self.name(stem), macro, self.random.randint(least_us, most_us), salt))
        return self.functions[-1]

    def variable(self, kind, stem, value=None):
        name = self.name(stem)
        self.declarations.append(f"static {kind} {name}{f' = {value}' if value else ''};")
        return name

    def mutex(self):
        return self.variable("pthread_mutex_t", "mutex", "PTHREAD_MUTEX_INITIALIZER")

    def fifo(self):
        return self.variable("struct fifo", "queue", f"FIFO_INIT({self.random.choice([1, 2, 3, 4, 8, 16, 64])})")

    def entry(self, stem, lines):
        name = self.name(stem)
        self.declarations.append("\n".join(block(f"static void *{name}(void *rank)", [*lines, "return rank;"])))
        return name

    def team(self, stem, size, lines):
        """The statements that start and join `size` threads."""
        team = self.variable("struct team", "team")
        return f"team_start(&{team}, {size}, {self.entry(stem, lines)});", f"team_join(&{team});"

    def pool_size(self, size):
        self.pool_sizes.append(size)
        return f'setting("WORKERS", {size})'

    @staticmethod
    def repeats(budget_us, step_us, functions, calls_each=1):
        """How many steps fill the time, given that two cores run them. Notes how busy that keeps each function."""
        count = max(2, round(budget_us / max(step_us, calls_each * cpu_us(functions) / 2)))
        for function in functions:
            function.busy_us = function.us * count * calls_each
        return count

    def serial(self, budget_us, stem="serial", wait_chance=0.0):
        step = self.function(stem, 2000, 12000, wait_chance)
        return loop(self.repeats(budget_us, step.us, [step]), [step.call()])

    def sleeps(self, budget_us):
        return self.serial(budget_us, "sleep", 1.0)

    def chain(self, budget_us, widths):
        """A source, then a stage of each width, joined by queues. A width above one is a pool."""
        source = self.function("source", 200, 2000, 0.25)
        stages = [self.function("task" if width > 1 else "stage", 500 * width, 2500 * width, 0.25 + 0.1 * width)
                  for width in widths]
        step_us = max(source.us, *(stage.us / width for stage, width in zip(stages, widths)))
        count = self.repeats(budget_us, step_us, [source, *stages])
        queues, starts, ends = [self.fifo() for _ in stages], [], []
        for index, (stage, width, queue) in enumerate(zip(stages, widths, queues)):
            pass_on = [f"fifo_push(&{following}, i);" for following in queues[index + 1:index + 2]]
            body = block(f"for (int i; fifo_pop(&{queue}, &i);)", [stage.call(), *pass_on])
            start, join = self.team("run_stage", self.pool_size(width) if width > 1 else 1, body)
            starts.append(start)
            ends += [f"fifo_close(&{queue});", join]
        return [*starts, *loop(count, [source.call(), f"fifo_push(&{queues[0]}, i);"]), *ends]

    def pipeline(self, budget_us):
        return self.chain(budget_us, [1] * self.random.randint(1, 3))

    def pool(self, budget_us):
        return self.chain(budget_us, [self.random.randint(2, 4)] + [1] * self.random.randint(0, 1))

    def tickets(self, budget_us):
        size, task = self.random.randint(2, 4), self.function("ticket", 1000, 4000, 0.4)
        count = self.repeats(budget_us, task.us / size, [task])
        take = locked(self.mutex(), [f"int i = {self.variable('int', 'next')}++;"])
        body = block("for (;;)", [*take, f"if (i >= {count})", "\tbreak;", task.call()])
        return [*self.team("run_tickets", self.pool_size(size), body)]

    def contend(self, budget_us):
        size = self.random.choice([2, 2, 3, 4])
        outside = self.function("outside", 400, 2000, 0.3)
        held = [self.function("inside", 200, 1200, 0.15) for _ in range(self.random.choice([1, 1, 2]))]
        held_us, item, section = sum(function.us for function in held), "1000 * rank_of(rank) + i", []
        count = self.repeats(budget_us, max(size * held_us, held_us + outside.us), [outside, *held], size)
        for function in held:
            section = locked(self.mutex(), [function.call(item), *section])
        return [*self.team("run_contender", size, loop(count, [outside.call(item), *section]))]

    def limited(self, budget_us):
        size = self.random.randint(3, 5)
        tokens, semaphore = self.random.randint(1, size - 1), self.variable("sem_t", "tokens")
        free, held = self.function("unlimited", 400, 2000), self.function("limited", 1000, 3500, 0.7)
        count = self.repeats(budget_us, max(size * held.us / tokens, free.us + held.us), [free, held], size)
        item = "1000 * rank_of(rank) + i"
        body = [free.call(item), f"sem_wait(&{semaphore});", held.call(item), f"sem_post(&{semaphore});"]
        return [f"sem_init(&{semaphore}, 0, {tokens});", *self.team("run_client", size, loop(count, body))]

    def hand_over(self, budget_us):
        """A bounded buffer made of two semaphores."""
        fill, drain = self.function("fill", 600, 3000, 0.25), self.function("drain", 600, 3000, 0.25)
        slots = self.random.choice([1, 2, 4, 8])
        count = self.repeats(budget_us, max(fill.us, drain.us) if slots > 1 else fill.us + drain.us, [fill, drain])
        free, full = self.variable("sem_t", "free"), self.variable("sem_t", "full")
        body = [f"sem_wait(&{full});", drain.call(), f"sem_post(&{free});"]
        start, join = self.team("run_drain", 1, loop(count, body))
        return [f"sem_init(&{free}, 0, {slots});", f"sem_init(&{full}, 0, 0);", start,
                *loop(count, [f"sem_wait(&{free});", fill.call(), f"sem_post(&{full});"]), join]

    def unequal_parts(self, stem, least_us, most_us):
        """Two parts on cores and perhaps one that waits. Three short ones on two cores have no steady length."""
        chances = [0.0, 0.2] + [1.0] * self.random.randint(0, 1)
        return [self.function(stem, least_us, most_us, chance) for chance in chances]

    def barrier_steps(self, budget_us):
        parts, barrier = self.unequal_parts("step", 1500, 6000), self.variable("pthread_barrier_t", "barrier")
        count = self.repeats(budget_us, 1.1 * max(part.us for part in parts), parts)
        body = [line for rank, part in enumerate(parts)
                for line in block(f"if (rank_of(rank) == {rank})", [part.call()])]
        team = self.team("run_steps", len(parts), loop(count, [*body, f"pthread_barrier_wait(&{barrier});"]))
        return [f"pthread_barrier_init(&{barrier}, NULL, {len(parts)});", *team]

    def fork_join(self, budget_us):
        parts, combine = self.unequal_parts("branch", 5000, 16000), self.function("combine", 1000, 6000)
        count = self.repeats(budget_us, max(part.us for part in parts) + combine.us, [*parts, combine])
        current = self.variable("int", "round")
        starts, joins = zip(*(self.team("run_branch", 1, [part.call(current)]) for part in parts))
        return loop(count, [f"{current} = i;", *starts, *joins, combine.call()])

    def parallel_phase(self, budget_us):
        kinds = [self.pipeline, self.pipeline, self.pool, self.pool, self.tickets, self.contend, self.contend,
                 self.limited, self.hand_over, self.barrier_steps, self.fork_join]
        kind = self.random.choice(kinds)
        return [f"/* {kind.__name__} */", *kind(budget_us)]

    def side_by_side(self, budget_us):
        other = self.random.choice([self.serial, self.sleeps, self.parallel_phase])
        start, join = self.team("run_beside", 1, other(budget_us * self.random.uniform(0.4, 0.9)))
        return ["/* side by side */", start, *self.parallel_phase(budget_us * 0.7), join]

    def phases(self):
        count = self.random.choice([1, 1, 2, 2, 3])
        kinds = self.random.choices([self.parallel_phase, self.side_by_side], [3, 1], k=count)
        shares = {index: self.random.uniform(1, 2) for index in range(len(kinds))}
        if self.random.random() < 0.5:
            shares[len(kinds)] = self.random.uniform(0.3, 0.8)
            kinds.append(self.random.choice([self.serial, self.serial, self.sleeps]))
        phases = [kind(RUN_US * shares[index] / sum(shares.values())) for index, kind in enumerate(kinds)]
        self.random.shuffle(phases)
        return [line for phase in phases for line in phase]

    def questions(self, cores):
        least_us = min(LEAST_SHARE * RUN_US, max(function.busy_us for function in self.functions))
        busy = [function for function in self.functions if function.busy_us >= least_us]
        # A random order in which the busier functions tend to come first.
        busy.sort(key=lambda function: self.random.expovariate(function.busy_us))
        questions = [f"{function.name}={self.random.randrange(25, 101, 5)}%" for function in busy[:2]]
        chance = self.random.random()
        if cores == 1 or chance < 0.12:
            return [questions[0], f"cores={3 - cores}"]
        # With several pools, "workers" would not say which.
        if len(self.pool_sizes) == 1 and chance < 0.6:
            sizes = [size for size in range(1, 7) if size != self.pool_sizes[0]]
            return [questions[0], f"workers={self.random.choice(sizes)}"]
        return questions if chance < 0.85 else questions[:1]


def program(seed):
    builder = Builder(seed)
    main = block("int main(void)", builder.phases())
    cores = 1 if builder.random.random() < 0.1 else 2
    questions = builder.questions(cores)
    sections = [f"/* Seed {seed}. Cores: {cores}. Questions: {' '.join(questions)} */",
                '#include "fifo.h"\n#include "team.h"\n#include "work.h"\n#include <semaphore.h>',
                "\n".join(f"{function.macro}({function.name})" for function in builder.functions),
                *builder.declarations, "\n".join(main)]
    return Generated("\n\n".join(sections) + "\n", questions, cores)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("seed", type=int)
    print(program(parser.parse_args().seed).source, end="")
