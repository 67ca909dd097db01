#include "causal/search.h"

#include "base/memory.h"
#include "model/target.h"
#include "symbols/stretches.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct search {
	const struct model *model;
	uint32_t module;
	VEC(struct wanted *) wanted;
	struct map fits; // By where a name lies in memory and what is wanted: the fit, plus one.
};

static enum name_fit fit_of(struct search *search, const struct wanted *wanted, const struct record_symbol *symbol)
{
	if (wanted->line)
		return symbol->line == wanted->line && path_ends_with(symbol->file, wanted->name, strlen(wanted->name))
			       ? NAME_FITS_EXACTLY
			       : NAME_FITS_NOT;
	if (!*symbol->function) {
		char name[512];
		snprintf(name, sizeof name, "%s+0x%" PRIx64, search->model->code.modules.items[search->module].name,
			 symbol->start);
		return strcmp(name, wanted->name) == 0 ? NAME_FITS_EXACTLY : NAME_FITS_NOT;
	}
	uint64_t known = map_get(&search->fits, (uintptr_t)symbol->function, (uintptr_t)wanted);
	if (!known)
		map_set(&search->fits, (uintptr_t)symbol->function, (uintptr_t)wanted,
			known = function_name_fit(symbol->function, wanted->name) + 1);
	return (enum name_fit)(known - 1);
}

// Joins it to the last, if they touch.
static void add_extent(extent_vec *extents, struct extent extent)
{
	if (extents->count && !extent.is_entry && vec_last(extents)->module == extent.module &&
	    vec_last(extents)->end >= extent.start)
		vec_last(extents)->end = extent.end;
	else
		vec_push(extents, extent);
}

static void visit(void *context, uint64_t start, uint64_t end, const struct record_symbol *symbol)
{
	struct search *search = context;
	vec_each(each, &search->wanted) {
		struct wanted *wanted = *each;
		enum name_fit fit = fit_of(search, wanted, symbol);
		if (fit == NAME_FITS_NOT || fit < wanted->fit)
			continue;
		if (fit > wanted->fit)
			vec_deinit(&wanted->extents);
		wanted->fit = fit;
		struct extent extent = { search->module, start, end,
					 !wanted->line && !symbol->inlined && start == symbol->start };
		add_extent(&wanted->extents, extent);
	}
}

// The outermost frames of a target are those that it names.
static bool may_hold(const struct code *code, uint32_t module, const struct wanted *wanted)
{
	if (!wanted->stacks)
		return !code->modules.items[module].is_system;
	for (uint32_t stack = 1; stack < code->stacks.count; stack++)
		if (wanted->stacks[stack] && !wanted->stacks[stack_caller(code, stack)] &&
		    stack_function(code, stack)->module == module)
			return true;
	return false;
}

void search_code(const struct model *model, struct wanted *wanted, size_t count)
{
	for (uint32_t number = 1; number < model->code.modules.count; number++) {
		const struct module *module = &model->code.modules.items[number];
		struct search search = { model, .module = number };
		for (size_t i = 0; i < count; i++)
			if (wanted[i].name && may_hold(&model->code, number, &wanted[i]))
				vec_push(&search.wanted, &wanted[i]);
		struct symbols_request request = { .is_program = module->is_program };
		if (search.wanted.count)
			error_destroy(binary_open(module->path, &request.binary));
		if (request.binary && symbols_each_stretch(&request, visit, &search) == NAMING_LINES)
			vec_each(each, &search.wanted)
				(*each)->has_met_lines = true;
		binary_close(request.binary);
		vec_deinit(&search.wanted);
		map_deinit(&search.fits);
	}
}
