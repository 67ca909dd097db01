#include "analysis/locks/locks.h"

#include "analysis/opportunities.h"
#include "cli/command.h"
#include "cli/figures.h"
#include "cli/input.h"
#include "cli/next.h"
#include "cli/output.h"
#include "cli/rows.h"
#include "cli/terminal.h"

#include <math.h>
#include <string.h>

enum {
	USUAL_LOCKS = 10,
	USUAL_WAKES = 8,
	USUAL_STUCK = 12,
	MAX_DETAILED = 3,
	LABEL_WIDTH = 13,
};
// A part of a wait that is worth a mention, and a lock's wait that is, beside the longest.
#define NOTABLE_SHARE 0.1

struct page {
	FILE *out;
	const struct answer *answer;
	struct string_set texts;
};

static void print_bold(const struct page *page, const char *text)
{
	fputs(style(page->out, STYLE_BOLD), page->out);
	terminal_write_wrapped(page->out, text, 0);
	fputs(style(page->out, STYLE_PLAIN), page->out);
}

static const char *stuck_text(struct page *page, struct row row)
{
	struct string_set *texts = &page->texts;
	const char *call = row_text(row, "call");
	const char *code = row_code(texts, row, "function", "place");
	const char *taken = row_code(texts, row, "holder_function", "holder_place");
	const char *text = string_set_format(texts, "Thread %s (%s) has waited %s%s%s", row_figure(row, "tid").text,
					     row_text(row, "name"), row_figure(row, "wait_ns").text, code ? " in " : "",
					     code ? code : "");
	if (row_text(row, "object"))
		text = string_set_format(texts, "%s for %s %s", text, strstr(call, "lock") ? "lock" : call,
					 row_text(row, "object"));
	if (!row_text(row, "holder_name"))
		return string_set_format(texts, "%s.", text);
	return string_set_format(texts, "%s%s thread %s (%s)%s%s%s.", text,
				 row_text(row, "object") ? ", held by" : " to join", row_figure(row, "holder_tid").text,
				 row_text(row, "holder_name"), taken ? ", which took it in " : "", taken ? taken : "",
				 row_number(row, "holder_has_ended") > 0 ? " and has ended" : "");
}

static void print_stuck(struct page *page, const struct table *stuck)
{
	size_t in_cycle = 0;
	while (in_cycle < stuck->row_count && table_get(stuck, in_cycle, "in_cycle").integer)
		in_cycle++;
	print_bold(page, !in_cycle       ? "The trace ends with threads that have stopped moving. They form no cycle."
			 : in_cycle == 1 ? "Deadlock: a thread waits for itself."
					 : string_set_format(&page->texts,
							     "Deadlock: %zu threads wait for each other in a cycle.",
							     in_cycle));
	for (struct row row = { stuck, 0 }; row.index < MIN(stuck->row_count, USUAL_STUCK); row.index++) {
		fputs(in_cycle && row.index == in_cycle ? "Also waiting:\n   " : "   ", page->out);
		terminal_write_wrapped(page->out, stuck_text(page, row), 3);
	}
	if (stuck->row_count > USUAL_STUCK)
		fprintf(page->out, "   … and %zu more: --table stuck\n", stuck->row_count - USUAL_STUCK);
	fputc('\n', page->out);
}

static const char *without_waits(struct page *page, const struct table *locks)
{
	struct row most = { locks, 0 };
	for (struct row lock = most; lock.index < locks->row_count; lock.index++)
		most = row_number(lock, "failed_tries") > row_number(most, "failed_tries") ? lock : most;
	if (!(row_number(most, "failed_tries") > 0))
		return "No thread ever waited for a lock.";
	return string_set_format(&page->texts,
				 "No thread blocked on a lock, but %s tries at %s found it taken. Time spent trying "
				 "again counts as work.",
				 row_figure(most, "failed_tries").text, row_text(most, "id"));
}

static const char *verdict(struct page *page, struct row lock)
{
	struct string_set *texts = &page->texts;
	if (!lock.table->row_count)
		return "This trace shows no lock in use.";
	if (row_number(lock, "contended") == 0)
		return without_waits(page, lock.table);
	if (cell_number(answer_get(page->answer, "wait_ns")) <
	    WORTHWHILE_GAIN * cell_number(answer_get(page->answer, "wall_ns")))
		return string_set_format(
			texts, "Locks hardly matter here: threads waited %s in all, in a run of %s; longest for %s.",
			figure_text(page->answer, "wait_ns").text, figure_text(page->answer, "wall_ns").text,
			row_text(lock, "id"));
	const char *text = string_set_format(texts, "Threads waited %s for lock %s, %s of their time",
					     row_figure(lock, "wait_ns").text, row_text(lock, "id"),
					     row_figure(lock, "wait_share").text);
	struct row holder = { row_table(lock, "holders"), 0 };
	if (row_number(lock, "hand_over_ns") > row_number(lock, "wait_ns") / 2)
		text = string_set_format(texts, "%s, mostly for the next holder to wake up", text);
	else if (holder.table && holder.table->row_count)
		text = string_set_format(texts, "%s, %s while the holder was in %s", text,
					 row_number(holder, "share") >= 0.5 ? "mostly" : "most often",
					 row_code(texts, holder, "function", "place"));
	if (isnan(row_number(lock, "gain")))
		return string_set_format(texts, "%s.", text);
	return string_set_format(
		texts, "%s. Holding it half as long would gain %s.", text,
		gain_text(row_number(lock, "gain"), row_number(lock, "low"), row_number(lock, "high")).text);
}

static void print_item(const struct page *page, const char *label, const char *text)
{
	if (!*text)
		return;
	fprintf(page->out, "   %-*s", LABEL_WIDTH - 3, label);
	terminal_write_wrapped(page->out, text, LABEL_WIDTH);
}

static const char *parts_of_wait(struct page *page, struct row lock)
{
	static const char *const parts[][2] = { { "holder_blocked_ns", "the holder was itself blocked" },
						{ "holder_preempted_ns", "the holder had no core" },
						{ "hand_over_ns", "it was being handed over" } };
	const char *text = "";
	for (size_t i = 0; i < 3; i++) {
		double share = row_number(lock, parts[i][0]) / row_number(lock, "wait_ns");
		if (share >= NOTABLE_SHARE)
			text = string_set_format(&page->texts, "%s%s%s for %s%s", text, *text ? "; " : "", parts[i][1],
						 percent_text(share).text, *text ? "" : " of the wait");
	}
	return text;
}

static void print_details(struct page *page, struct row lock)
{
	struct string_set *texts = &page->texts;
	bool is_group = row_number(lock, "instances") > 1;
	const char *heading = row_text(lock, "id");
	if (is_group)
		heading = string_set_format(texts, "%s, a group of %s", heading, row_figure(lock, "instances").text);
	if (!isnan(row_number(lock, "held_share")))
		heading = string_set_format(texts, "%s: %sheld for %s of the run", heading,
					    is_group ? "the busiest is " : "", row_figure(lock, "held_share").text);
	else if (row_table(lock, "wakers"))
		heading =
			string_set_format(texts, "%s: a bare futex, which shows only when a thread must wait", heading);
	fputc('\n', page->out);
	print_bold(page, heading);
	if (row_table(lock, "holders"))
		print_item(page, "Holder in", owners_text(texts, row_table(lock, "holders")));
	else
		print_item(page, "Woken by", owners_text(texts, row_table(lock, "wakers")));
	print_item(page, "Waits in", owners_text(texts, row_table(lock, "waiters")));
	print_item(page, "Note", parts_of_wait(page, lock));
}

static void print_text(FILE *out, const struct answer *answer, void *path)
{
	struct page page = { .out = out, .answer = answer };
	const struct table *locks = answer_table(answer, "locks");
	const struct table *wakes = answer_table(answer, "wakes");
	const struct table *stuck = answer_table(answer, "stuck");
	struct row first = { locks, 0 };
	if (stuck->row_count)
		print_stuck(&page, stuck);
	else
		print_bold(&page, verdict(&page, first));
	if (locks->row_count) {
		fputs(stuck->row_count ? "" : "\n", out);
		output_table(out, locks, USUAL_LOCKS);
	}
	for (struct row lock = first; lock.index < MIN(locks->row_count, MAX_DETAILED) && !stuck->row_count;
	     lock.index++)
		if (row_number(lock, "wait_ns") > NOTABLE_SHARE * row_number(first, "wait_ns"))
			print_details(&page, lock);
	if (wakes->row_count) {
		fputs("\nWho wakes whom:\n", out);
		output_table(out, wakes, USUAL_WAKES);
	}
	if (locks->row_count && row_number(first, "gain") >= WORTHWHILE_GAIN)
		fprintf(out, "\nNext: taut whatif%s --faster%s\n", next_file(&page.texts, path),
			next_word(&page.texts, string_set_format(&page.texts, "lock:%s=80%%", row_text(first, "id"))));
	string_set_deinit(&page.texts);
}

static struct error *ask(struct answers *trace, struct answer *answer)
{
	locks_answer(answers_model(trace), answers_replay(trace), answer);
	return NULL;
}

static struct error *run(char **operands, int *status)
{
	(void)status;
	return input_print(operands[0], ask, print_text);
}

const struct command locks_command = {
	.name = "locks",
	.usage = "[options] [FILE]",
	.summary = "Show who waits for which lock, and who was holding it",
	.description =
		"Gain is the run time saved if the lock were held half as long. Other tables: --table wakes or stuck.",
	.groups = { ANALYSIS_OPTIONS },
	.max_operands = 1,
	.run = run,
};
