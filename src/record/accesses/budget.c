// Each use of the budget has an account, in nanoseconds of CPU, into which its part of the allowance is paid as the
// program runs. Its rate is the highest power of two that the account can keep up.
#include "record/accesses/budget.h"

#include "base/memory.h"
#include "base/vec.h"
#include "format/shared_memory.h"
#include "record/clock.h"
#include "record/runtime/ticks.h"

#include <sched.h>

enum {
	ACCOUNT_BURSTS = ZONE_HOT, // The others are the classes that have watched lines.
	SHIFT_COUNT = 11,
	REPEAT_NS = 3, // What it costs the program to find that an access is no news.
	BROAD_LINES = 12,
	EDGE_BYTES = 4 * LINE_BYTES,
	STEP_NS = 4000000,
	HORIZON_NS = 100000000, // Savings and debts are spread over this.
	OPENING_NS = 3000000,   // In each account, so that a brief program is traced whole.
	SENDING_NS = 6,         // What an event costs the program.
	COOLING_BURSTS = 8,     // A hot zone is judged anew after so many.
	HOT_PART = 16,          // Of a burst's events.
};

#define NEVER UINT64_MAX

// The rest is for the filters, and for the recorder's other work.
static const double spendable = 0.7;

struct account {
	uint32_t shift;
	uint64_t since_ticks[SHIFT_COUNT]; // From when the shift has been no greater than this; or NEVER.
	uint64_t events;                   // In this step.
	double demand;                     // Events a nanosecond, were the shift 0.
	double income;                     // Nanoseconds a nanosecond.
	double balance_ns;
};

struct zone {
	uint32_t index;
	uint8_t class;
	bool is_listed, has_repeats;
	uint32_t events, burst_events; // In this step; and since the hot zones were last judged.
	uint64_t passed_lines;
	uint64_t joined_ticks, since_ticks[SHIFT_COUNT]; // The second is as in an account, up to the first.
};

struct earner {
	uint32_t pid;
	clockid_t clock;
	int64_t cpu_ns;
};

struct budget {
	struct access_sampling *sampling;
	double share;
	bool uses_counter;
	uint32_t cpu_count;
	struct account accounts[ZONE_CLASS_COUNT];
	struct zone **zones;
	VEC(struct zone *) busy, hot; // Those with events in this step, and those of that class.
	VEC(struct earner) earners;
	int64_t step_ns, step_cpu_ns;
	uint64_t events, tickets, burst_events, judged_events;
	uint32_t judged_bursts;
	double event_ns, usual_allowance_ns, spent_ns, program_ns;
};

static uint64_t now_ticks(const struct budget *budget)
{
	return budget->uses_counter ? counter_ticks() : (uint64_t)clock_monotonic_ns();
}

static void set_shift(struct budget *budget, uint32_t class, uint32_t shift)
{
	struct account *account = &budget->accounts[class];
	account->shift = shift;
	if (class == ACCOUNT_BURSTS) {
		budget->sampling->burst_shift = shift;
		return;
	}
	if (class == ZONE_QUIET)
		budget->sampling->quiet_limit = rank_limit(shift);
	// A probe shows its first transfer as well as a watched line would, and its zone is then quiet no more.
	shift = class == ZONE_QUIET ? MIN(shift, PROBE_SHIFT) : shift;
	budget->sampling->limits[class] = rank_limit(shift);
	for (uint32_t i = 0; i < SHIFT_COUNT; i++)
		account->since_ticks[i] = i < shift ? NEVER : MIN(account->since_ticks[i], now_ticks(budget));
}

struct budget *budget_create(double share, struct access_sampling *sampling)
{
	struct ticks ticks;
	ticks_init(&ticks);
	cpu_set_t cpus;
	struct budget *budget = must_calloc(1, sizeof *budget);
	*budget = (struct budget){
		.sampling = sampling,
		.share = share,
		.uses_counter = ticks.uses_counter,
		.cpu_count = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? (uint32_t)CPU_COUNT(&cpus) : CPU_SETSIZE,
		.zones = must_calloc(ZONE_COUNT, sizeof(struct zone *)),
		.event_ns = 30,
	};
	for (uint32_t class = 0; class < ZONE_CLASS_COUNT; class ++) {
		budget->accounts[class].balance_ns = OPENING_NS;
		set_shift(budget, class, class == ACCOUNT_BURSTS ? 6 : 0);
	}
	sampling->burst = burst_name(sampling->burst_count++, 0);
	sampling->turn_ticket = BURST_TICKETS;
	sampling->is_on = true;
	return budget;
}

void budget_destroy(struct budget *budget)
{
	if (!budget)
		return;
	for (size_t i = 0; i < ZONE_COUNT; i++)
		free(budget->zones[i]);
	free(budget->zones);
	vec_deinit(&budget->busy);
	vec_deinit(&budget->hot);
	vec_deinit(&budget->earners);
	free(budget);
}

// Negative once the clock's process has gone.
static int64_t cpu_time_ns(clockid_t clock)
{
	struct timespec time;
	return clock_gettime(clock, &time) == 0 ? time.tv_sec * SECOND_NS + time.tv_nsec : -1;
}

void budget_add_process(struct budget *budget, uint32_t pid)
{
	vec_each(earner, &budget->earners)
		if (earner->pid == pid)
			return;
	clockid_t clock;
	if (clock_getcpuclockid((pid_t)pid, &clock) == 0)
		vec_push(&budget->earners, (struct earner){ pid, clock, cpu_time_ns(clock) });
}

void budget_charge(struct budget *budget, uint32_t burst, size_t count)
{
	budget->events += count;
	budget->accounts[ACCOUNT_BURSTS].events += burst ? count : 0;
}

// From when the zone's lines have been watched at this shift or a lower one.
static uint64_t watched_since(const struct budget *budget, const struct zone *zone, uint32_t shift)
{
	uint64_t since_ticks = zone->class == ZONE_HOT ? NEVER : budget->accounts[zone->class].since_ticks[shift];
	return since_ticks <= zone->joined_ticks ? zone->since_ticks[shift] : since_ticks;
}

static void move_zone(struct budget *budget, struct zone *zone, enum zone_class class)
{
	budget->sampling->zones[zone->index] = class | (zone->has_repeats ? ZONE_REPEATS : 0);
	uint64_t ticks = now_ticks(budget);
	for (uint32_t shift = 0; shift < SHIFT_COUNT; shift++)
		zone->since_ticks[shift] = MIN(watched_since(budget, zone, shift), ticks);
	zone->joined_ticks = ticks;
	zone->class = class;
	if (class == ZONE_HOT)
		vec_push(&budget->hot, zone);
}

static enum zone_class natural_class(const struct zone *zone)
{
	int count = __builtin_popcountll(zone->passed_lines);
	return count >= BROAD_LINES ? ZONE_BROAD : count ? ZONE_NARROW : ZONE_QUIET;
}

static struct zone *zone_at(struct budget *budget, uint64_t address)
{
	struct zone **slot = &budget->zones[zone_of(address)];
	if (!*slot) {
		*slot = must_calloc(1, sizeof **slot);
		(*slot)->index = zone_of(address);
	}
	return *slot;
}

struct zone *budget_admit(struct budget *budget, uint64_t address, uint32_t burst)
{
	struct zone *zone = zone_at(budget, address);
	bool is_hot = zone->class == ZONE_HOT;
	bool is_watched = !is_hot && line_rank(address) < rank_limit(budget->accounts[zone->class].shift);
	bool is_probe = zone->class == ZONE_QUIET && line_rank(address) < rank_limit(PROBE_SHIFT);
	if (!is_watched && !is_probe && !(burst && (is_hot || burst_has_line(burst, address))))
		return NULL;
	if (!zone->is_listed)
		vec_push(&budget->busy, zone);
	zone->is_listed = true;
	zone->burst_events += burst != 0;
	zone->events += !burst && is_watched;
	budget->accounts[zone->class].events += !burst && is_watched;
	return zone;
}

void budget_note_transfer(struct budget *budget, struct zone *zone, uint64_t address, bool has_repeats)
{
	if (has_repeats && !zone->has_repeats)
		budget->sampling->zones[zone->index] |= ZONE_REPEATS;
	zone->has_repeats |= has_repeats;
	uint64_t bit = UINT64_C(1) << (address >> LINE_BITS) % 64;
	if (zone->passed_lines & bit)
		return;
	zone->passed_lines |= bit;
	if (zone->class != ZONE_HOT && zone->class != natural_class(zone))
		move_zone(budget, zone, natural_class(zone));
	// A shared range may reach into the next page and end before its probes.
	struct zone *neighbours[] = { zone_at(budget, address - EDGE_BYTES), zone_at(budget, address + EDGE_BYTES) };
	for (size_t i = 0; i < COUNT_OF(neighbours); i++)
		if (neighbours[i]->class == ZONE_QUIET)
			move_zone(budget, neighbours[i], ZONE_NARROW);
}

uint32_t budget_weight(const struct budget *budget, const struct zone *zone, uint64_t address, uint64_t since_ticks,
		       uint32_t since_burst, uint32_t burst)
{
	// Between two bursts, all that is known is that the line passed at least once.
	if (zone->class == ZONE_HOT)
		return burst && burst == since_burst ? burst_weight(burst) : 1;
	for (uint32_t shift = 0; shift < SHIFT_COUNT; shift++)
		if (watched_since(budget, zone, shift) <= since_ticks)
			return line_rank(address) < rank_limit(shift) ? 1U << shift : 0;
	return 0;
}

// Watching a few of a zone's lines is no use if one line makes it costly, or if it is most of what the program does.
static void find_hot_zones(struct budget *budget, double affordable_events)
{
	uint64_t burst_events = budget->accounts[ACCOUNT_BURSTS].events;
	vec_each(each, &budget->busy) {
		struct zone *zone = *each;
		const struct account *account = &budget->accounts[zone->class];
		bool is_costly = zone->events > affordable_events / 4 &&
				 (zone->class != ZONE_BROAD || account->shift > PROBE_SHIFT);
		bool is_central = zone->has_repeats && account->shift && burst_events > TICKET_EVENTS &&
				  zone->burst_events > burst_events / HOT_PART;
		if (zone->class != ZONE_HOT && (is_costly || is_central) && account->balance_ns < OPENING_NS / 2.0) {
			budget->accounts[zone->class].events -= MIN(zone->events, account->events);
			move_zone(budget, zone, ZONE_HOT);
		}
		zone->is_listed = false;
		zone->events = 0;
		zone->burst_events = zone->class == ZONE_HOT ? zone->burst_events : 0;
	}
	budget->busy.count = 0;
}

static void cool_zones(struct budget *budget)
{
	uint32_t burst_count = budget->sampling->burst_count;
	if (burst_count - budget->judged_bursts < COOLING_BURSTS)
		return;
	size_t kept = 0;
	vec_each(each, &budget->hot) {
		struct zone *zone = *each;
		if (zone->burst_events < (budget->burst_events - budget->judged_events) >> SHIFT_COUNT)
			move_zone(budget, zone, natural_class(zone));
		else
			budget->hot.items[kept++] = zone;
		zone->burst_events = 0;
	}
	budget->hot.count = kept;
	budget->judged_bursts = burst_count;
	budget->judged_events = budget->burst_events;
}

// Bursts matter most where they alone see the sharing, and in a single thread, whose loops are all there is to see.
static const double *parts_of_allowance(const struct budget *budget, uint32_t thread_count)
{
	static const double alone[] = { 0, 0, 0, 1 }, with_hot[] = { 0.15, 0.1, 0.25, 0.5 },
			    usual[] = { 0.15, 0.25, 0.5, 0.1 };
	bool has_hot_sharing = false;
	vec_each(zone, &budget->hot)
		has_hot_sharing |= (*zone)->passed_lines != 0;
	return thread_count < 2 ? alone : has_hot_sharing ? with_hot : usual;
}

static uint32_t affordable_shift(const struct budget *budget, uint32_t class)
{
	const struct account *account = &budget->accounts[class];
	uint32_t shift = 0, most = class == ACCOUNT_BURSTS ? MOST_BURST_SHIFT : SHIFT_COUNT - 1;
	double rate = MAX(account->income + account->balance_ns / HORIZON_NS, account->income / 4);
	while (shift < most && account->demand * budget->event_ns > rate * (1U << shift))
		shift++;
	return MAX(shift, account->shift ? account->shift - 1 : 0);
}

// Demand and income are smoothed alike, so that a pause of the program leaves their ratio alone.
static double smoothed(double old, double latest)
{
	return old + (latest - old) * (latest > old ? 0.5 : 0.15);
}

static void settle_accounts(struct budget *budget, const double *parts, double length_ns, double allowance_ns)
{
	uint64_t tickets = budget->sampling->tickets;
	// What one account has no use for goes to the next, so the needier of the two shared classes comes later.
	bool is_narrow_needier = budget->accounts[ZONE_NARROW].demand > budget->accounts[ZONE_BROAD].demand;
	uint32_t order[] = { ZONE_QUIET, is_narrow_needier ? ZONE_BROAD : ZONE_NARROW,
			     is_narrow_needier ? ZONE_NARROW : ZONE_BROAD, ACCOUNT_BURSTS };
	double spare_ns = 0;
	for (size_t i = 0; i < COUNT_OF(order); i++) {
		uint32_t class = order[i];
		struct account *account = &budget->accounts[class];
		double demand = (double)account->events * (1U << account->shift) / length_ns;
		if (class == ACCOUNT_BURSTS)
			demand = (double)budget->burst_events / MAX(budget->sampling->burst_count, 1) / BURST_TICKETS *
				 (double)(tickets - budget->tickets) / length_ns;
		account->demand = smoothed(account->demand, demand);
		double income_ns = parts[class] * allowance_ns + spare_ns;
		account->income = smoothed(account->income, income_ns / length_ns);
		account->balance_ns += income_ns;
		spare_ns = MAX(account->balance_ns - 2 * OPENING_NS, 0);
		account->balance_ns -= spare_ns;
		account->events = 0;
		set_shift(budget, class, affordable_shift(budget, class));
	}
	budget->tickets = tickets;
}

// Probes are the price of any sample, and come from no account.
static void charge_repeats(struct budget *budget)
{
	for (uint32_t class = 0; class < ACCOUNT_BURSTS; class ++) {
		double cost_ns = REPEAT_NS * (double)atomic_exchange(&budget->sampling->repeats[class], 0);
		struct account *account = &budget->accounts[class];
		uint32_t watched_part =
			class == ZONE_QUIET && account->shift > PROBE_SHIFT ? 1U << (account->shift - PROBE_SHIFT) : 1;
		account->events += (uint64_t)MIN(cost_ns / watched_part / budget->event_ns, UINT32_MAX);
		budget->spent_ns += cost_ns;
	}
}

// The allowance follows the program's CPU time: on a busy machine, a share of the clock's would pay for everything.
static double program_time_ns(struct budget *budget, double length_ns, uint32_t thread_count)
{
	// One of several threads usually only waits for the rest.
	double cpus = CLAMP((double)thread_count - 1, 1, budget->cpu_count), used_ns = 0;
	size_t kept = 0;
	vec_each(earner, &budget->earners) {
		int64_t cpu_ns = cpu_time_ns(earner->clock);
		if (cpu_ns < 0)
			continue;
		used_ns += (double)MAX(cpu_ns - earner->cpu_ns, 0);
		earner->cpu_ns = cpu_ns;
		budget->earners.items[kept++] = *earner;
	}
	budget->earners.count = kept;
	return kept ? MAX(used_ns - SENDING_NS * (double)budget->events, 0) : cpus * length_ns;
}

void budget_adapt(struct budget *budget, uint32_t thread_count)
{
	int64_t now_ns = clock_monotonic_ns();
	budget->step_ns = budget->step_ns ?: now_ns;
	if (now_ns - budget->step_ns < STEP_NS)
		return;
	int64_t cpu_ns = cpu_time_ns(CLOCK_THREAD_CPUTIME_ID);
	double length_ns = (double)(now_ns - budget->step_ns);
	double cost_ns = (double)(cpu_ns - budget->step_cpu_ns) + SENDING_NS * (double)budget->events;
	double program_ns = program_time_ns(budget, length_ns, thread_count);
	if (budget->events > TICKET_EVENTS)
		budget->event_ns += (cost_ns / (double)budget->events - budget->event_ns) / 4;
	charge_repeats(budget);
	budget->spent_ns += cost_ns;
	budget->program_ns += program_ns;
	budget->burst_events += budget->accounts[ACCOUNT_BURSTS].events;
	for (uint32_t class = 0; class < ZONE_CLASS_COUNT; class ++)
		budget->accounts[class].balance_ns -= (double)budget->accounts[class].events * budget->event_ns;

	double allowance_ns = program_ns * budget->share * spendable;
	budget->usual_allowance_ns = smoothed(budget->usual_allowance_ns, allowance_ns);
	cool_zones(budget);
	find_hot_zones(budget, budget->usual_allowance_ns / budget->event_ns);
	settle_accounts(budget, parts_of_allowance(budget, thread_count), length_ns, allowance_ns);
	budget->step_ns = now_ns;
	budget->step_cpu_ns = cpu_ns;
	budget->events = 0;
}

void budget_describe(const struct budget *budget, struct record_tracing *tracing)
{
	double burst_tickets = (double)budget->sampling->burst_count * BURST_TICKETS;
	tracing->budget = budget->share;
	tracing->share = burst_tickets / MAX((double)budget->sampling->tickets, MAX(burst_tickets, 1));
	tracing->cost = budget->program_ns > 0 ? budget->spent_ns / budget->program_ns : 0;
}
