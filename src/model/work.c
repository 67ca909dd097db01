#include "model/work.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "model/votes.h"

#include <math.h>

enum {
	BINS_PER_OCTAVE = 4,
	OWN_CLASS_PERIODS = 8, // Less time than this, and a thread's segments join those of similar threads.
	LENGTH_CLASS_PERIODS = 16,
	MAX_CONTEXT_DEPTH = 64,
	// Past any of these, objects are known only by their family.
	BUSY_THREAD_EVENTS = 1 << 16,
	BUSY_RUN_EVENTS = 1 << 20,
	MANY_GROUPS = 1 << 12,
	INTERRUPT_NS = 100 * 1000, // By how much a sample can lengthen the segment that it falls in.
};

// Segments with one key and one length, to the nearest bin.
struct bin {
	uint32_t group, length;
	uint32_t class;
	double ran_ns, sampled_ns;
};

// Segments with one key. A narrow group is one thread's, and has a wide one to fall back on.
struct group {
	uint32_t context, call_stack, entry;
	uint32_t merged; // Its number among those of all threads.
	double ran_ns;
	uint64_t wide_key;
};

// Each thread's segments are sorted by a classifier of its own, with its own numbers; those are then merged into one.
struct classifier {
	struct model *model;
	struct map context_numbers, group_numbers, bin_numbers;
	VEC(struct context) contexts;
	VEC(struct group) groups;
	VEC(struct bin) bins;
};

struct classifiers {
	struct classifier *items; // By thread; entry 0 is the merged one.
	bool is_busy_run;
};

static void classifier_init(struct classifier *classifier, struct model *model)
{
	*classifier = (struct classifier){ .model = model };
	vec_extend(&classifier->contexts, 1);
	vec_extend(&classifier->groups, 1);
	vec_extend(&classifier->bins, 1);
}

static void forget_keys(struct classifier *classifier)
{
	map_deinit(&classifier->context_numbers);
	map_deinit(&classifier->group_numbers);
	map_deinit(&classifier->bin_numbers);
}

static void classifier_deinit(struct classifier *classifier)
{
	forget_keys(classifier);
	vec_deinit(&classifier->contexts);
	vec_deinit(&classifier->groups);
	vec_deinit(&classifier->bins);
}

static uint32_t context_with(struct classifier *classifier, uint32_t outer, uint32_t object)
{
	uint32_t number = map_number(&classifier->context_numbers, outer, object);
	if (number == classifier->contexts.count)
		vec_push(&classifier->contexts, (struct context){ .outer = outer, .object = object });
	return number;
}

// Locks need not be released in the order of taking.
static uint32_t context_without(struct classifier *classifier, uint32_t context, uint32_t object)
{
	uint32_t inner[MAX_CONTEXT_DEPTH];
	size_t count = 0;
	for (uint32_t at = context; at && count < MAX_CONTEXT_DEPTH;) {
		struct context entry = classifier->contexts.items[at];
		at = entry.outer;
		if (entry.object == object) {
			while (count)
				at = context_with(classifier, at, inner[--count]);
			return at;
		}
		inner[count++] = entry.object;
	}
	return context;
}

static uint32_t context_after(struct classifier *classifier, uint32_t context, const struct event *event)
{
	const struct model *model = classifier->model;
	uint32_t entered = event->kind == EVENT_ENTER ? event->object : event_lock_taken(model, event);
	if (entered)
		return context_with(classifier, context, model->objects.items[entered].family);
	uint32_t left = event->kind == EVENT_LEAVE ? event->object : event_lock_given(model, event);
	return left ? context_without(classifier, context, model->objects.items[left].family) : context;
}

// A task is inside the regions that were open where it was forked.
static uint32_t context_of_strand(struct classifier *classifier, uint32_t context, uint32_t strand)
{
	const struct model *model = classifier->model;
	const struct open_region *regions = model->tasks.regions.items;
	for (uint32_t at = strand_task(&model->tasks, strand)->regions; at; at = regions[at].outer) {
		uint32_t family = model->objects.items[regions[at].label].family;
		if (context_without(classifier, context, family) == context)
			context = context_with(classifier, context, family);
	}
	return context;
}

static uint32_t length_bin(int64_t ran_ns)
{
	// Below a microsecond, lengths differ by chance.
	uint64_t length = (uint64_t)MAX(ran_ns, 1024);
	unsigned octave = 63 - (unsigned)__builtin_clzll(length);
	return octave * BINS_PER_OCTAVE + (uint32_t)((length >> (octave - 2)) & 3);
}

static double bin_from_ns(uint32_t length)
{
	return ldexp(BINS_PER_OCTAVE + length % BINS_PER_OCTAVE, (int)(length / BINS_PER_OCTAVE) - 2);
}

static uint32_t bin_of(struct classifier *classifier, uint32_t group, uint32_t length)
{
	uint32_t number = map_number(&classifier->bin_numbers, group, length);
	if (number == classifier->bins.count)
		vec_push(&classifier->bins, (struct bin){ .group = group, .length = length });
	return number;
}

// Work that ends in taking a lock is the same work whether or not the lock was free.
static uint64_t place_of(const struct model *model, const struct event *event)
{
	if (event->call == CALL_LOCK || event->call == CALL_READ_LOCK || event->call == CALL_SEMAPHORE)
		return map_pair(event_site(model, event), EVENT_ACQUIRE);
	return map_pair(event->stack, event->kind);
}

// A hot lock is as good as any other of its family, and there may be thousands.
static bool is_about_lock(const struct event *event)
{
	return event->kind == EVENT_RELEASE || event->kind == EVENT_ACQUIRE || event->kind == EVENT_INIT ||
	       event->kind == EVENT_DESTROY || event->call == CALL_LOCK;
}

static uint32_t narrow_group(struct classifier *classifier, const struct thread *thread, const struct event *to,
			     uint32_t context, bool is_busy)
{
	const struct model *model = classifier->model;
	const struct event *from = to - 1;
	uint64_t sites = map_hash(map_hash(place_of(model, from), from->kind == EVENT_WAIT), place_of(model, to));
	bool by_family = (is_busy && is_about_lock(from)) || classifier->groups.count > MANY_GROUPS;
	uint64_t families = map_pair(event_object(model, from)->family, event_object(model, to)->family);
	uint32_t number = map_number(&classifier->group_numbers, sites + context,
				     by_family ? families : map_pair(from->object, to->object));
	if (number == classifier->groups.count) {
		uint64_t program = thread->entry ? thread->entry : (uintptr_t)thread->name;
		vec_push(&classifier->groups,
			 (struct group){ .context = context,
					 .entry = thread->entry,
					 .call_stack = from->kind == EVENT_WAIT ? from->stack : 0,
					 .wide_key = map_hash(map_hash(sites, families), program) });
	}
	return number;
}

// Leaves each segment's bin in the thread's `classes`.
static void bin_segments_job(void *context, size_t index)
{
	const struct classifiers *classifiers = context;
	struct classifier classifier;
	classifier_init(&classifier, classifiers->items->model);
	struct thread *thread = &classifier.model->threads.items[index + 1];
	bool is_busy = classifiers->is_busy_run || thread->events.count > BUSY_THREAD_EVENTS;
	thread->classes = must_calloc(thread->events.count, sizeof *thread->classes);
	const struct span *span = thread->spans.items;
	int64_t before_ns = 0;
	uint32_t held = 0, strand = 0;
	size_t next_sample = 0;
	for (size_t i = 1; i < thread->events.count; i++) {
		const struct event *event = &thread->events.items[i];
		held = context_after(&classifier, held, event - 1);
		strand = event[-1].kind == EVENT_STRAND ? event[-1].value : strand;
		int64_t ran_ns = thread_ran_next_ns(thread, &span, event->time_ns) - before_ns;
		before_ns += ran_ns;
		uint32_t group =
			narrow_group(&classifier, thread, event, context_of_strand(&classifier, held, strand), is_busy);
		uint32_t bin = bin_of(&classifier, group, length_bin(ran_ns));
		classifier.groups.items[group].ran_ns += (double)ran_ns;
		classifier.bins.items[bin].ran_ns += (double)ran_ns;
		for (; next_sample < thread->samples.count &&
		       thread->samples.items[next_sample].time_ns <= event->time_ns;
		     next_sample++)
			classifier.bins.items[bin].sampled_ns += thread->samples.items[next_sample].weight_ns;
		thread->classes[i] = bin;
	}
	forget_keys(&classifier);
	classifiers->items[index + 1] = classifier;
}

// A narrow group with little time gives its bins to its wide one. Those of `own` are left with their merged numbers.
static void merge(struct classifier *all, struct classifier *own)
{
	uint32_t *contexts = must_calloc(own->contexts.count, sizeof *contexts);
	for (size_t i = 1; i < own->contexts.count; i++)
		contexts[i] = context_with(all, contexts[own->contexts.items[i].outer], own->contexts.items[i].object);
	for (size_t i = 1; i < own->groups.count; i++) {
		struct group *group = &own->groups.items[i];
		group->context = contexts[group->context];
		bool stands_alone = group->ran_ns >= OWN_CLASS_PERIODS * (double)all->model->period_ns;
		group->merged = stands_alone ? map_number(&all->group_numbers, all->groups.count, UINT64_MAX)
					     : map_number(&all->group_numbers, group->wide_key, group->context);
		if (group->merged == all->groups.count)
			vec_push(&all->groups, *group);
	}
	for (size_t i = 1; i < own->bins.count; i++) {
		struct bin *bin = &own->bins.items[i];
		bin->class = bin_of(all, own->groups.items[bin->group].merged, bin->length);
		all->bins.items[bin->class].ran_ns += bin->ran_ns;
		all->bins.items[bin->class].sampled_ns += bin->sampled_ns;
	}
	free(contexts);
}

static int compare_bins(const void *left, const void *right)
{
	const struct bin *a = *(const struct bin *const *)left;
	const struct bin *b = *(const struct bin *const *)right;
	return COMPARE(map_pair(a->group, a->length), map_pair(b->group, b->length));
}

// How far the class that starts at `first` reaches: far enough to have its samples, and to leave no starved remainder.
static size_t class_end(struct bin *const *bins, size_t first, size_t end, double left_ns, double period_ns)
{
	double taken_ns = 0;
	double sampled_ns = 0;
	for (size_t at = first; at + 1 < end; at++) {
		taken_ns += bins[at]->ran_ns;
		sampled_ns += bins[at]->sampled_ns;
		// Of segments that are all as long, the sampled ones stand in the next bins.
		if (taken_ns - sampled_ns > fmin(sqrt(taken_ns * period_ns), taken_ns / 2) &&
		    bin_from_ns(bins[at + 1]->length) <= bin_from_ns(bins[at]->length + 1) + INTERRUPT_NS)
			continue;
		uint32_t gap = bins[at + 1]->length - bins[at]->length;
		// Lengths far apart are different work, which is worth telling apart with fewer samples.
		double enough_ns = LENGTH_CLASS_PERIODS * period_ns / (gap > BINS_PER_OCTAVE ? 4 : 1);
		if (taken_ns >= enough_ns && left_ns - taken_ns >= enough_ns)
			return at + 1;
	}
	return end;
}

static void make_classes_of_group(struct classifier *classifier, struct bin *const *bins, size_t count)
{
	struct model *model = classifier->model;
	const struct group *group = &classifier->groups.items[bins[0]->group];
	double left_ns = 0;
	for (size_t i = 0; i < count; i++)
		left_ns += bins[i]->ran_ns;
	for (size_t at = 0; at < count;) {
		struct work_class class = { .context = group->context,
					    .call_stack = group->call_stack,
					    .entry = group->entry };
		for (size_t end = class_end(bins, at, count, left_ns, (double)model->period_ns); at < end; at++) {
			bins[at]->class = (uint32_t)model->classes.count;
			class.ran_ns += bins[at]->ran_ns;
		}
		left_ns -= class.ran_ns;
		vec_push(&model->classes, class);
	}
}

static void make_classes(struct classifier *classifier)
{
	VEC(struct bin *) sorted = { 0 };
	for (size_t i = 1; i < classifier->bins.count; i++)
		vec_push(&sorted, &classifier->bins.items[i]);
	vec_sort(&sorted, compare_bins);
	for (size_t first = 0, end = 0; first < sorted.count; first = end) {
		while (end < sorted.count && sorted.items[end]->group == sorted.items[first]->group)
			end++;
		make_classes_of_group(classifier, sorted.items + first, end - first);
	}
	vec_deinit(&sorted);
}

static void label_segments_job(void *context, size_t index)
{
	const struct classifiers *classifiers = context;
	struct classifier *own = &classifiers->items[index + 1];
	struct thread *thread = &own->model->threads.items[index + 1];
	vec_each(bin, &own->bins)
		bin->class = classifiers->items->bins.items[bin->class].class;
	for (size_t i = 1; i < thread->events.count; i++)
		thread->classes[i] = own->bins.items[thread->classes[i]].class;
	classifier_deinit(own);
}

void work_classify(struct model *model)
{
	struct classifiers classifiers = { .items = must_calloc(model->threads.count, sizeof *classifiers.items),
					   .is_busy_run = model_event_count(model) > BUSY_RUN_EVENTS };
	struct classifier *all = classifiers.items;
	classifier_init(all, model);
	parallel_for(model->threads.count - 1, bin_segments_job, &classifiers);
	for (size_t i = 1; i < model->threads.count; i++)
		merge(all, &classifiers.items[i]);
	for (size_t i = 1; i < all->contexts.count; i++)
		vec_push(&model->contexts, all->contexts.items[i]);
	make_classes(all);
	parallel_for(model->threads.count - 1, label_segments_job, &classifiers);
	classifier_deinit(all);
	free(classifiers.items);
	votes_count(model);
}
