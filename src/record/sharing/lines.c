// A thread that uses a line which another has written since must fetch it: a transfer. That is true if, before its next
// fetch, the thread uses a byte that others have changed; otherwise it is false.
//
// Tracing makes threads take long turns, which hides most false transfers. So after one, each repeated access counts as
// another `in_step`, as long as there is a repeated write by another thread to pair it with, and no wait between them.
#include "record/sharing/state.h"

#include "base/memory.h"

enum {
	// A line may come to its thread and be collected again, and still have stayed with it.
	SETTLED_TRANSFERS = 2,
};

struct touch {
	struct sharer *sharer;
	struct zone *zone;
	uint64_t address, mask;
	uint32_t site;
	bool writes;
};

static struct copy *copy_at(struct line *line, size_t index)
{
	return index ? &line->others[index - 1] : &line->first;
}

static bool take_room(struct follower *follower, size_t size_bytes)
{
	follower->is_full |= size_bytes > follower->room_bytes;
	if (size_bytes > follower->room_bytes)
		return false;
	follower->room_bytes -= size_bytes;
	return true;
}

static struct page *find_page(struct follower *follower, struct sharer *sharer, uint64_t address, bool creates)
{
	address &= -(UINT64_C(1) << ZONE_BITS);
	struct page **cached = &sharer->pages[map_hash(address, 0) % CACHED_PAGES];
	if (*cached && (*cached)->address == address)
		return *cached;
	uint64_t number = map_get(&follower->page_numbers, sharer->space, address);
	if (number)
		return *cached = follower->pages.items[number - 1];
	if (!creates || !take_room(follower, sizeof **cached))
		return NULL;
	*cached = must_calloc(1, sizeof **cached);
	(*cached)->address = address;
	(*cached)->space = sharer->space;
	vec_push(&follower->pages, *cached);
	map_set(&follower->page_numbers, sharer->space, address, follower->pages.count);
	return *cached;
}

static void end_tenure(struct follower *follower, struct copy *copy)
{
	if (copy->route && copy->weight && !copy->is_false)
		tallies_add(follower, copy->ticks, (struct tally){ copy->route, .count = copy->weight });
	else if (copy->route && (copy->weight || copy->in_step))
		tallies_add(follower, copy->ticks,
			    (struct tally){ copy->route, .is_false = true, .count = copy->weight,
					    .in_step = copy->in_step });
	copy->route = copy->weight = copy->in_step = copy->is_false = 0;
}

// What a thread's creator wrote before creating it is its inheritance, and no communication.
static bool is_inherited(const struct line *line, const struct sharer *sharer)
{
	return line->writer == sharer->creator && line->written_ticks <= sharer->created_ticks;
}

static struct copy *add_copy(struct follower *follower, struct line *line, const struct touch *touch)
{
	size_t count = line->copy_count;
	if (count == UINT16_MAX || (count && !take_room(follower, sizeof(struct copy))))
		return NULL;
	if (count)
		line->others = must_realloc(line->others, count, sizeof *line->others);
	else
		line->datum = data_find_lasting(follower, touch->sharer, touch->address);
	if (line->writer && is_inherited(line, touch->sharer) && count == 1) {
		line->written = line->announced = line->writer = 0;
		line->first.accesses = 0;
	}
	struct copy *copy = copy_at(line, line->copy_count++);
	bool is_stale = line->writer && !is_inherited(line, touch->sharer);
	*copy = (struct copy){ .sharer = touch->sharer->number,
			       .fresh = is_stale ? line->written : 0,
			       .is_stale = is_stale };
	line->announced = is_stale ? line->announced : 0;
	return copy;
}

static uint32_t weight_since(const struct follower *follower, const struct touch *touch, uint64_t ticks, uint32_t burst)
{
	return touch->zone ? budget_weight(follower->budget, touch->zone, touch->address, ticks, burst,
					   touch->sharer->burst)
			   : 1;
}

static void fetch(struct follower *follower, struct line *line, struct copy *copy, const struct touch *touch)
{
	struct sharer *sharer = touch->sharer;
	end_tenure(follower, copy);
	uint64_t written_address = (touch->address & -(uint64_t)LINE_BYTES) + line->writer_offset;
	uint32_t taken = data_find(follower, sharer, touch->address, touch->site);
	uint32_t given =
		touch->mask & line->announced ? taken : data_find(follower, sharer, written_address, line->writer_site);
	copy->route = tallies_route(follower, (struct route){ line->writer, sharer->number,
							      data_access(follower, given, line->writer_site),
							      data_access(follower, taken, touch->site) });
	copy->weight = weight_since(follower, touch, line->written_ticks, line->writer_burst);
	copy->credit = copy->ticks < sharer->ordered_ticks ? 0 : copy->credit;
	if (line->written_ticks >= sharer->ordered_ticks) {
		uint32_t unseen = MIN(line->rewrites - copy->rewrites_known, line->rewrites - line->ordered_rewrites);
		copy->credit += MIN(unseen, UINT32_MAX - copy->credit);
	}
	copy->rewrites_known = line->rewrites;
	copy->ticks = sharer->ticks;
	copy->used = copy->is_stale = copy->has_written = 0;
	copy->is_false = !(touch->mask & copy->fresh);
	line->announced = 0;
	line->transfers += line->transfers < UINT8_MAX;
	if (touch->zone)
		budget_note_transfer(follower->budget, touch->zone, touch->address, copy->is_false && copy->credit);
}

// The access that needs the new bytes takes the transfer over.
static void prove_true(struct follower *follower, struct copy *copy, const struct touch *touch)
{
	if (!copy->route)
		return;
	struct route route = follower->routes.items[copy->route - 1];
	uint32_t weight = copy->weight;
	copy->weight = 0;
	end_tenure(follower, copy);
	route.taker =
		data_access(follower, data_find(follower, touch->sharer, touch->address, touch->site), touch->site);
	copy->route = tallies_route(follower, route);
	copy->weight = weight;
}

static void write_line(struct line *line, struct copy *copy, const struct touch *touch)
{
	const struct sharer *sharer = touch->sharer;
	if (line->written_ticks < sharer->ordered_ticks)
		line->ordered_rewrites = line->rewrites;
	if (line->writer != sharer->number)
		line->announced = 0;
	if (touch->mask & ~line->announced) {
		for (size_t i = 0; i < line->copy_count; i++) {
			struct copy *other = copy_at(line, i);
			other->fresh |= other == copy ? 0 : touch->mask;
			other->is_stale = other != copy;
		}
		line->announced |= touch->mask;
		line->written |= touch->mask;
	} else {
		line->rewrites++;
	}
	line->writer = sharer->number;
	line->writer_site = touch->site;
	line->writer_offset = touch->address % LINE_BYTES;
	line->writer_burst = sharer->burst;
	line->written_ticks = sharer->ticks;
	copy->rewrites_known = line->rewrites;
	copy->has_written = true;
}

static void touch_line(struct follower *follower, struct line *line, const struct touch *touch)
{
	const struct sharer *sharer = touch->sharer;
	struct copy *copy = line->first.sharer == sharer->number ? &line->first : NULL;
	for (size_t i = 1; !copy && i < line->copy_count; i++)
		copy = line->others[i - 1].sharer == sharer->number ? &line->others[i - 1] : NULL;
	if (!copy && !(copy = add_copy(follower, line, touch)))
		return;
	if (copy->is_stale) {
		fetch(follower, line, copy, touch);
	} else if (copy->is_false && touch->mask & copy->fresh) {
		prove_true(follower, copy, touch);
	} else if (copy->is_false && copy->credit && !(touch->mask & ~copy->used) &&
		   touch->writes == copy->has_written && copy->ticks >= sharer->ordered_ticks) {
		copy->credit--;
		copy->in_step += weight_since(follower, touch, copy->ticks, sharer->burst);
	}
	copy->fresh &= ~touch->mask;
	copy->used |= touch->mask;
	copy->accesses += copy->accesses < UINT32_MAX;
	if (touch->writes)
		write_line(line, copy, touch);
}

// Of the bytes from `address` to `end` that lie in the first one's line.
static uint64_t mask_of(uint64_t address, uint64_t end)
{
	uint64_t count = MIN(end - address, LINE_BYTES);
	return UINT64_MAX >> (LINE_BYTES - count) << address % LINE_BYTES;
}

static uint64_t next_line(uint64_t address)
{
	return (address | (LINE_BYTES - 1)) + 1;
}

static struct line *line_in(struct page *page, uint64_t address)
{
	return &page->lines[(address >> LINE_BITS) % PAGE_LINES];
}

void lines_access(struct follower *follower, struct sharer *sharer, struct access_event event, uint8_t kind)
{
	struct touch touch = { .sharer = sharer, .site = event.site, .writes = kind != SITE_READ };
	uint64_t end = event.address + event.number;
	for (touch.address = event.address; touch.address < end && end < INT64_MAX;
	     touch.address = next_line(touch.address)) {
		if (follower->budget && !(touch.zone = budget_admit(follower->budget, touch.address, sharer->burst)))
			continue;
		struct page *page = find_page(follower, sharer, touch.address, true);
		touch.mask = mask_of(touch.address, end);
		if (page)
			touch_line(follower, line_in(page, touch.address), &touch);
	}
}

static void count_home(struct follower *follower, struct line *line, uint64_t address)
{
	uint64_t accesses = 0, size_bytes = LINE_BYTES;
	const struct copy *most = &line->first;
	for (size_t i = 0; i < line->copy_count; i++) {
		accesses += copy_at(line, i)->accesses;
		most = copy_at(line, i)->accesses > most->accesses ? copy_at(line, i) : most;
	}
	// In a sampled run, large objects are judged by their probes.
	if (follower->budget && follower->data.items[line->datum - 1].size_bytes > LINE_BYTES << (PROBE_SHIFT + 2))
		size_bytes = line_rank(address) < rank_limit(PROBE_SHIFT) ? LINE_BYTES << PROBE_SHIFT : 0;
	bool stays = line->transfers <= SETTLED_TRANSFERS && 4 * (uint64_t)most->accesses >= 3 * accesses;
	int64_t home = stays ? (int64_t)most->sharer : line->transfers ? HOME_PASSED : HOME_UNCHANGED;
	if (size_bytes)
		map_add(&follower->homes, line->datum, (uint64_t)home, size_bytes);
}

static void retire(struct follower *follower, struct line *line, uint64_t address)
{
	if (!line->copy_count)
		return;
	for (size_t i = 0; i < line->copy_count; i++)
		end_tenure(follower, copy_at(line, i));
	if (line->datum)
		count_home(follower, line, address);
	follower->room_bytes += (line->copy_count - 1U) * sizeof(struct copy);
	free(line->others);
	*line = (struct line){ 0 };
}

static void forget_in_page(struct follower *follower, struct page *page, uint64_t from, uint64_t end)
{
	end = MIN(end, page->address + (1U << ZONE_BITS));
	for (uint64_t address = MAX(from, page->address); address < end; address = next_line(address)) {
		struct line *line = line_in(page, address);
		uint64_t kept = ~mask_of(address, end);
		if (!kept)
			retire(follower, line, address);
		line->written &= kept;
		line->announced &= kept;
		line->writer = line->written ? line->writer : 0;
		for (size_t i = 0; i < line->copy_count; i++) {
			struct copy *copy = copy_at(line, i);
			copy->fresh &= kept;
			copy->used &= kept;
			copy->is_stale &= line->writer != 0;
		}
	}
}

void lines_forget(struct follower *follower, struct sharer *sharer, uint64_t address, uint64_t size_bytes)
{
	uint64_t end = address + size_bytes;
	if (address >= INT64_MAX)
		return;
	// A reservation may be far larger than all that is in use.
	if (size_bytes >> ZONE_BITS > follower->pages.count) {
		vec_each(page, &follower->pages)
			if ((*page)->space == sharer->space)
				forget_in_page(follower, *page, address, end);
		return;
	}
	for (uint64_t at = address; at < end; at = (at | ((1U << ZONE_BITS) - 1)) + 1) {
		struct page *page = find_page(follower, sharer, at, false);
		if (page)
			forget_in_page(follower, page, address, end);
	}
}

void lines_finish(struct follower *follower)
{
	vec_each(page, &follower->pages) {
		for (size_t i = 0; i < PAGE_LINES; i++)
			retire(follower, &(*page)->lines[i], (*page)->address + i * LINE_BYTES);
		free(*page);
	}
	vec_deinit(&follower->pages);
	map_deinit(&follower->page_numbers);
}
