// New contexts.
#include "runtime/counting/counter.h"
#include "runtime/mappings.h"

enum {
	CUTTING_SIXTEENTHS = 14
};

struct context_entry *context_make(struct thread *thread, struct context_entry *parent, const struct open_call *call)
{
	struct context_entry *context = context_find(parent, call->function, call->site, call->place);
	// There are far fewer sites than paths, so what memory is left keeps each function's calls exact.
	if (!context && parent->entry.parent && entries_pass(CUTTING_SIXTEENTHS, SHORT_OF_CONTEXTS)) {
		parent = this_counter.bottom->context;
		context = context_find(parent, call->function, call->site, call->place);
	}
	if (context || !(context = entries_add(ENTRY_CONTEXT, parent, call->place)))
		return context;
	context->function = call->function;
	context->site = call->site;
	context->target = context;
	for (struct context_entry *earlier = parent; earlier; earlier = earlier->entry.parent)
		if (earlier->function == call->function)
			context->target = earlier;
	entries_insert(&context->entry);
	mappings_record_new(thread, call->place);
	mappings_record_new(thread, call->site);
	return context;
}
