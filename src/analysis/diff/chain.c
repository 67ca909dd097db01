#include "analysis/diff/chain.h"

#include "analysis/words.h"
#include "base/duration.h"
#include "base/memory.h"

#include <math.h>

// A link with less of the stall than this is left out, unless it is its threads' longest.
#define LEAST_SHARE 0.05
#define LEAST_LIKELIHOOD 0.05

// All the steps of a trail in one activity: a long stall goes round the same few many times.
struct link {
	struct activity_key key;
	double time_ns;
	int64_t last_ns; // When it was last seen.
	uint32_t stack, leg;
	const struct block *block;
};

// All the steps of the threads with one role.
struct leg {
	const struct trail_step *last;
	const struct trail_step *hand_over; // Its last step that another thread's follows, or NULL.
	bool is_weak;                       // Any of its hand-overs.
	double longest_ns;                  // Of its links.
};

struct chain {
	struct match *match;
	const struct model *model;
	struct map link_numbers, leg_numbers;
	VEC(struct link) links;
	VEC(struct leg) legs;
};

static void chain_deinit(struct chain *chain)
{
	map_deinit(&chain->link_numbers);
	map_deinit(&chain->leg_numbers);
	vec_deinit(&chain->links);
	vec_deinit(&chain->legs);
}

static struct link *link_of(struct chain *chain, struct activity_key key, uint32_t stack)
{
	uint32_t number = map_number(&chain->link_numbers, activity_word(key, 0), activity_word(key, 1));
	if (number > chain->links.count)
		vec_push(&chain->links,
			 (struct link){ .key = key,
					.stack = stack_owner(&chain->model->code, stack),
					.leg = (uint32_t)map_get(&chain->leg_numbers, (uintptr_t)key.role, 0) - 1 });
	return &chain->links.items[number - 1];
}

static void add_running(struct chain *chain, struct profile *profile, const struct trail *trail, const char *role,
			double weight)
{
	const struct thread *thread = NULL;
	vec_each(each, &trail->steps) {
		const struct path_step *step = &each->step;
		const struct thread *own = &chain->model->threads.items[step->thread];
		if (step->state != STATE_RUNNING || match_role(chain->match, chain->model, own) != role)
			continue;
		thread = own;
		profile_add_running(profile, thread, step->from_ns, step->to_ns);
		for (size_t i = count_until(&thread->samples, step->from_ns);
		     i < thread->samples.count && thread->samples.items[i].time_ns <= step->to_ns; i++) {
			uint32_t stack = thread->samples.items[i].stack;
			link_of(chain, activity_of_stack(chain->match, chain->model, thread, stack), stack)->last_ns =
				thread->samples.items[i].time_ns;
		}
	}
	profile_finish(profile);
	for (size_t i = 0; thread && i < profile->stacks.count; i++) {
		uint32_t stack = profile->stacks.items[i];
		link_of(chain, activity_of_stack(chain->match, chain->model, thread, stack), stack)->time_ns +=
			weight * profile->stack_ns[stack];
	}
	profile_clear(profile);
}

// The legs point into the trail.
static void chain_add(struct chain *chain, const struct trail *trail, double weight)
{
	const struct model *model = chain->model;
	vec_each(each, &trail->steps) {
		const struct path_step *step = &each->step;
		const struct thread *thread = &model->threads.items[step->thread];
		struct activity_key key = { .role = match_role(chain->match, model, thread), .state = step->state };
		uint32_t number = map_number(&chain->leg_numbers, (uintptr_t)key.role, 0);
		vec_extend(&chain->legs, number);
		struct leg *leg = &chain->legs.items[number - 1];
		leg->last = each;
		leg->is_weak |= each->is_weak;
		if (step->ended || (each != vec_last(&trail->steps) && each[1].step.thread != step->thread))
			leg->hand_over = each;
		if (step->state == STATE_RUNNING)
			continue;
		struct link *link =
			link_of(chain, step->block ? activity_of_block(chain->match, model, thread, step->block) : key,
				step->block ? step->block->stack : 0);
		link->time_ns += weight * (double)(step->to_ns - step->from_ns);
		link->last_ns = step->to_ns;
		link->block = step->block;
	}
	struct profile profile;
	profile_init(&profile, model);
	map_each(entry, &chain->leg_numbers)
		add_running(chain, &profile, trail, (const char *)(uintptr_t)entry->a,
			    weight); // NOLINT(performance-no-int-to-ptr)
	profile_deinit(&profile);
}

struct telling {
	const struct chain_question *question;
	struct string_set *texts;
	struct chain usual;
};

static double usual_ns(const struct telling *telling, const struct link *link)
{
	uint64_t number =
		map_get(&telling->usual.link_numbers, activity_word(link->key, 0), activity_word(link->key, 1));
	return number ? telling->usual.links.items[number - 1].time_ns : 0;
}

static double excess_ns(const struct telling *telling, const struct link *link)
{
	return link->time_ns -
	       (link->key.state == STATE_WAITING ? 1 : telling->question->speed) * usual_ns(telling, link);
}

static bool departs(const struct telling *telling, const struct link *link)
{
	return excess_ns(telling, link) >= 0.1 * (double)stall_ns(&telling->question->stall);
}

// Where none departs, the longest. NULL for an empty chain.
static const struct link *departing_link(const struct telling *telling, const struct chain *chain)
{
	const struct link *most = NULL;
	vec_each(link, &chain->links)
		most = !most || excess_ns(telling, link) > excess_ns(telling, most) ? link : most;
	if (!most || departs(telling, most))
		return most;
	vec_each(link, &chain->links)
		most = link->time_ns > most->time_ns ? link : most;
	return most;
}

static const char *thread_text(const struct chain *chain, const struct link *link)
{
	return thread_label(chain->model, &chain->model->threads.items[chain->legs.items[link->leg].last->step.thread]);
}

static const char *wait_text(const struct telling *telling, const struct chain *chain, const struct block *block)
{
	return block ? wait_label(telling->texts, chain->model, block->call, block->object) : NULL;
}

static const char *doing_text(const struct telling *telling, const struct chain *chain, const struct link *link)
{
	const char *doing = link->block                         ? wait_text(telling, chain, link->block)
			    : link->key.state == STATE_RUNNABLE ? "waiting for a core"
								: state_name(link->key.state);
	return link->key.function ? string_set_format(telling->texts, "%s in %s", doing, link->key.function) : doing;
}

static const char *departure_text(const struct telling *telling, const struct chain *chain, const struct link *link)
{
	const struct chain_question *question = telling->question;
	const char *here =
		string_set_format(telling->texts, "%s, %s for %s", thread_text(chain, link),
				  doing_text(telling, chain, link), duration_text((int64_t)link->time_ns).text);
	if (!question->usual.count)
		return string_set_format(telling->texts, "It comes from %s.", here);
	if (!departs(telling, link))
		return string_set_format(telling->texts, "It is much like the chain of %s, and comes from %s.",
					 question->whose, here);
	if (usual_ns(telling, link) > 0)
		return string_set_format(telling->texts, "It departs from the chain of %s at %s instead of %s.",
					 question->whose, here, duration_text((int64_t)usual_ns(telling, link)).text);
	const struct link *instead = telling->usual.links.items;
	vec_each(other, &telling->usual.links)
		instead = other->time_ns > instead->time_ns ? other : instead;
	return string_set_format(telling->texts, "It departs from the chain of %s at %s; that one is mostly %s, %s.",
				 question->whose, here, instead->key.role,
				 doing_text(telling, &telling->usual, instead));
}

struct placed_link {
	int64_t leg_ns, link_ns;
	const struct link *link;
};

static int compare_placed(const void *left, const void *right)
{
	const struct placed_link *a = left;
	const struct placed_link *b = right;
	if (a->leg_ns != b->leg_ns)
		return COMPARE(a->leg_ns, b->leg_ns);
	return a->link_ns != b->link_ns ? COMPARE(a->link_ns, b->link_ns) : COMPARE(a->link, b->link);
}

static void add_link_row(const struct telling *telling, struct table *table, const struct chain *chain,
			 const struct link *link, bool ends_leg, bool is_cause)
{
	const struct leg *leg = &chain->legs.items[link->leg];
	const struct trail_step *hand_over = ends_leg ? leg->hand_over : NULL;
	const char *by = !hand_over              ? NULL
			 : hand_over->step.ended ? wait_text(telling, chain, hand_over->step.ended)
						 : "start";
	TABLE_ROW(table, cell_text(thread_text(chain, link)), cell_text(state_name(link->key.state)),
		  cell_text(link->key.function), cell_text(place_label(telling->texts, chain->model, link->stack)),
		  cell_text(wait_text(telling, chain, link->block)), cell_time(link->time_ns),
		  telling->question->usual.count ? cell_time(usual_ns(telling, link)) : cell_absent(), cell_text(by),
		  cell_text(!hand_over     ? NULL
			    : leg->is_weak ? "weak"
					   : "strong"),
		  cell_integer(is_cause));
}

// Each role comes where it was last seen, and hands over with its last link.
static void add_links(const struct telling *telling, struct table *table, struct chain *chain,
		      const struct link *departing)
{
	vec_each(link, &chain->links)
		chain->legs.items[link->leg].longest_ns = fmax(chain->legs.items[link->leg].longest_ns, link->time_ns);
	VEC(struct placed_link) shown = { 0 };
	vec_each(link, &chain->links) {
		const struct leg *leg = &chain->legs.items[link->leg];
		const struct trail_step *last = leg->hand_over ? leg->hand_over : leg->last;
		bool is_mere_waking = !leg->hand_over && link->key.state == STATE_RUNNABLE;
		if (link == departing || link->time_ns >= LEAST_SHARE * (double)stall_ns(&telling->question->stall) ||
		    (link->time_ns == leg->longest_ns && !is_mere_waking))
			vec_push(&shown, (struct placed_link){ last->step.to_ns, link->last_ns, link });
	}
	vec_sort(&shown, compare_placed);
	vec_each(each, &shown)
		add_link_row(telling, table, chain, each->link,
			     each == vec_last(&shown) || each[1].link->leg != each->link->leg, each->link == departing);
	vec_deinit(&shown);
}

static void add_symptom(const struct telling *telling, struct table *table, const struct chain *chain)
{
	const struct chain_question *question = telling->question;
	const struct stall *stall = &question->stall;
	const struct thread *thread = &question->model->threads.items[stall->thread];
	struct activity_key key = activity_of_block(question->match, question->model, thread, stall->block);
	double mean_ns = 0;
	vec_each(usual, &question->usual)
		mean_ns += (double)stall_ns(usual) / (double)question->usual.count;
	TABLE_ROW(table, cell_text(thread_label(question->model, thread)), cell_text("stalled"),
		  cell_text(key.function),
		  cell_text(place_label(telling->texts, question->model,
					stack_owner(&question->model->code, stall->block->stack))),
		  cell_text(wait_text(telling, chain, stall->block)), cell_integer(stall_ns(stall)),
		  question->usual.count ? cell_time(mean_ns) : cell_absent(), cell_absent(), cell_absent(),
		  cell_integer(false));
}

static void follow_usual(struct telling *telling)
{
	const struct chain_question *question = telling->question;
	vec_each(stall, &question->usual) {
		trail_vec trails;
		trails_init(&trails, question->match, question->usual_model, stall, NULL);
		chain_add(&telling->usual, trails.items, 1 / (double)question->usual.count);
		trails_deinit(&trails);
	}
}

struct ending {
	struct link link;
	const char *thread;
	double likelihood;
};

// Trails with the same cause are one story. Gives the likelihood of the first trail's.
static double add_alternatives(const struct telling *telling, struct table *table, const trail_vec *trails)
{
	struct map numbers = { 0 };
	VEC(struct ending) endings = { 0 };
	vec_each(trail, trails) {
		struct chain chain = { .match = telling->question->match, .model = telling->question->model };
		chain_add(&chain, trail, 1);
		const struct link *link = departing_link(telling, &chain);
		uint32_t number =
			link ? map_number(&numbers, activity_word(link->key, 0), activity_word(link->key, 1)) : 0;
		if (number > endings.count)
			vec_push(&endings, (struct ending){ *link, thread_text(&chain, link), 0 });
		if (number)
			endings.items[number - 1].likelihood += trail->likelihood;
		chain_deinit(&chain);
	}
	vec_each(ending, &endings)
		if (ending != endings.items && ending->likelihood >= LEAST_LIKELIHOOD)
			TABLE_ROW(table, cell_text(ending->thread), cell_text(state_name(ending->link.key.state)),
				  cell_text(ending->link.key.function), cell_time(ending->link.time_ns),
				  cell_real(ending->likelihood));
	double likelihood = endings.count ? endings.items->likelihood : 1;
	vec_deinit(&endings);
	map_deinit(&numbers);
	return likelihood;
}

struct chain_story chain_tell(const struct chain_question *question, struct string_set *texts)
{
	static const struct column link_columns[] = {
		{ "thread", "Thread", UNIT_TEXT },
		{ "state", "State", UNIT_TEXT },
		{ "function", "Function", UNIT_TEXT },
		{ "place", NULL, UNIT_TEXT },
		{ "waiting_for", "Waiting for", UNIT_TEXT },
		{ "time_ns", "Time", UNIT_NS },
		{ "usual_ns", "Usual", UNIT_NS },
		{ "hand_over", "Hands over by", UNIT_TEXT },
		{ "edge", "Edge", UNIT_TEXT },
		{ "departs", NULL, UNIT_FLAG },
	};
	static const struct column other_columns[] = {
		{ "thread", "Thread", UNIT_TEXT },
		{ "state", "State", UNIT_TEXT },
		{ "function", "Function", UNIT_TEXT },
		{ "time_ns", "Time", UNIT_NS },
		{ "likelihood", "Likelihood", UNIT_FRACTION },
	};
	struct telling telling = { question, texts, { .match = question->match, .model = question->usual_model } };
	struct chain chain = { .match = question->match, .model = question->model };
	struct chain_story story = { .links = table_create("links", link_columns, COUNT_OF(link_columns)),
				     .alternatives =
					     table_create("alternatives", other_columns, COUNT_OF(other_columns)) };
	trail_vec trails;
	trails_init(&trails, question->match, question->model, &question->stall, question->habits);
	follow_usual(&telling);
	chain_add(&chain, trails.items, 1);
	const struct link *departing = departing_link(&telling, &chain);
	if (departing) {
		story.cause = departing->key.function;
		story.departure = departure_text(&telling, &chain, departing);
		add_links(&telling, story.links, &chain, departing);
	}
	bool leaves_thread = false;
	vec_each(leg, &chain.legs)
		leaves_thread |= leg->hand_over != NULL;
	if (question->stall.block && leaves_thread)
		add_symptom(&telling, story.links, &chain);
	story.likelihood = add_alternatives(&telling, story.alternatives, &trails);
	chain_deinit(&chain);
	chain_deinit(&telling.usual);
	trails_deinit(&trails);
	return story;
}

void chain_story_deinit(struct chain_story *story)
{
	table_destroy(story->links);
	table_destroy(story->alternatives);
}
