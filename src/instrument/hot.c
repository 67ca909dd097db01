// The functions that an earlier recording found hot.
#include "analysis/counts/tree.h"
#include "base/memory.h"
#include "instrument/filter.h"
#include "model/profile.h"

enum {
	// Below this, a leaf's hooks cost more than it does.
	TINY_BLOCKS_PER_CALL = 8,
};

static size_t add_hot(struct filter *filter, const struct model *model, size_t function)
{
	size_t index = string_set_index(&filter->hot_names, model->code.functions.items[function].name);
	filter->hot_count = filter->hot_names.texts.count;
	return index;
}

static void take_counted(struct filter *filter, const struct model *model, const struct count_tree *tree,
			 double least_share)
{
	size_t count = model->code.functions.count;
	struct tally *own = must_calloc(count, sizeof *own), *total = must_calloc(count, sizeof *total);
	vec_each(node, &tree->nodes) {
		tally_add(&own[node->function], node->own);
		tally_add(&total[node->function], node->total);
	}
	for (size_t i = 1; i < count; i++) {
		bool is_tiny_leaf =
			own[i].calls == total[i].calls && own[i].blocks / TINY_BLOCKS_PER_CALL < own[i].calls;
		if (!is_tiny_leaf &&
		    (double)total[i].blocks >= least_share * (double)tree->nodes.items[0].total.blocks &&
		    total[i].blocks)
			add_hot(filter, model, i);
	}
	free(own);
	free(total);
}

static void take_sampled(struct filter *filter, const struct model *model, double least_share)
{
	struct profile profile;
	profile_init(&profile, model);
	threads_each(thread, model)
		profile_add_running(&profile, thread, thread->from_ns, thread->to_ns);
	profile_finish(&profile);
	size_t count = model->code.functions.count;
	double *self_ns = must_calloc(count, sizeof *self_ns), *total_ns = must_calloc(count, sizeof *total_ns),
	       whole_ns = 0;
	profile_sum_functions(&profile, self_ns, total_ns);
	for (size_t i = 1; i < count; i++)
		whole_ns += self_ns[i];
	for (size_t i = 1; i < count; i++) {
		const struct function *function = &model->code.functions.items[i];
		if (!function->is_named || function->is_placeholder || total_ns[i] <= 0 ||
		    total_ns[i] < least_share * whole_ns)
			continue;
		size_t index = add_hot(filter, model, i);
		// Stray samples, and the kernel's share, lie beneath leaves too.
		map_set(&filter->may_be_tiny, index, 0, self_ns[i] > total_ns[i] / 2);
	}
	free(self_ns);
	free(total_ns);
	profile_deinit(&profile);
}

struct error *filter_take_hot(struct filter *filter, const struct model *model, double least_share)
{
	filter->has_trace = true;
	struct count_tree tree;
	count_tree_init(&tree, model, (struct tree_options){ 0 });
	if (tree.nodes.items[0].total.blocks)
		take_counted(filter, model, &tree, least_share);
	else
		take_sampled(filter, model, least_share);
	count_tree_deinit(&tree);
	if (filter->hot_count)
		return NULL;
	return error_with_remedy(error_create("the trace for --from-trace names no hot function"),
				 "record a longer run of a build with -g, or lower --hot");
}
