#include "analysis/pictures/waits_for.h"

#include "analysis/words.h"
#include "base/memory.h"

// Parties that are no thread come first in the list, and last in the answer.
enum {
	PARTY_OTHERS,
	PARTY_OUTSIDE,
	PARTY_UNKNOWN,
	FIRST_REAL_PARTY
};

struct party {
	int64_t running_ns, waiting_ns, waited_for_ns;
	u32_vec threads;
	uint32_t row;
};

struct link {
	int64_t wait_ns, count, inferred_ns, reason_ns, longest_ns;
	uint32_t from, to;
	const struct block *reason, *longest;
};

struct graph {
	const struct model *model;
	const struct scope *scope;
	uint32_t *party_of; // By thread.
	VEC(struct party) parties;
	VEC(struct link) links;
	struct map link_numbers, reasons_ns;
};

typedef void wait_visitor(struct graph *graph, uint32_t from, uint32_t to, const struct block *block, int64_t wait_ns);

static void visit_waits(struct graph *graph, wait_visitor *visit)
{
	const struct scope *scope = graph->scope;
	threads_each(thread, graph->model) {
		if (!scope_has_thread(scope, graph->model, thread))
			continue;
		for (size_t i = index_at(&thread->blocks, scope->from_ns); i < thread->blocks.count; i++) {
			const struct block *block = &thread->blocks.items[i];
			if (block->from_ns >= scope->to_ns)
				break;
			int64_t wait_ns = scope_overlap_ns(scope, block->from_ns, block->woken_ns);
			if (!wait_ns || (scope->stacks && !scope->stacks[block->stack]))
				continue;
			uint32_t to = block->waker                    ? graph->party_of[block->waker]
				      : block->cause == CAUSE_OUTSIDE ? PARTY_OUTSIDE
								      : PARTY_UNKNOWN;
			visit(graph, graph->party_of[thread_number(graph->model, thread)], to, block, wait_ns);
		}
	}
}

// Sums over many threads of times that a trace may state could otherwise overflow.
static void add_time(int64_t *sum_ns, int64_t time_ns)
{
	*sum_ns = MIN(*sum_ns + time_ns, INT64_MAX / 4);
}

static void weigh_parties(struct graph *graph, uint32_t from, uint32_t to, const struct block *block, int64_t wait_ns)
{
	(void)block;
	add_time(&graph->parties.items[from].waiting_ns, wait_ns);
	add_time(&graph->parties.items[to].waited_for_ns, wait_ns);
}

static void link_parties(struct graph *graph, uint32_t from, uint32_t to, const struct block *block, int64_t wait_ns)
{
	const struct model *model = graph->model;
	uint32_t number = map_number(&graph->link_numbers, from, to);
	if (number > graph->links.count)
		vec_push(&graph->links, (struct link){ .from = from, .to = to });
	struct link *link = &graph->links.items[number - 1];
	add_time(&link->wait_ns, wait_ns);
	add_time(&link->inferred_ns, block->is_weak ? wait_ns : 0);
	link->count++;
	if (wait_ns > link->longest_ns) {
		link->longest_ns = wait_ns;
		link->longest = block;
	}

	uint64_t key = map_pair(number, block->call);
	uint64_t cause =
		map_pair(model->objects.items[block->object].family, stack_owner_function(&model->code, block->stack));
	int64_t reason_ns = (int64_t)map_get(&graph->reasons_ns, key, cause);
	add_time(&reason_ns, wait_ns);
	map_set(&graph->reasons_ns, key, cause, (uint64_t)reason_ns);
	if (reason_ns > link->reason_ns) {
		link->reason_ns = reason_ns;
		link->reason = block;
	}
}

static void form_parties(struct graph *graph, enum party_size size)
{
	const struct model *model = graph->model;
	const struct scope *scope = graph->scope;
	struct string_set names = { 0 };
	struct map numbers = { 0 };
	vec_extend(&graph->parties, FIRST_REAL_PARTY);
	threads_each(thread, model) {
		uint32_t number = thread_number(model, thread);
		uint32_t party = number;
		if (size == PARTY_ROLE)
			party = map_number(&numbers, string_set_index(&names, thread_label(model, thread)),
					   2 * string_set_index(&names, model->threads.items[thread->leader].name) +
						   (thread->leader == number));
		party += FIRST_REAL_PARTY - 1;
		graph->party_of[number] = party;
		vec_extend(&graph->parties, party + 1);
		vec_push(&graph->parties.items[party].threads, number);
		if (scope_has_thread(scope, model, thread))
			add_time(&graph->parties.items[party].running_ns,
				 thread_ran_ns(thread, MIN(scope->to_ns, thread->to_ns)) -
					 thread_ran_ns(thread, MAX(scope->from_ns, thread->from_ns)));
	}
	map_deinit(&numbers);
	string_set_deinit(&names);
}

static int64_t involvement_ns(const struct party *party)
{
	return party->running_ns + party->waiting_ns + party->waited_for_ns;
}

static int compare_involvement(const void *left, const void *right)
{
	const struct party *a = *(const struct party *const *)left;
	const struct party *b = *(const struct party *const *)right;
	return involvement_ns(a) != involvement_ns(b) ? COMPARE(involvement_ns(b), involvement_ns(a)) : COMPARE(a, b);
}

static void merge_minor_parties(struct graph *graph, size_t max_parties)
{
	VEC(struct party *) ranked = { 0 };
	for (size_t i = FIRST_REAL_PARTY; i < graph->parties.count; i++)
		if (involvement_ns(&graph->parties.items[i]))
			vec_push(&ranked, &graph->parties.items[i]);
	vec_sort(&ranked, compare_involvement);
	struct party *others = &graph->parties.items[PARTY_OTHERS];
	for (size_t i = max_parties; i < ranked.count; i++) {
		struct party *party = ranked.items[i];
		add_time(&others->running_ns, party->running_ns);
		add_time(&others->waiting_ns, party->waiting_ns);
		add_time(&others->waited_for_ns, party->waited_for_ns);
		vec_each(thread, &party->threads) {
			graph->party_of[*thread] = PARTY_OTHERS;
			vec_push(&others->threads, *thread);
		}
		*party = (struct party){ .threads = party->threads };
	}
	vec_deinit(&ranked);
}

static void add_parties(struct graph *graph, struct answer *answer)
{
	static const struct column columns[] = {
		{ "label", "Name", UNIT_TEXT },       { "kind", "Kind", UNIT_TEXT },
		{ "threads", NULL, UNIT_TABLE },      { "running_ns", "Running", UNIT_NS },
		{ "waiting_ns", "Waiting", UNIT_NS }, { "waited_for_ns", "Waited for", UNIT_NS },
	};
	static const struct column number_column = { "", NULL, UNIT_ID };
	static const char *const kinds[] = { "others", "outside", "unknown", "threads" };
	struct table *table = answer_add_table(answer, "parties", columns, COUNT_OF(columns));
	for (size_t i = 0; i < graph->parties.count; i++) {
		size_t index = (i + FIRST_REAL_PARTY) % graph->parties.count;
		struct party *party = &graph->parties.items[index];
		if (!involvement_ns(party))
			continue;
		struct table *threads = table_create("threads", &number_column, 1);
		vec_each(thread, &party->threads)
			TABLE_ROW(threads, cell_integer(*thread));
		const char *kind = kinds[MIN(index, FIRST_REAL_PARTY)];
		const char *label =
			index < FIRST_REAL_PARTY
				? kind
				: thread_label(graph->model, &graph->model->threads.items[party->threads.items[0]]);
		party->row = (uint32_t)table->row_count;
		TABLE_ROW(table, cell_text(label), cell_text(kind), cell_table(threads),
			  cell_integer(party->running_ns), cell_integer(party->waiting_ns),
			  cell_integer(party->waited_for_ns));
	}
}

static int compare_links(const void *left, const void *right)
{
	const struct link *a = left;
	const struct link *b = right;
	return a->wait_ns != b->wait_ns ? COMPARE(b->wait_ns, a->wait_ns)
					: COMPARE(map_pair(a->from, a->to), map_pair(b->from, b->to));
}

static void add_links(struct graph *graph, struct answer *answer)
{
	static const struct column columns[] = {
		{ "from", "Waiter", UNIT_ID },          { "to", "For", UNIT_ID },
		{ "wait_ns", "Time", UNIT_NS },         { "count", "Waits", UNIT_COUNT },
		{ "inferred_ns", "Inferred", UNIT_NS }, { "reason", "Mostly", UNIT_TEXT },
		{ "function", "In", UNIT_TEXT },        { "function_id", NULL, UNIT_ID },
		{ "reason_ns", NULL, UNIT_NS },         { "longest_from_ns", NULL, UNIT_NS },
		{ "longest_to_ns", NULL, UNIT_NS },     { "longest_ns", "Longest", UNIT_NS },
	};
	const struct model *model = graph->model;
	struct table *table = answer_add_table(answer, "waits", columns, COUNT_OF(columns));
	vec_sort(&graph->links, compare_links);
	vec_each(link, &graph->links) {
		const struct block *reason = link->reason;
		uint32_t owner = stack_owner(&model->code, reason->stack);
		TABLE_ROW(table, cell_integer(graph->parties.items[link->from].row),
			  cell_integer(graph->parties.items[link->to].row), cell_integer(link->wait_ns),
			  cell_integer(link->count), cell_integer(link->inferred_ns),
			  cell_text(wait_label(&answer->texts, model, reason->call, reason->object)),
			  cell_text(owner ? stack_function(&model->code, owner)->name : NULL),
			  owner ? cell_integer(stack_frame(&model->code, owner)->function) : cell_absent(),
			  cell_integer(link->reason_ns), cell_integer(link->longest->from_ns),
			  cell_integer(link->longest->woken_ns), cell_integer(link->longest_ns));
	}
}

void waits_for_answer(const struct model *model, const struct scope *scope, enum party_size size, size_t max_parties,
		      struct answer *answer)
{
	struct graph graph = { .model = model, .scope = scope };
	graph.party_of = must_calloc(model->threads.count, sizeof *graph.party_of);
	form_parties(&graph, size);
	visit_waits(&graph, weigh_parties);
	merge_minor_parties(&graph, max_parties);
	visit_waits(&graph, link_parties);
	add_parties(&graph, answer);
	add_links(&graph, answer);
	vec_each(party, &graph.parties)
		vec_deinit(&party->threads);
	vec_deinit(&graph.parties);
	vec_deinit(&graph.links);
	map_deinit(&graph.link_numbers);
	map_deinit(&graph.reasons_ns);
	free(graph.party_of);
}
