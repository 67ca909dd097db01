#include "runtime/sections.h"

#include "runtime/budget.h"
#include "runtime/live/live.h"
#include "runtime/system_call.h"

enum {
	SECTION_COST_US = 16, // The sustained rate above which sections are counted is one in this time.
	CALL_COST_US = 32,
	BURST_US = 64000,
	MAX_DEBT_US = 8000,
	LONG_SECTION_US = 8, // Recording one this long costs under a hundredth of it.
	// Batches are recorded at this age if they hold this many sections in all, and otherwise at MAX_BATCH_AGE_US.
	BATCH_AGE_US = 4000,
	ENOUGH_SECTIONS = 1024,
	TIMED_ONE_IN = 16, // Of a batch's sections, beginning with the first.
	SLOT_BITS = 10,
	MAX_BATCHES = 384,
	KEPT_BITS = 15,
	SITE_BITS = 6,
	// Between two flushes a site has a batch for each of its first few locks. More it must earn by its sections.
	FREE_BATCHES = 8,
	SECTIONS_FOR_A_BATCH = 31, // A prime, to keep out of step with sweeps over arrays.
	MAX_EARNED_BATCHES = 128,
};

struct batch {
	uint64_t lock, site;
	uint64_t held_ticks; // By those that were timed.
	uint32_t count;
	uint16_t slot;
	uint8_t kind;
};

// A site that takes each of a hash table's locks only now and then would have a batch for nearly every section. Once
// it can afford no more, it counts the sections of other locks in its latest batch, whose lock is thus a sample of
// them.
struct lock_site {
	uint64_t address;
	uint32_t flush_number; // When it last began a batch.
	uint16_t credit;       // In sections.
	uint16_t latest, batch_count;
};

struct batches {
	uint64_t first_ticks, last_ticks;
	uint32_t count, section_count, flush_count;
	struct lock_site sites[1 << SITE_BITS]; // By a hash; one that is pushed out starts afresh.
	uint16_t slots[1 << SLOT_BITS];         // By lock and site: one more than an index into `all`.
	struct batch all[MAX_BATCHES];
};

// A bit for each hash of an address. A collision only costs records. Most programs have a few such mutexes, so the
// union of the table's words spares most locks the look at it.
static _Atomic uint64_t kept[(1 << KEPT_BITS) / 64], kept_union;

static size_t hash_bits(uint64_t key, unsigned bits)
{
	return key * 0x9e3779b97f4a7c15U >> (64 - bits);
}

static inline bool is_kept(const volatile void *lock)
{
	size_t bit = hash_bits((uintptr_t)lock, KEPT_BITS);
	// Relaxed: a mutex's bit is written and read under that mutex.
	return atomic_load_explicit(&kept_union, memory_order_relaxed) >> bit % 64 & 1 &&
	       atomic_load_explicit(&kept[bit / 64], memory_order_relaxed) >> bit % 64 & 1;
}

void sections_keep_all_of(const void *mutex)
{
	size_t bit = hash_bits((uintptr_t)mutex, KEPT_BITS);
	if (is_kept(mutex))
		return;
	atomic_fetch_or_explicit(&kept[bit / 64], UINT64_C(1) << bit % 64, memory_order_relaxed);
	atomic_fetch_or_explicit(&kept_union, UINT64_C(1) << bit % 64, memory_order_relaxed);
}

void sections_flush(struct thread *thread)
{
	struct batches *batches = thread->batches;
	if (!batches || !batches->count)
		return;
	struct event event = { .kind = EVENT_BATCH, .ticks = now_ticks() };
	struct event_batch payload = { .first_ticks = batches->first_ticks, .last_ticks = batches->last_ticks };
	batches->flush_count++;
	batches->section_count = 0;
	while (batches->count) {
		const struct batch *batch = &batches->all[--batches->count];
		batches->slots[batch->slot] = 0;
		event.detail = batch->kind;
		event.number = batch->count;
		event.object = batch->lock;
		event.site = batch->site;
		payload.held_ticks = batch->held_ticks * batch->count / ((batch->count - 1) / TIMED_ONE_IN + 1);
		events_add(thread, event, &payload, sizeof payload);
	}
}

static inline bool is_due(const struct batches *batches, uint64_t now)
{
	uint64_t age_us = batches->section_count < ENOUGH_SECTIONS ? MAX_BATCH_AGE_US : BATCH_AGE_US;
	return batches->count && (batches->count == MAX_BATCHES || now - batches->first_ticks > ticks_of_us(age_us));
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

static inline bool can_afford(struct thread *thread, uint64_t now, uint64_t cost_us)
{
	if (budget_spend(&thread->lock_budget_ticks, now, ticks_of_us(cost_us), ticks_of_us(BURST_US)))
		return true;
	// What it cannot afford runs up a debt, or each short wait of a busy thread would buy it a few more records.
	if (thread->lock_budget_ticks < now + ticks_of_us(MAX_DEBT_US))
		thread->lock_budget_ticks += ticks_of_us(cost_us);
	return false;
}

void sections_charge_call(struct thread *thread, uint64_t now)
{
	can_afford(thread, now, CALL_COST_US);
}

static bool is_busy(struct thread *thread, uint64_t now)
{
	if (can_afford(thread, now, SECTION_COST_US))
		return false;
	if (!thread->batches && !thread->is_vfork_child && !thread->destructor_rounds)
		thread->batches = pages_create(sizeof *thread->batches);
	return thread->batches != NULL;
}

void section_begin(enum object_kind kind, const volatile void *lock, uint64_t site, bool may_count)
{
	if (this_thread.muted_at)
		return;
	if (process.is_live)
		live_event(EVENT_ACQUIRE, kind, (uintptr_t)lock, site);
	struct thread *thread = thread_enter();
	if (!thread)
		return;
	if (thread->section_count == MAX_OPEN_SECTIONS || thread->repeat.count)
		thread_settle(thread);
	uint64_t now = now_ticks();
	thread->sections[thread->section_count++] =
		(struct open_section){ .lock = (uintptr_t)lock, .site = site, .ticks = now, .kind = kind };
	if (!may_count || !is_busy(thread, now) || is_kept(lock))
		thread_settle(thread);
	thread_leave(thread);
}

static inline struct lock_site *credit_site(struct batches *batches, uint64_t address, unsigned section_count)
{
	enum {
		MAX_CREDIT = MAX_EARNED_BATCHES * SECTIONS_FOR_A_BATCH
	};
	struct lock_site *site = &batches->sites[hash_bits(address, SITE_BITS)];
	if (site->address != address)
		*site = (struct lock_site){ .address = address, .credit = MAX_CREDIT };
	site->credit += site->credit < MAX_CREDIT ? section_count : 0;
	return site;
}

// The slot that names the section's batch, or the free one where it belongs.
static inline uint16_t *find_slot(struct batches *batches, const struct open_section *section)
{
	for (size_t at = hash_bits(section->lock ^ section->site << 20, SLOT_BITS);; at++) {
		uint16_t *slot = &batches->slots[at % (1 << SLOT_BITS)];
		if (!*slot ||
		    (batches->all[*slot - 1].lock == section->lock && batches->all[*slot - 1].site == section->site))
			return slot;
	}
}

// The batch in which to count a lock that has none of its own; NULL if the site can afford one.
static inline struct batch *find_stand_in(struct batches *batches, struct lock_site *site)
{
	if (site->flush_number != batches->flush_count)
		site->batch_count = 0;
	return site->batch_count < FREE_BATCHES || site->credit >= SECTIONS_FOR_A_BATCH ? NULL
											: &batches->all[site->latest];
}

static struct batch *begin_batch(struct thread *thread, const struct open_section *section, struct lock_site *site,
				 uint16_t *slot)
{
	struct batches *batches = thread->batches;
	if (!batches->count)
		batches->first_ticks = thread->sections[0].ticks;
	if (site->batch_count++ >= FREE_BATCHES)
		site->credit -= SECTIONS_FOR_A_BATCH;
	site->flush_number = batches->flush_count;
	site->latest = (uint16_t)batches->count;
	struct batch *batch = &batches->all[batches->count++];
	*batch = (struct batch){ .lock = section->lock,
				 .site = section->site,
				 .slot = (uint16_t)(slot - batches->slots),
				 .kind = section->kind };
	*slot = (uint16_t)batches->count;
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
	uint16_t *slot = find_slot(batches, section);
	struct lock_site *site = *slot ? NULL : credit_site(batches, section->site, 1);
	struct batch *batch = site ? find_stand_in(batches, site) : &batches->all[*slot - 1];
	bool is_new = site && !batch;
	uint64_t end_ticks = !is_new && batch->count % TIMED_ONE_IN ? section->ticks : now_ticks();
	if (end_ticks - section->ticks >= ticks_of_us(LONG_SECTION_US) || batches->count == MAX_BATCHES)
		return false;
	if (is_new)
		batch = begin_batch(thread, section, site, slot);
	else if (!site && batch->count % TIMED_ONE_IN == 0) // The lock is still held, so this is not done each time.
		credit_site(batches, section->site, TIMED_ONE_IN);
	batch->count++;
	batches->section_count++;
	batch->held_ticks += end_ticks - section->ticks;
	batches->last_ticks = end_ticks > batches->last_ticks ? end_ticks : batches->last_ticks;
	for (; section + 1 < end; section++)
		section[0] = section[1];
	thread->section_count--;
	return true;
}

void section_end(enum object_kind kind, const volatile void *lock, uint64_t site, bool has_waiters)
{
	if (this_thread.muted_at)
		return;
	if (process.is_live)
		live_event(EVENT_RELEASE, kind, (uintptr_t)lock, site);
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
