// A recorded section costs about half a microsecond. A gate closes when both it and the calling thread have used up
// their budgets; its locks are then seen only when somebody blocks on them.
#include "runtime/budget.h"
#include "runtime/jvm/rewrite/rewrite.h"
#include "runtime/jvm/sync.h"

#include <string.h>

enum {
	USE_COST_US = 32,
	FAVOURED_COST_US = 4,
	BURST_US = 256000,
	METHOD_BITS = 14,
	MAX_HOOK_FRAMES = 6,
};

// A gate is numbered as its first site.
struct site {
	uint64_t place;
	uint64_t budget_ticks;
	_Atomic uint32_t held_count;
	uint16_t gate, site_count;
	bool is_favoured;
	bool stays_open; // It releases what another method took, so its own gate cannot tell when it is done.
	_Atomic bool is_closing;
};

static struct site sites[SITE_LIMIT];
static _Atomic uint32_t last_site;
// A hooked site of each method that has been met, by a hash. Losing one only makes a contended monitor look unwatched.
static uint16_t by_method[1 << METHOD_BITS];
static jbyteArray closed;
static jmethodID *hook_methods;
static jint hook_count;
static _Thread_local uint64_t thread_budget_ticks;

void sites_init(JNIEnv *jni, jclass hooks)
{
	jfieldID field = JNI(jni, GetStaticFieldID, hooks, "closed", "[B");
	jobject array = JNI(jni, GetStaticObjectField, hooks, field);
	closed = JNI(jni, NewGlobalRef, array);
	JVMTI(GetClassMethods, hooks, &hook_count, &hook_methods);
}

uint32_t sites_take(uint32_t count)
{
	uint32_t first = last_site < SITE_LIMIT ? atomic_fetch_add(&last_site, count) + 1 : SITE_LIMIT;
	if (first + count > SITE_LIMIT)
		return 0;
	for (uint32_t site = first; site < first + count; site++)
		sites[site].gate = (uint16_t)first;
	sites[first].site_count = (uint16_t)count;
	return first;
}

static uint16_t *method_slot(uint64_t place)
{
	return &by_method[jvm_site_method(place) * 0x9e3779b97f4a7c15U >> (64 - METHOD_BITS)];
}

static bool is_hook(uint64_t place)
{
	for (jint i = 0; i < hook_count; i++)
		if ((uintptr_t)hook_methods[i] == jvm_site_method(place))
			return true;
	return false;
}

uint64_t sites_place(uint32_t site)
{
	uint64_t places[MAX_HOOK_FRAMES];
	for (size_t i = 0, count = sites[site].place ? 0 : stacks_ask(places, MAX_HOOK_FRAMES); i < count; i++) {
		if (!is_hook(places[i])) {
			*method_slot(places[i]) = (uint16_t)site;
			return sites[site].place = places[i];
		}
	}
	return sites[site].place;
}

uint32_t sites_gate(uint32_t site)
{
	return sites[site].gate;
}

uint32_t sites_gate_of(uint64_t place)
{
	const struct site *site = &sites[*method_slot(place)];
	return jvm_site_method(site->place) == jvm_site_method(place) && !sites[site->gate].is_closing ? site->gate : 0;
}

void sites_favour(uint32_t gate)
{
	sites[gate].is_favoured = true;
}

void sites_keep_open(uint32_t site)
{
	sites[site].stays_open = true;
}

void sites_leave(JNIEnv *jni, uint32_t gate)
{
	// Its releases must be heard until the last section has ended.
	if (--sites[gate].held_count || !sites[gate].is_closing)
		return;
	for (jsize i = 0; i < sites[gate].site_count; i++)
		if (!sites[gate + i].stays_open)
			JNI(jni, SetByteArrayRegion, closed, (jsize)gate + i, 1, &(jbyte){ 1 });
}

bool sites_admit(JNIEnv *jni, uint32_t number, bool holds)
{
	struct site *gate = &sites[number];
	uint64_t now = agent.runtime->now_ticks(), burst_ticks = agent.runtime->ticks_of_us(BURST_US);
	uint64_t cost_ticks = agent.runtime->ticks_of_us(gate->is_favoured ? FAVOURED_COST_US : USE_COST_US);
	// Threads may race for the gate's budget, and then spend a little more.
	bool has_room = budget_spend(&gate->budget_ticks, now, cost_ticks, burst_ticks);
	if (!budget_spend(&thread_budget_ticks, now, cost_ticks, burst_ticks) && !has_room)
		gate->is_closing = true;
	gate->held_count++;
	bool is_admitted = !gate->is_closing;
	if (!is_admitted || !holds)
		sites_leave(jni, number);
	return is_admitted;
}
