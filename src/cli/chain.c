#include "cli/chain.h"

#include "base/memory.h"
#include "cli/figures.h"
#include "cli/output.h"
#include "cli/terminal.h"

#include <string.h>

enum {
	USUAL_OTHERS = 6
};

static const char *text_at(const struct table *table, size_t row, const char *key)
{
	struct cell cell = table_get(table, row, key);
	return cell.type == CELL_TEXT ? cell.text : NULL;
}

static const char *doing_text(struct string_set *texts, const struct table *links, size_t row)
{
	const char *function = text_at(links, row, "function");
	const char *place = text_at(links, row, "place");
	const char *state = text_at(links, row, "state");
	const char *doing = text_at(links, row, "waiting_for");
	if (!doing)
		doing = strcmp(state, "runnable") == 0 ? "waiting for a core" : state;
	if (strcmp(state, "stalled") == 0)
		doing = string_set_format(texts, "stalled: %s", doing);
	if (function)
		doing = string_set_format(texts, "%s in %s", doing, function);
	return place ? string_set_format(texts, "%s (%s)", doing, place) : doing;
}

void chain_print(FILE *out, const struct table *links, const struct table *alternatives, const char *departure,
		 const char *usual)
{
	const struct column columns[] = {
		{ "mark", " ", UNIT_TEXT },  { "thread", "Thread", UNIT_TEXT }, { "doing", "Is", UNIT_TEXT },
		{ "time", "Time", UNIT_NS }, { "usual", usual, UNIT_NS },       { "next", "Hands over by", UNIT_TEXT },
	};
	struct string_set texts = { 0 };
	struct table *shown = table_create("chain", columns, COUNT_OF(columns));
	for (size_t row = 0; row < links->row_count; row++) {
		const char *next = text_at(links, row, "hand_over");
		if (next && strcmp(text_at(links, row, "edge"), "weak") == 0)
			next = string_set_format(&texts, "%s (inferred)", next);
		TABLE_ROW(shown, cell_text(table_get(links, row, "departs").integer ? ">" : " "),
			  table_get(links, row, "thread"), cell_text(doing_text(&texts, links, row)),
			  table_get(links, row, "time_ns"), table_get(links, row, "usual_ns"), cell_text(next));
	}
	output_table(out, shown, 0);
	if (departure)
		terminal_write_wrapped(out, departure, 0);
	for (size_t row = 0; row < alternatives->row_count; row++)
		terminal_write_wrapped(
			out,
			string_set_format(&texts, "Or, %s likely, it comes from %s, %s.",
					  percent_text(table_get(alternatives, row, "likelihood").real).text,
					  text_at(alternatives, row, "thread"), doing_text(&texts, alternatives, row)),
			0);
	table_destroy(shown);
	string_set_deinit(&texts);
}

static const char *comparison_text(struct string_set *texts, const struct answer *answer)
{
	if (!answer_get(answer, "stall.instances").integer)
		return "Nothing else in the run is of its kind.";
	const char *others =
		string_set_format(texts, "%s other%s of its kind", figure_text(answer, "stall.instances").text,
				  answer_get(answer, "stall.instances").integer == 1 ? "" : "s");
	if (!answer_get(answer, "stall.usual_ns").integer)
		return string_set_format(texts, "Most of the %s did not wait at all.", others);
	if (answer_get(answer, "stall.instances").integer == 1)
		return string_set_format(texts, "The only other of its kind takes %s.",
					 figure_text(answer, "stall.usual_ns").text);
	return string_set_format(texts, "The median of the %s is %s%s.", others,
				 figure_text(answer, "stall.usual_ns").text,
				 answer_get(answer, "stall.is_unusual").integer ? "" : ", so it is not unusual");
}

void chain_print_moment(FILE *out, const struct answer *answer, void *context)
{
	(void)context;
	struct string_set texts = { 0 };
	const char *wait = answer_get(answer, "stall.waiting_for").text;
	const char *function = answer_get(answer, "stall.function").text;
	terminal_write_wrapped(
		out,
		string_set_format(&texts, "Thread %s (%s) %s for %s from %s%s%s%s%s. %s",
				  figure_text(answer, "stall.tid").text, answer_get(answer, "stall.thread").text,
				  wait ? "waits" : "is busy", figure_text(answer, "length_ns").text,
				  figure_text(answer, "stall.from_ns").text, wait ? ": " : "", wait ? wait : "",
				  function ? " in " : "", function ? function : "", comparison_text(&texts, answer)),
		0);
	fputs("\nFrom cause to symptom:\n", out);
	chain_print(out, answer_table(answer, "links"), answer_table(answer, "alternatives"),
		    answer_get(answer, "departure").text, "Usual");
	const struct table *others = answer_table(answer, "others");
	if (others->row_count) {
		fputs("\nAlso waiting then; choose one with --thread ID:\n", out);
		output_table(out, others, USUAL_OTHERS);
	}
	string_set_deinit(&texts);
}
