// Makes a thread's spans, and its budget, from its gaps and blocks.
#include "load/draft.h"

static void add_span(struct thread *thread, struct span span, int64_t to_ns)
{
	if (to_ns <= span.from_ns)
		return;
	span.ran_ns = thread->state_ns[STATE_RUNNING];
	thread->state_ns[span.state] += to_ns - span.from_ns;
	vec_push(&thread->spans, span);
}

void make_spans(const struct draft *draft, struct thread *thread)
{
	struct draft_thread *known = draft_of(draft, thread);
	struct span running = { .from_ns = thread->from_ns, .cpu = known->first_cpu, .state = STATE_RUNNING };
	uint32_t next_block = 0;
	vec_each(gap, &known->gaps) {
		int64_t off_ns = MIN(gap->from_ns, thread->to_ns);
		int64_t on_ns = MIN(gap->to_ns, thread->to_ns);
		add_span(thread, running, off_ns);
		int64_t woken_ns = off_ns;
		if (gap->is_block) {
			const struct block *block = &thread->blocks.items[next_block];
			woken_ns = block->woken_ns;
			add_span(thread,
				 (struct span){ .from_ns = off_ns,
						.block = next_block++,
						.cpu = CPU_UNKNOWN,
						.state = STATE_WAITING },
				 woken_ns);
			thread->unexplained_ns += block->cause == CAUSE_UNEXPLAINED ? woken_ns - off_ns : 0;
		}
		add_span(thread, (struct span){ .from_ns = woken_ns, .cpu = CPU_UNKNOWN, .state = STATE_RUNNABLE },
			 on_ns);
		running.from_ns = on_ns;
		running.cpu = gap->cpu;
	}
	add_span(thread, running, thread->to_ns);
	if (!thread->spans.count)
		vec_push(&thread->spans, running);
	vec_deinit(&known->gaps);
}
