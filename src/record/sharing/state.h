// What the files of this folder share. Sharers, data, accesses and routes are numbered from 1.
#pragma once

#include "record/accesses/budget.h"
#include "record/runtime/ticks.h"
#include "record/sharing/sharing.h"

enum {
	PAGE_LINES = 1 << (ZONE_BITS - LINE_BITS),
	CACHED_PAGES = 64,
};

// One thread's view of a line. Each mask has a bit for each byte. A tenure lasts from one fetch to the next.
struct copy {
	uint64_t fresh; // Written by others since this thread last used them.
	uint64_t used;  // In this tenure.
	uint64_t ticks; // When that began.
	uint64_t in_step;
	uint32_t sharer, accesses;
	uint32_t route, weight; // Of the transfer that began it, which is tallied when it ends.
	uint32_t rewrites_known, credit;
	bool is_stale, is_false, has_written;
};

struct line {
	uint64_t written;
	uint64_t announced; // Written since anyone else fetched it.
	uint64_t written_ticks;
	uint32_t writer, writer_site, writer_burst;
	// Writes that repeated an earlier one, and how many of them came before the writer last waited for others.
	uint32_t rewrites, ordered_rewrites;
	uint32_t datum; // The first that was used.
	uint16_t copy_count;
	uint8_t writer_offset, transfers;
	struct copy first, *others;
};

struct page {
	uint64_t address;
	uint32_t space;
	struct line lines[PAGE_LINES];
};

struct stack_variable {
	uint64_t address;
	uint32_t size_bytes, site;
};

struct sharer {
	uint32_t number, tid, namespace, space, image;
	uint32_t creator, thread; // The second is the trace's, once that is known.
	uint32_t call;            // The last in the program's own files.
	uint32_t burst;
	bool is_waiting;
	uint64_t ticks, first_ticks, created_ticks;
	uint64_t ordered_ticks;               // When it last came back from waiting for others.
	VEC(struct stack_variable) variables; // From the highest address down.
	struct page *pages[CACHED_PAGES];
};

// A process, from a fork or an exec on.
struct sharing_space {
	bool has_threads; // Until then, nothing is followed.
	uint32_t creator;
	uint64_t created_ticks; // Of the latest thread.
	u32_vec live;           // Sharers.
};

struct known_datum {
	uint32_t site, caller; // Both 0 if unknown. The second is the call that led to an allocator of the program's.
	uint32_t naming_site;  // The first access that reaches it through a named pointer.
	uint64_t size_bytes;
};

struct known_access {
	uint32_t datum, site;
};

struct route {
	uint32_t from, to, giver, taker;
};

struct tally {
	uint32_t route, step;
	bool is_false;
	uint64_t count, in_step;
};

enum site_trait {
	TRAIT_HEADER = 1, // In a library's header.
	TRAIT_ORDERS = 2,
	TRAIT_CREATES = 4,
	TRAIT_ALLOCATOR = 8, // It allocates for its caller.
	TRAIT_KNOWN = 16,
	TRAIT_OWN_CALL = 32, // A call outside the headers.
	TRAIT_LASTS = 64,    // Its events matter even before there are threads.
};

struct follower {
	const struct access_options *options;
	const struct sites *sites;
	const struct extents *extents;
	struct budget *budget; // NULL unless the run is sampled.
	struct ticks clock;
	VEC(uint8_t) traits; // By site.
	size_t known_bytes;  // Of the tables of sites.
	size_t room_bytes;
	bool is_full;

	VEC(struct sharer *) sharers, by_ring;
	VEC(struct sharing_space) spaces;
	VEC(struct page *) pages;
	struct map sharer_numbers, space_numbers, page_numbers;

	VEC(struct known_datum) data;
	VEC(struct known_access) accesses;
	struct map datum_numbers, access_numbers;
	struct map callers; // Of live blocks that an allocator made, by image and address.
	struct extent last_extent;
	uint32_t last_datum;

	VEC(struct route) routes;
	VEC(struct tally) tallies;
	uint32_t step_bits; // A step lasts 2 to this power in ticks.
	struct map route_numbers, tally_numbers;
	struct map homes; // Bytes, by datum and sharer or enum homeless.
};

enum homeless {
	HOME_PASSED = -1,
	HOME_UNCHANGED = -2,
};

static inline const struct site *site_at(const struct follower *follower, uint32_t site)
{
	return &follower->sites->all.items[site];
}

// lines.c
void lines_access(struct follower *follower, struct sharer *sharer, struct access_event event, uint8_t kind);
// The bytes begin a new life.
void lines_forget(struct follower *follower, struct sharer *sharer, uint64_t address, uint64_t size_bytes);
// Tallies what is still open, and frees the pages.
void lines_finish(struct follower *follower);

// data.c
void data_follow_life(struct follower *follower, struct sharer *sharer, struct access_event event, uint8_t kind);
// 0 unless the address lies in a global variable or a block of the heap.
uint32_t data_find_lasting(struct follower *follower, const struct sharer *sharer, uint64_t address);
// These two look on the stacks as well. Memory of unknown origin is told apart by what the site calls it.
uint32_t data_find(struct follower *follower, const struct sharer *sharer, uint64_t address, uint32_t site);
uint32_t data_access(struct follower *follower, uint32_t datum, uint32_t site);
void data_put(const struct follower *follower, const struct sink *sink);

// tallies.c. The route is 0 if there are too many.
uint32_t tallies_route(struct follower *follower, struct route route);
void tallies_add(struct follower *follower, uint64_t ticks, struct tally tally);
void tallies_put(struct follower *follower, const struct sink *sink);
