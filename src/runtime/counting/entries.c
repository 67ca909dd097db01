// The slabs in the shared memory, and each thread's table of the entries in them.
#include "runtime/counting/counter.h"
#include "runtime/system_call.h"

enum {
	FIRST_BUCKETS = 1024,
	BUCKETS_PER_ENTRY = 4,
};

static _Atomic(struct counts_memory *) attached;

bool entries_attach(struct thread *thread)
{
	if (attached)
		return true;
	long address =
		process.settings.counts_slabs ? system_call(SYS_shmat, process.settings.counts_segment, 0, 0) : -1;
	if (address < 0) {
		events_note(thread, NOTE_NO_COUNTS, "");
		return false;
	}
	system_call(SYS_madvise, address, offsetof(struct counts_memory, slabs[process.settings.counts_slabs]),
		    MADV_DONTDUMP);
	struct counts_memory *none = NULL;
	if (!atomic_compare_exchange_strong(&attached, &none, (struct counts_memory *)address))
		system_call(SYS_shmdt, address);
	return true;
}

void entries_fall_short(enum shortfall shortfall)
{
	if (attached && !(attached->shortfalls & shortfall))
		attached->shortfalls |= shortfall;
}

bool entries_pass(unsigned sixteenths, enum shortfall shortfall)
{
	bool passes = attached->claimed_count > (uint64_t)process.settings.counts_slabs * sixteenths / 16;
	if (passes)
		entries_fall_short(shortfall);
	return passes;
}

// Returns its index plus one, or 0.
static uint32_t claim_slab(void)
{
	struct counts_memory *memory = attached;
	uint32_t word_count = process.settings.counts_slabs / 64;
	for (uint32_t i = 0, first = memory->first_free_word; i < word_count && memory->claimed_count < word_count * 64;
	     i++) {
		uint32_t word = (first + i) % word_count;
		// Pairs with the recorder's freeing of the slab, which it has zeroed.
		for (uint64_t claimed = memory->claimed[word]; ~claimed;) {
			unsigned bit = (unsigned)__builtin_ctzll(~claimed);
			if (atomic_compare_exchange_weak(&memory->claimed[word], &claimed, claimed | 1ULL << bit)) {
				memory->first_free_word = word;
				memory->claimed_count++;
				return word * 64 + bit + 1;
			}
		}
	}
	entries_fall_short(SHORT_OF_COUNTS);
	return 0;
}

void *entries_add(enum entry_kind kind, struct context_entry *parent, uintptr_t place)
{
	struct slab *slab = this_counter.slab;
	uint32_t used_bytes = atomic_load_explicit(&slab->used_bytes, memory_order_relaxed);
	if (used_bytes > sizeof slab->entries - entry_bytes(kind)) {
		uint32_t next = claim_slab();
		if (!next)
			return NULL;
		slab->next = next;
		this_counter.slab = slab = &attached->slabs[next - 1];
		used_bytes = 0;
	}
	struct entry *entry = (struct entry *)&slab->entries[used_bytes];
	*entry = (struct entry){ .kind = kind, .place = place, .parent = parent };
	// Pairs with the recorder's acquire, for a thread that is still running when it reads.
	atomic_store_explicit(&slab->used_bytes, used_bytes + entry_bytes(kind), memory_order_release);
	return entry;
}

static size_t table_bytes(size_t bucket_count)
{
	return offsetof(struct entry_table, buckets[bucket_count]);
}

static struct entry_table *create_table(size_t bucket_count, struct entry_table *smaller)
{
	struct entry_table *table = pages_create(table_bytes(bucket_count));
	if (table) {
		table->mask = bucket_count - 1;
		table->smaller = smaller;
	}
	return table;
}

static void link_entry(struct entry_table *table, struct entry *entry)
{
	uintptr_t detail = entry->kind == ENTRY_CONTEXT      ? ((struct context_entry *)entry)->site
			   : entry->kind == ENTRY_ALLOCATION ? ((struct allocation_entry *)entry)->size_bits
							     : 0;
	struct entry **bucket = bucket_of(table, entry->parent, entry->place, detail);
	entry->next = *bucket;
	atomic_signal_fence(memory_order_seq_cst); // A handler finds it whole, or not at all.
	*bucket = entry;
	table->count++;
}

void entries_insert(struct entry *entry)
{
	struct entry_table *table = this_counter.table;
	link_entry(table, entry);
	struct entry_table *larger =
		table->count * BUCKETS_PER_ENTRY > table->mask ? create_table(4 * (table->mask + 1), table) : NULL;
	for (size_t i = 0; larger && i <= table->mask; i++) {
		for (struct entry *moved = table->buckets[i], *next; moved; moved = next) {
			next = moved->next;
			link_entry(larger, moved);
		}
	}
	this_counter.table = larger ?: table;
}

void entries_drop_table(void)
{
	for (struct entry_table *table = this_counter.table, *smaller; table; table = smaller) {
		smaller = table->smaller;
		pages_destroy(table, table_bytes(table->mask + 1));
	}
	this_counter.table = NULL;
	if (this_counter.recent)
		pages_destroy(this_counter.recent, sizeof *this_counter.recent);
	this_counter.recent = NULL;
}

struct context_entry *entries_begin_tree(void)
{
	struct entry_table *table = this_counter.table = this_counter.table ?: create_table(FIRST_BUCKETS, NULL);
	for (size_t i = 0; table && table->count && i <= table->mask; i++)
		table->buckets[i] = NULL;
	if (table)
		table->count = 0;
	struct recent_entries *recent = this_counter.recent;
	// Reading a page that was never written takes no memory.
	for (size_t i = 0; recent && i < RECENT_COUNT; i++) {
		if (recent->contexts[i])
			recent->contexts[i] = NULL;
		if (recent->blocks[i])
			recent->blocks[i] = NULL;
	}
	this_counter.recent = this_counter.recent ?: pages_create(sizeof *this_counter.recent);
	this_counter.unannounced = table && this_counter.recent ? claim_slab() : 0;
	if (!this_counter.unannounced)
		return NULL;
	this_counter.slab = &attached->slabs[this_counter.unannounced - 1];
	struct context_entry *root = entries_add(ENTRY_CONTEXT, NULL, 0);
	return root->target = root;
}

void entries_announce(struct thread *thread)
{
	struct event event = { .kind = EVENT_COUNTS,
			       .number = this_counter.unannounced,
			       .object = (uintptr_t)attached };
	if (event.number && events_add(thread, event, NULL, 0))
		this_counter.unannounced = 0;
}
