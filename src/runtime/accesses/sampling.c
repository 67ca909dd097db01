#include "runtime/accesses/sampling.h"

#include "runtime/accesses/repeats.h"
#include "runtime/accesses/sweeps.h"
#include "runtime/system_call.h"
#include "runtime/text.h"
#include "runtime/thread.h"

#include <sys/single_threaded.h>

#define READ(shared) atomic_load_explicit(&(shared), memory_order_relaxed)
#define WRITE(shared, value) atomic_store_explicit(&(shared), value, memory_order_relaxed)

enum {
	LOCAL_SLOTS = 4096,
	// A variable on the stack is sent so many times for its name's sake, and after that only with its line.
	LOCAL_INTRODUCTIONS = 200,
	LONGEST_SEARCH_BYTES = 64 * LINE_BYTES,
	// A thread that is in a loop without hooks takes no part in a burst that another begins.
	LONGEST_UNSEEN_ITERATIONS = 16 * TICKET_EVENTS,
};

static struct access_sampling *sampling;
static struct repeats *repeats; // NULL if there was no memory.
static hook *send, *want_stamp;
static _Atomic uint8_t introductions[LOCAL_SLOTS];

static _Thread_local struct {
	int32_t events_left; // Until its next ticket.
	uint32_t burst;      // As last announced.
	uint32_t call, sent_call;
	uint32_t thread;
	uint32_t repeats[ZONE_CLASS_COUNT]; // Since its last ticket.
} own;

// Gaps vary by half their length either way, so that bursts keep no step with the program.
static void take_ticket(void)
{
	own.events_left = TICKET_EVENTS;
	want_stamp(0, 0, 0);
	for (uint32_t class = 0; class < ZONE_CLASS_COUNT; class ++) {
		if (own.repeats[class])
			atomic_fetch_add_explicit(&sampling->repeats[class], own.repeats[class], memory_order_relaxed);
		own.repeats[class] = 0;
	}
	uint64_t ticket = atomic_fetch_add_explicit(&sampling->tickets, 1, memory_order_relaxed);
	uint64_t turn = READ(sampling->turn_ticket);
	if (ticket < turn)
		return;
	uint32_t shift = READ(sampling->burst_shift) % 32;
	uint64_t gap = READ(sampling->burst) ? ((UINT64_C(1) << shift) - 1) * BURST_TICKETS : 0;
	uint64_t length = gap ? gap / 2 + (ticket * 0x9e3779b97f4a7c15U >> 24) % (gap + 1) : BURST_TICKETS;
	if (!atomic_compare_exchange_strong(&sampling->turn_ticket, &turn, ticket + length))
		return;
	if (gap) {
		WRITE(sampling->gap_shift, shift);
		WRITE(sampling->burst, 0);
		return;
	}
	uint32_t serial = atomic_fetch_add_explicit(&sampling->burst_count, 1, memory_order_relaxed);
	if (!READ(sampling->burst))
		WRITE(sampling->burst, burst_name(serial, READ(sampling->gap_shift)));
}

static void send_in(uint32_t burst, uint64_t address, uint32_t site, uint64_t number)
{
	if (burst != own.burst) {
		own.burst = burst;
		send(now_ticks(), 0, burst ?: BURST_OVER);
	}
	// What happens inside a library's header is charged to the call that led there.
	if (!burst && own.call != own.sent_call)
		send(0, own.call, 0);
	own.sent_call = own.call;
	send(address, site, number);
}

static __attribute__((noinline)) void control_slowly(uint64_t address, uint32_t site, uint64_t number)
{
	if (own.events_left <= 0)
		take_ticket();
	uint32_t burst = READ(sampling->burst);
	if (burst)
		send_in(burst, address, site, number);
}

static void filter_control(uint64_t address, uint32_t site, uint64_t number)
{
	if (__builtin_expect(--own.events_left <= 0 || READ(sampling->burst), 0))
		control_slowly(address, site, number);
}

static void filter_call(uint64_t address, uint32_t site, uint64_t number)
{
	own.call = site;
	filter_control(address, site, number);
}

static void send_always(uint64_t address, uint32_t site, uint64_t number)
{
	send_in(READ(sampling->burst), address, site, number);
}

static inline uint8_t class_of(uint64_t address)
{
	return READ(sampling->zones[zone_of(address)]) % ZONE_CLASS_COUNT;
}

static inline bool is_watched(uint64_t address)
{
	return line_rank(address) < READ(sampling->limits[class_of(address)]);
}

static __attribute__((noinline)) void access_widely(uint64_t address, uint32_t site, uint64_t size_bytes, bool writes)
{
	uint32_t burst = READ(sampling->burst);
	if (!burst && __libc_single_threaded)
		return;
	if (!own.thread)
		own.thread = (2 * atomic_fetch_add_explicit(&sampling->thread_count, 1, memory_order_relaxed) + 1) *
			     0x9e3779b9U;
	bool is_chosen = size_bytes > LONGEST_SEARCH_BYTES;
	uint64_t end = address + (size_bytes >> 40 ? 0 : size_bytes);
	for (uint64_t line = address & -(uint64_t)LINE_BYTES; line < end && (writes || !is_chosen);
	     line += LINE_BYTES) {
		if (!is_watched(line) && !(burst && (class_of(line) == ZONE_HOT || burst_has_line(burst, line))))
			continue;
		is_chosen = true;
		if (writes && repeats)
			repeats_write(repeats, own.thread, line);
	}
	if (is_chosen)
		send_in(burst, address, site, size_bytes);
}

static inline void access_slowly(uint64_t address, uint32_t site, uint64_t size_bytes, bool writes)
{
	uint8_t zone = READ(sampling->zones[zone_of(address)]);
	if (READ(sampling->burst) || !own.thread || !repeats || zone & ZONE_REPEATS || !size_bytes ||
	    (size_bytes > 16 && !is_watched(address)) || address % LINE_BYTES + size_bytes > LINE_BYTES ||
	    __libc_single_threaded) {
		access_widely(address, site, size_bytes, writes);
		return;
	}
	bool is_probe = zone == ZONE_QUIET && line_rank(address) >= READ(sampling->quiet_limit);
	if (writes ? repeats_write(repeats, own.thread, address) && is_probe
		   : repeats_read(repeats, own.thread, address, size_bytes, !is_probe))
		own.repeats[zone % ZONE_CLASS_COUNT]++;
	else
		send_in(0, address, site, size_bytes);
}

static __attribute__((noinline)) void read_slowly(uint64_t address, uint32_t site, uint64_t size_bytes)
{
	access_slowly(address, site, size_bytes, false);
}

static __attribute__((noinline)) void write_slowly(uint64_t address, uint32_t site, uint64_t size_bytes)
{
	access_slowly(address, site, size_bytes, true);
}

static inline bool may_be_chosen(uint64_t address, uint64_t size_bytes)
{
	return __builtin_expect(is_watched(address) || READ(sampling->burst) || size_bytes > 16, 0);
}

static void filter_read(uint64_t address, uint32_t site, uint64_t size_bytes)
{
	if (may_be_chosen(address, size_bytes))
		read_slowly(address, site, size_bytes);
}

static void filter_access(uint64_t address, uint32_t site, uint64_t size_bytes)
{
	if (may_be_chosen(address, size_bytes))
		write_slowly(address, site, size_bytes);
}

static void filter_string(uint64_t address, uint32_t site, uint64_t most_bytes)
{
	size_t length = address ? text_length((const char *)address, most_bytes) : 0;
	if (address)
		filter_access(address, site, length + (length < most_bytes));
}

static void filter_local(uint64_t address, uint32_t site, uint64_t size_bytes)
{
	uint8_t count = READ(introductions[site % LOCAL_SLOTS]);
	if (count < LOCAL_INTRODUCTIONS)
		WRITE(introductions[site % LOCAL_SLOTS], count + 1);
	if (count < LOCAL_INTRODUCTIONS || READ(sampling->burst))
		send_always(address, site, size_bytes);
	else
		filter_access(address, site, size_bytes);
}

// A line's accesses become one, unless it is falsely shared: then each counts.
static void filter_step(const struct sweep_step *step, uint64_t iterations)
{
	hook *look = step->role == SWEEP_WRITE ? write_slowly : read_slowly;
	uint32_t site = (uint32_t)step->site;
	uint64_t reach_bytes = step_reach_bytes(step);
	struct step_span span = step_span(step, iterations);
	if (reach_bytes && reach_bytes != step->number) {
		for (uint64_t address = span.start; iterations--; address += reach_bytes)
			if (is_watched(address))
				look(address, site, step->number);
		return;
	}
	for (uint64_t address = span.start, end; address < span.end; address = end) {
		end = (address | (LINE_BYTES - 1)) + 1;
		if (!is_watched(address))
			continue;
		end = end < span.end ? end : span.end;
		uint64_t piece_bytes = end - address, times = 1;
		if (READ(sampling->zones[zone_of(address)]) & ZONE_REPEATS && piece_bytes % step->number == 0) {
			times = reach_bytes ? piece_bytes / reach_bytes : iterations;
			piece_bytes = step->number;
		}
		for (uint64_t i = 0; i < times; i++)
			look(address + i * reach_bytes, site, piece_bytes);
	}
}

// Accepts a loop that lies wholly between two bursts.
static bool filter_plan(const struct sweep_step *steps, uint32_t count, uint64_t iterations)
{
	bool is_alone = __libc_single_threaded;
	if (READ(sampling->burst) || iterations > (is_alone ? INT32_MAX : LONGEST_UNSEEN_ITERATIONS))
		return false;
	int32_t events_left = own.events_left - (int32_t)iterations;
	if (events_left <= 0 &&
	    READ(sampling->tickets) + (uint32_t)-events_left / TICKET_EVENTS >= READ(sampling->turn_ticket))
		return false;
	if (!is_alone && !plan_is_orderless(steps, count, iterations))
		return false;
	for (; events_left <= 0; events_left += TICKET_EVENTS)
		take_ticket();
	own.events_left = events_left;
	for (uint32_t i = 0; i < count && !is_alone; i++)
		if (steps[i].role != SWEEP_REPEAT)
			filter_step(&steps[i], iterations);
	return true;
}

void sampling_filter(struct access_sampling *plan, hook **hooks)
{
	repeats = repeats ?: pages_create(sizeof *repeats);
	sampling = plan;
	send = hooks[HOOK_EVENT];
	want_stamp = hooks[HOOK_STAMP];
	hooks[HOOK_EVENT] = filter_control;
	hooks[HOOK_STRING] = filter_string;
	hooks[HOOK_READ] = filter_read;
	hooks[HOOK_ACCESS] = filter_access;
	hooks[HOOK_LOCAL] = filter_local;
	hooks[HOOK_CALL] = filter_call;
	hooks[HOOK_VITAL] = send_always;
	hooks[HOOK_SWEEP] = AS_HOOK(filter_plan);
}
