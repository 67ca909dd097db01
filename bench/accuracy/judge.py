"""Puts each question to `taut whatif` on the stored recordings, and holds the answers against the stored truths."""
import json
import subprocess
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor
from statistics import mean, median

from suite import Failure

Limits = namedtuple("Limits", "mean_error worst_error share_in_range median_width")
LIMITS = {
    "made": Limits(2, 5, 0.8, 6),
    "real": Limits(5, 10, 0.6, 15),
    "hidden": Limits(100, 100, 1, 40),
    "generated": Limits(2, 100, 0.9, 6),
}
# The truth is itself measured, so a range may miss it by this much.
SLACK_POINTS = 1.5
TIME_LIMIT_S = 60


def predicted(taut, trace, question):
    """The gain and the ends of its range, in points."""
    name, value = question.split("=")
    flags = [f"--{name}", value] if name in ("cores", "workers") else ["--faster", question]
    try:
        done = subprocess.run([taut, "whatif", trace, "--json", *flags], capture_output=True, text=True,
                              timeout=TIME_LIMIT_S)
        if done.returncode:
            raise Failure(" ".join(done.stderr.split()) or f"whatif ended with status {done.returncode}")
        answer = json.loads(done.stdout)
        return [100 * answer[key] for key in ("gain", "low", "high")]
    except (subprocess.TimeoutExpired, ValueError, KeyError) as error:
        raise Failure(f"no answer from whatif: {error!r}") from error


def row_for(store, question, taut):
    program, truth = store.program, store.truth(question)
    row = {"program": program.name, "group": program.group, "kind": program.kind, "question": question,
           "wall_s": truth.wall_s, "truth": truth.gain, "spread": truth.spread, "is_steady": truth.is_steady()}
    if question.endswith("%"):
        row["flat"] = truth.flat
    if not taut:
        return row
    try:
        answers = sorted(predicted(taut, trace, question) for trace in store.traces())
        if not answers:
            raise Failure("no recording: run `check measure --taut`")
    except Failure as failure:
        return row | {"failure": str(failure)}
    gain, low, high = answers[len(answers) // 2]
    return row | {"gain": gain, "low": low, "high": high, "error": gain - truth.gain,
                  "in_range": low - SLACK_POINTS <= truth.gain <= high + SLACK_POINTS}


def rows_for(stores, taut, jobs):
    asked = [(store, question) for store in stores for question in store.program.ask if store.round_count(question)]
    with ThreadPoolExecutor(jobs) as pool:
        return list(pool.map(lambda pair: row_for(*pair, taut), asked))


def summary_of(kind, rows):
    """A question that got no answer fails the whole kind."""
    summary = {"kind": kind, "questions": len(rows), "unanswered": sum("failure" in row for row in rows),
               "unsteady": sum(not row["is_steady"] for row in rows)}
    if flat_errors := [abs(row["flat"] - row["truth"]) for row in rows if "flat" in row]:
        summary |= {"flat_mean_error": mean(flat_errors), "flat_worst_error": max(flat_errors)}
    if summary["unanswered"]:
        summary["passes"] = False
    if answered := [row for row in rows if "gain" in row]:
        errors, limits = [abs(row["error"]) for row in answered], LIMITS[kind]
        found = Limits(mean(errors), max(errors), mean(row["in_range"] for row in answered),
                       median(row["high"] - row["low"] for row in answered))
        holds = (found.mean_error <= limits.mean_error and found.worst_error <= limits.worst_error
                 and found.share_in_range >= limits.share_in_range and found.median_width <= limits.median_width)
        summary |= found._asdict() | {"limits": limits._asdict(), "passes": holds and not summary["unanswered"]}
    return summary


def summaries_of(rows):
    return [summary_of(kind, of_kind) for kind in LIMITS if (of_kind := [row for row in rows if row["kind"] == kind])]


def cells_of(row):
    figures = [f"{row[key]:z.1f}" if key in row else "" for key in ("truth", "spread", "flat", "gain", "error")]
    note = row.get("failure", "")
    if "gain" in row:
        note = f"{row['low']:z.1f} to {row['high']:z.1f}" + ("" if row["in_range"] else " (missed)")
    return [row["program"], row["question"], *figures, note + ("" if row["is_steady"] else " (unsteady truth)")]


def sentence_of(summary):
    parts = [f"{summary['kind']}: {summary['questions']} questions"]
    if summary["unsteady"]:
        parts.append(f"{summary['unsteady']} unsteady truths")
    if "flat_mean_error" in summary:
        parts.append("flat profile: mean error {flat_mean_error:.1f}, worst {flat_worst_error:.1f}".format(**summary))
    if "mean_error" in summary:
        parts.append("taut: mean error {mean_error:.1f}, worst {worst_error:.1f}, {share_in_range:.0%} in range, "
                     "median width {median_width:.1f}".format(**summary))
    if summary["unanswered"]:
        parts.append(f"{summary['unanswered']} unanswered")
    if "passes" in summary:
        parts.append("passes" if summary["passes"] else "fails")
    return "; ".join(parts)


def render(rows, summaries, style):
    if style == "json":
        return json.dumps({"rows": rows, "summaries": summaries}, indent=1)
    table = [["program", "question", "truth", "spread", "flat", "taut", "error", "range"], *map(cells_of, rows)]
    sentences = [sentence_of(summary) for summary in summaries]
    if style == "markdown":
        table.insert(1, ["---"] * 2 + ["---:"] * 5 + ["---"])
        lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |" for cells in table]
        return "\n".join([*lines, "", *(f"- {sentence}" for sentence in sentences)])
    lines = ["{:27} {:23}{:>7}{:>7}{:>7}{:>7}{:>7}  {}".format(*cells).rstrip() for cells in table]
    return "\n".join([*lines, "", *sentences])
