#include "runtime/stacks.h"

#include "runtime/budget.h"
#include "runtime/jvm/binding.h"
#include "runtime/mappings.h"
#include "runtime/registers.h"

enum {
	PIECE_BYTES = 1984, // Two fill a chunk.
	// Copying and unwinding a stack may take about a thirtieth of a thread's time, until its shapes are known.
	COPY_COST_US = 40,
	COPY_BYTES_PER_US = 64,
	BURST_US = 4000,
};

static size_t readable_bytes(const struct thread *thread, uintptr_t start)
{
	// On a coroutine's stack or a signal stack, only the current page is sure to be there.
	if (!thread_owns_stack(thread, start))
		return SMALLEST_PAGE_BYTES - start % SMALLEST_PAGE_BYTES;
	size_t size_bytes = thread->stack_top - start;
	return size_bytes < STACK_MAX_COPY_BYTES ? size_bytes : STACK_MAX_COPY_BYTES;
}

static void copy_stack(struct thread *thread, uint64_t pc, const struct event_registers *registers, size_t most_bytes)
{
	uintptr_t start = registers->values[DWARF_STACK_POINTER];
	size_t size_bytes = readable_bytes(thread, start);
	size_bytes = most_bytes && most_bytes < size_bytes ? most_bytes : size_bytes;
	struct event event = { .kind = EVENT_STACK_BYTES, .ticks = now_ticks() };
	for (; event.number < size_bytes; event.number += PIECE_BYTES) {
		size_t left_bytes = size_bytes - event.number;
		if (!events_add(thread, event, (const void *)(start + event.number),
				left_bytes < PIECE_BYTES ? left_bytes : PIECE_BYTES))
			return;
	}
	event = (struct event){ .kind = EVENT_REGISTERS,
				.number = (uint32_t)size_bytes,
				.ticks = event.ticks,
				.object = start,
				.site = pc };
	events_add(thread, event, registers, sizeof *registers);
}

static uint32_t match_shape(const struct shape *shape, uint64_t key, const uint64_t *words, size_t word_count)
{
	// Pairs with the release in shapes_publish(). Reading it again at the end shows that nothing changed between.
	uint32_t stack = atomic_load_explicit(&shape->stack, memory_order_acquire);
	uint32_t frame_count = shape->frame_count;
	if (!stack || shape->key != key || frame_count > SHAPE_MAX_FRAMES)
		return 0;
	for (uint32_t i = 0; i < frame_count; i++) {
		size_t place = ((const volatile uint16_t *)shape->places)[i], offset = place / SHAPE_ANCHORS;
		if (offset >= word_count ||
		    words[offset] != shape->addresses[i] + process.layout.anchors[place % SHAPE_ANCHORS])
			return 0;
	}
	atomic_thread_fence(memory_order_acquire);
	return atomic_load_explicit(&shape->stack, memory_order_relaxed) == stack ? stack : 0;
}

// Looks first among the kind of shape that the thread found last.
static uint32_t find_shape(struct thread *thread, uint64_t site, uintptr_t start, size_t size_bytes, bool *is_watched)
{
	for (int tries = 0; tries < 2; tries++) {
		uint64_t key = thread->had_portable_shape ? shape_portable_key(&process.layout, site, size_bytes)
							  : shape_key(process.image, site, start);
		const struct shape *shapes = &process.shared->shapes[shape_index(key)];
		for (size_t way = 0; way < SHAPE_WAYS; way++) {
			uint32_t stack =
				match_shape(&shapes[way], key, (const uint64_t *)start, size_bytes / sizeof(uint64_t));
			if (stack) {
				*is_watched = shapes[way].is_watched;
				return stack;
			}
		}
		thread->had_portable_shape = !thread->had_portable_shape;
	}
	return 0;
}

__attribute__((noinline)) uint32_t stack_record_here(struct thread *thread, uint64_t site, uint64_t now,
						     bool *has_copied)
{
	if (site & JVM_MARK)
		return 0;
	if (thread->runs_java && !thread->is_vfork_child) {
		mappings_record_new(thread, site);
		*has_copied = jvm_offer_stack(thread, now);
		return 0;
	}
	struct event_registers registers;
	uint64_t pc = registers_save(&registers);
	uintptr_t start = registers.values[DWARF_STACK_POINTER]; // NOLINT(clang-analyzer-core.uninitialized.Assign)
	size_t size_bytes = readable_bytes(thread, start);
	bool is_watched = false;
	uint32_t stack = find_shape(thread, site, start, size_bytes, &is_watched);
	if (stack && !is_watched)
		return stack;
	uint64_t cost_ticks = ticks_of_us(COPY_COST_US + size_bytes / COPY_BYTES_PER_US);
	uint64_t *budget_ticks = stack ? &thread->values_budget_ticks : &thread->stack_budget_ticks;
	if (budget_spend(budget_ticks, now, cost_ticks, ticks_of_us(BURST_US))) {
		mappings_record_new(thread, site);
		copy_stack(thread, pc, &registers, 0);
		*has_copied = true;
	}
	return stack;
}

uint64_t stack_record_interrupted(struct thread *thread, const ucontext_t *context, size_t most_bytes)
{
	struct event_registers registers = { 0 };
	uint64_t pc = registers_of_context(&registers, context);
	mappings_record_new(thread, pc);
	// Away from the thread's stack, a pointer at the very start of a page may be the top of an empty stack, with
	// nothing mapped above it.
	uintptr_t start = registers.values[DWARF_STACK_POINTER];
	if (thread_owns_stack(thread, start) || start % SMALLEST_PAGE_BYTES)
		copy_stack(thread, pc, &registers, most_bytes);
	return pc;
}
