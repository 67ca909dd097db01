#include "runtime/sections.h"

#include "runtime/budget.h"
#include "runtime/system_call.h"

enum {
	SECTION_COST_US = 16, // The sustained rate above which sections are counted is one in this time.
	BURST_US = 64000,
	MAX_DEBT_US = 8000,
	LONG_SECTION_US = 8, // Recording one this long costs under a hundredth of it.
	BATCH_AGE_US = 4000,
	TIMED_ONE_IN = 16, // Of a batch's sections, beginning with the first.
	SLOT_BITS = 9,
	MAX_BATCHES = 384,
	KEPT_BITS = 15,
};

struct batch {
	uint64_t lock, site;
	uint64_t held_ticks; // By those that were timed.
	uint32_t count, kind;
};

struct batches {
	uint64_t first_ticks, last_ticks;
	uint32_t count;
	uint16_t in_use[MAX_BATCHES];
	struct batch slots[1 << SLOT_BITS];
};

// By a hash of the address. A collision only costs records.
static _Atomic uint8_t is_kept[1 << KEPT_BITS];

static size_t hash_bits(uint64_t key, unsigned bits)
{
	return key * 0x9e3779b97f4a7c15U >> (64 - bits);
}

void sections_keep_all_of(const void *mutex)
{
	// Relaxed: it is written and read under that mutex.
	_Atomic uint8_t *flag = &is_kept[hash_bits((uintptr_t)mutex, KEPT_BITS)];
	if (!atomic_load_explicit(flag, memory_order_relaxed))
		atomic_store_explicit(flag, 1, memory_order_relaxed);
}

void sections_flush(struct thread *thread)
{
	struct batches *batches = thread->batches;
	if (!batches || !batches->count)
		return;
	struct event event = { .kind = EVENT_BATCH, .ticks = now_ticks() };
	struct event_batch payload = { .first_ticks = batches->first_ticks, .last_ticks = batches->last_ticks };
	while (batches->count) {
		struct batch *batch = &batches->slots[batches->in_use[--batches->count]];
		event.detail = (uint8_t)batch->kind;
		event.number = batch->count;
		event.object = batch->lock;
		event.site = batch->site;
		payload.held_ticks = batch->held_ticks * batch->count / ((batch->count - 1) / TIMED_ONE_IN + 1);
		events_add(thread, event, &payload, sizeof payload);
		batch->count = 0;
	}
}

static inline bool is_due(const struct batches *batches, uint64_t now)
{
	return batches->count &&
	       (batches->count == MAX_BATCHES || now - batches->first_ticks > ticks_of_us(BATCH_AGE_US));
}

void sections_flush_if_due(struct thread *thread, uint64_t now)
{
	if (thread->batches && is_due(thread->batches, now))
		sections_flush(thread);
}

void sections_deinit(struct thread *thread)
{
	pages_destroy(thread->batches, sizeof *thread->batches);
	thread->batches = NULL;
}

void sections_record_open(struct thread *thread)
{
	for (const struct open_section *section = thread->sections; section < thread->sections + thread->section_count;
	     section++) {
		struct event event = { .kind = EVENT_ACQUIRE,
				       .detail = section->kind,
				       .ticks = section->ticks,
				       .object = section->lock,
				       .site = section->site };
		events_add(thread, event, NULL, 0);
	}
	thread->section_count = 0;
}

static bool is_busy(struct thread *thread, uint64_t now)
{
	if (budget_spend(&thread->lock_budget_ticks, now, ticks_of_us(SECTION_COST_US), ticks_of_us(BURST_US)))
		return false;
	// Counted sections run up a debt, or each short wait of a busy thread would buy it a few more records.
	if (thread->lock_budget_ticks < now + ticks_of_us(MAX_DEBT_US))
		thread->lock_budget_ticks += ticks_of_us(SECTION_COST_US);
	if (!thread->batches && !thread->is_vfork_child && !thread->destructor_rounds)
		thread->batches = pages_create(sizeof *thread->batches);
	return thread->batches != NULL;
}

void section_begin(enum object_kind kind, const volatile void *lock, uint64_t site, bool may_count)
{
	struct thread *thread = thread_enter();
	if (!thread)
		return;
	if (thread->section_count == MAX_OPEN_SECTIONS || thread->repeat.count)
		thread_settle(thread);
	uint64_t now = now_ticks();
	thread->sections[thread->section_count++] =
		(struct open_section){ .lock = (uintptr_t)lock, .site = site, .ticks = now, .kind = kind };
	if (!may_count || !is_busy(thread, now) ||
	    atomic_load_explicit(&is_kept[hash_bits((uintptr_t)lock, KEPT_BITS)], memory_order_relaxed))
		thread_settle(thread);
	thread_leave(thread);
}

static inline struct batch *find_batch(struct batches *batches, const struct open_section *section)
{
	size_t slot = hash_bits(section->lock ^ section->site << 20, SLOT_BITS);
	struct batch *batch = &batches->slots[slot];
	while (batch->count && (batch->lock != section->lock || batch->site != section->site))
		batch = &batches->slots[slot = (slot + 1) % (1 << SLOT_BITS)];
	return batch;
}

// False for a section that has been recorded already, or turns out long enough to record singly.
static inline bool count_section(struct thread *thread, uint64_t lock)
{
	struct batches *batches = thread->batches;
	struct open_section *section = thread->sections, *end = section + thread->section_count;
	while (section < end && section->lock != lock)
		section++;
	if (!batches || section == end)
		return false;
	struct batch *batch = find_batch(batches, section);
	uint64_t end_ticks = batch->count % TIMED_ONE_IN ? section->ticks : now_ticks();
	if (end_ticks - section->ticks >= ticks_of_us(LONG_SECTION_US) || batches->count == MAX_BATCHES)
		return false;
	if (!batch->count) {
		*batch = (struct batch){ .lock = section->lock, .site = section->site, .kind = section->kind };
		if (!batches->count)
			batches->first_ticks = thread->sections[0].ticks;
		batches->in_use[batches->count++] = (uint16_t)(batch - batches->slots);
	}
	batch->count++;
	batch->held_ticks += end_ticks - section->ticks;
	batches->last_ticks = end_ticks > batches->last_ticks ? end_ticks : batches->last_ticks;
	for (; section + 1 < end; section++)
		section[0] = section[1];
	thread->section_count--;
	return true;
}

void section_end(enum object_kind kind, const volatile void *lock, uint64_t site, bool has_waiters)
{
	struct thread *thread = thread_enter();
	if (!thread)
		return;
	if (has_waiters || !count_section(thread, (uintptr_t)lock)) {
		thread_settle(thread);
		struct event event = { .kind = EVENT_RELEASE, .detail = kind, .object = (uintptr_t)lock, .site = site };
		events_add(thread, event, NULL, 0);
	}
	thread_leave(thread);
}

int section_released(int result)
{
	const struct batches *batches = this_thread.batches;
	struct thread *thread = batches && is_due(batches, batches->last_ticks) ? thread_enter() : NULL;
	if (thread) {
		sections_flush(thread);
		thread_leave(thread);
	}
	return result;
}
