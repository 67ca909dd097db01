#!/usr/bin/env python3
"""compare.py BENCH_SYMBOLS FILE...: names 3,000 random instructions of each file, beside binutils' addr2line.

Prints both times, as medians of interleaved runs, and how often the two give the same chain of inlined lines.
"""

import collections
import random
import re
import statistics
import subprocess
import sys
import time

COUNT = 3000
ROUNDS = 3


def instructions(path):
    listing = subprocess.check_output(["objdump", "-d", "--no-show-raw-insn", "-j", ".text", path], text=True)
    return re.findall(r"^ *([0-9a-f]+):\t(?!.*(?:nop|int3|xchg +%ax))", listing, re.MULTILINE)


def timed(command, addresses):
    start = time.perf_counter()
    output = subprocess.run(command, input="\n".join(addresses), text=True, capture_output=True, check=True).stdout
    return time.perf_counter() - start, output


def our_lines(output):
    chains = collections.defaultdict(list)
    for row in output.splitlines():
        fields = row.split("\t")
        chains[int(fields[0])].append(int(fields[-1]))
    return [chains[number] for number in sorted(chains)]


def peer_lines(output):
    blocks = re.split(r"^0x[0-9a-f]+\n", output, flags=re.MULTILINE)[1:]
    return [[int(re.search(r":(\d*)[^:]*$", row)[1] or 0) for row in block.splitlines()[1::2]] for block in blocks]


def compare(tool, path):
    everything = instructions(path)
    addresses = random.Random(1).sample(everything, min(COUNT, len(everything)))
    commands = [[tool, path], [tool, path, "--lines"], ["addr2line", "-aifCe", path]]
    rounds = [[timed(command, addresses) for command in commands] for _ in range(ROUNDS)]
    default, lines, peer = (1000 * statistics.median(seconds for seconds, _ in runs) for runs in zip(*rounds))
    same = sum(a == b for a, b in zip(our_lines(rounds[0][1][1]), peer_lines(rounds[0][2][1])))
    print(
        f"{path}: {default:.0f} ms, {lines:.0f} ms with the system's lines; addr2line {peer:.0f} ms; "
        f"the same lines for {same} of {len(addresses)}"
    )


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    for file in sys.argv[2:]:
        compare(sys.argv[1], file)
