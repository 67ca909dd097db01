#include "record/counters.h"

#include "base/memory.h"
#include "base/nearest.h"

#include <ctype.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

// The periods give some thousand samples a second on a core that does little else, and are primes, to keep out of step
// with loops.
static const struct counter_choice known[] = {
	{ "page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 31 },
	{ "minor-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN, 31 },
	{ "major-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ, 1 },
	{ "instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 2000003 },
	{ "cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 2000003 },
	{ "branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 400009 },
	{ "branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, 10007 },
	{ "cache-references", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES, 20011 },
	{ "cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, 5003 },
};

static struct error *unknown(const char *text, size_t length)
{
	char *name = must_format("%.*s", (int)length, text);
	struct nearest nearest = { .typed = name };
	char *list = must_strdup(known[0].name);
	for (size_t i = 0; i < COUNT_OF(known); i++) {
		nearest_offer(&nearest, known[i].name);
		char *longer = i ? must_format("%s, %s", list, known[i].name) : must_strdup(list);
		free(list);
		list = longer;
	}
	struct error *error = error_create("'%s' is not a counter", name);
	error = nearest.name ? error_with_remedy(error, "did you mean %s?", nearest.name)
			     : error_with_remedy(error, "choose from %s", list);
	free(list);
	free(name);
	return error;
}

struct error *counter_parse(const char *text, struct counter_choice *choice)
{
	size_t length = strcspn(text, "/");
	size_t at = 0;
	while (at < COUNT_OF(known) && (strlen(known[at].name) != length || memcmp(known[at].name, text, length) != 0))
		at++;
	if (at == COUNT_OF(known))
		return unknown(text, length);
	*choice = known[at];
	if (!text[length])
		return NULL;
	char *end;
	choice->period = strtoull(text + length + 1, &end, 10);
	if (!isdigit((unsigned char)text[length + 1]) || *end || !choice->period || choice->period > INT64_MAX)
		return error_with_remedy(error_create("'%s' is not a number of events", text + length + 1),
					 "write it as %s/%lu", choice->name, known[at].period);
	return NULL;
}

struct error *counter_refused(const struct counter_choice *choice, int number)
{
	if (number != ENOENT && number != EOPNOTSUPP && number != ENODEV)
		return error_with_remedy(error_from_errno(number, "cannot sample on %s", choice->name),
					 "leave out --counter %s", choice->name);
	return error_with_remedy(
		error_create("this machine cannot sample on %s, as is usual in a virtual machine", choice->name),
		"--counter page-faults works everywhere");
}
