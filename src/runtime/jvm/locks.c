// The native methods of TautHooks. Monitors and java.util.concurrent become the mutexes, conditions and semaphores
// that the rest of taut knows.
#include "runtime/jvm/sync.h"

#include <stdlib.h>
#include <string.h>

#define LOCKS "java/util/concurrent/locks/"
#define READ_WRITE LOCKS "ReentrantReadWriteLock"
#define LINKED_QUEUE "java/util/concurrent/LinkedBlockingQueue"

// As in TautHooks.java.
enum operation {
	MONITOR,
	LOCK,
	READ_LOCK,
	WRITE_LOCK,
	CONDITION,
	SEMAPHORE,
	LATCH,
	JOIN,
	HAND_OVER,
	QUEUE,
};

enum {
	MAX_HELD = 48
};

struct held {
	uint64_t key;
	uint16_t gate;
	uint8_t kind;
	bool is_monitor;
	bool is_nested; // The thread had it already.
};

static _Thread_local struct {
	struct held *held; // Static thread-local room is scarce in a library that is opened late.
	uint32_t held_count;
	uint64_t expected;
	uint16_t expected_gate;
	// Between begin() and end().
	bool is_taking;
	uint8_t operation;
	uint16_t gate;
	struct wait wait;
	uint64_t lent; // The write lock that a condition has released.
} self;

static struct field sync_fields[] = {
	[LOCK] = { .owner = LOCKS "ReentrantLock", "sync", "L" LOCKS "ReentrantLock$Sync;" },
	[READ_LOCK] = { .owner = READ_WRITE "$ReadLock", "sync", "L" READ_WRITE "$Sync;" },
	[WRITE_LOCK] = { .owner = READ_WRITE "$WriteLock", "sync", "L" READ_WRITE "$Sync;" },
};

static struct held *find_held(uint64_t key)
{
	for (uint32_t i = self.held_count; i--;)
		if (self.held[i].key == key)
			return &self.held[i];
	return NULL;
}

bool locks_holds(uint64_t key)
{
	return find_held(key);
}

void locks_expect(uint64_t key, uint32_t gate)
{
	self.expected_gate = (uint16_t)gate;
	self.expected = key;
}

void locks_end_thread(void)
{
	free(self.held);
	self.held = NULL;
	self.held_count = 0;
}

static bool is_listening(void)
{
	return java_thread.is_watched && !self.is_taking && !java_thread.is_waiting;
}

static bool can_hold(JNIEnv *jni, uint32_t gate)
{
	self.held = self.held ?: malloc(MAX_HELD * sizeof *self.held);
	return self.held && self.held_count < MAX_HELD && sites_admit(jni, gate, true);
}

// What the two halves of a read-write lock share, and what a condition and a parked thread know a lock by.
static struct wait wait_for_lock(JNIEnv *jni, enum operation operation, jobject lock, uint32_t site)
{
	enum object_kind kind = operation <= LOCK ? OBJECT_MUTEX : OBJECT_RWLOCK;
	if (operation != MONITOR)
		lock = agent_read_field(jni, lock, &sync_fields[operation]);
	return (struct wait){ .call = operation == READ_LOCK ? CALL_READ_LOCK : CALL_LOCK,
			      .kind = kind,
			      .object = objects_key(jni, lock, kind),
			      .site = sites_place(site) };
}

static void hold(const struct wait *wait, enum operation operation, uint32_t gate, bool is_recorded)
{
	struct held held = { wait->object, (uint16_t)gate, wait->kind, operation == MONITOR, find_held(wait->object) };
	self.held[self.held_count++] = held;
	if (!held.is_nested && !is_recorded)
		record_use(EVENT_ACQUIRE, wait->kind, operation == READ_LOCK, wait->object, wait->site);
}

// A monitor is not named at its exit, but is the last that its method entered.
static void release(JNIEnv *jni, enum operation operation, jobject lock, uint32_t site)
{
	struct held *end = self.held + self.held_count, *at = end;
	uint64_t key = operation == MONITOR ? 0 : wait_for_lock(jni, operation, lock, site).object;
	while (at > self.held && (key ? at[-1].key != key : !at[-1].is_monitor || at[-1].gate != sites_gate(site)))
		at--;
	if (at == self.held)
		return;
	struct held held = at[-1];
	memmove(at - 1, at, (size_t)(end - at) * sizeof *at);
	self.held_count--;
	if (!held.is_nested)
		record_use(EVENT_RELEASE, held.kind, 0, java_thread.last_released = held.key, sites_place(site));
	if (held.gate != sites_gate(site))
		sites_keep_open(site);
	sites_leave(jni, held.gate);
}

// Its two locks are one to the replay, which then sees an ordinary queue.
static void join_queue_locks(JNIEnv *jni, jobject queue)
{
	static struct field put = { .owner = LINKED_QUEUE, "putLock", "L" LOCKS "ReentrantLock;" };
	static struct field take = { .owner = LINKED_QUEUE, "takeLock", "L" LOCKS "ReentrantLock;" };
	jobject a = agent_read_field(jni, agent_read_field(jni, queue, &put), &sync_fields[LOCK]);
	jobject b = agent_read_field(jni, agent_read_field(jni, queue, &take), &sync_fields[LOCK]);
	objects_join(jni, a, b, queue);
}

// Without its mutex in the trace, a signal would mean nothing.
static void signal_condition(JNIEnv *jni, jobject condition, bool is_for_all, uint32_t site)
{
	if (self.held_count)
		record_use(EVENT_WAKE, OBJECT_CONDITION, is_for_all, objects_key(jni, condition, OBJECT_CONDITION),
			   sites_place(site));
}

static void signal_queue(JNIEnv *jni, jobject queue, bool has_more, uint32_t site)
{
	static struct field not_empty = { .owner = LINKED_QUEUE, "notEmpty", "L" LOCKS "Condition;" };
	static struct field not_full = { .owner = LINKED_QUEUE, "notFull", "L" LOCKS "Condition;" };
	signal_condition(jni, agent_read_field(jni, queue, has_more ? &not_empty : &not_full), false, site);
}

static bool begin_condition(JNIEnv *jni, enum operation operation, jobject condition, uint32_t site)
{
	static struct field outer = { .owner = LOCKS "AbstractQueuedSynchronizer$ConditionObject",
				      "this$0",
				      "L" LOCKS "AbstractQueuedSynchronizer;" };
	jobject lock = operation == MONITOR ? condition : agent_read_field(jni, condition, &outer);
	const struct held *held = self.held_count ? find_held(objects_key(jni, lock, OBJECT_UNKNOWN)) : NULL;
	if (!held)
		return false;
	sites_favour(held->gate);
	java_thread.last_released = held->key;
	// The trace's conditions have mutexes only.
	if (held->kind != OBJECT_MUTEX) {
		self.wait = (struct wait){ CALL_FUTEX, OBJECT_FUTEX, objects_key(jni, condition, OBJECT_FUTEX),
					   .site = sites_place(site) };
		record_use(EVENT_RELEASE, OBJECT_RWLOCK, 0, self.lent = held->key, self.wait.site);
		blocking_begin(self.wait, true);
		return true;
	}
	blocking_begin((struct wait){ .call = CALL_CONDITION,
				      .kind = OBJECT_CONDITION,
				      .object = objects_key(jni, condition, OBJECT_CONDITION),
				      .other = held->key,
				      .site = sites_place(site) },
		       true);
	return true;
}

// A latch is a counter under a mutex, as it would be written in C.
static struct wait visit_latch(JNIEnv *jni, jobject latch, uint32_t site)
{
	struct wait wait = { .call = CALL_CONDITION,
			     .kind = OBJECT_CONDITION,
			     .object = objects_key(jni, latch, OBJECT_CONDITION),
			     .other = objects_key(jni, latch, OBJECT_MUTEX),
			     .site = sites_place(site) };
	record_use(EVENT_ACQUIRE, OBJECT_MUTEX, 0, wait.other, wait.site);
	return wait;
}

static jboolean JNICALL begin(JNIEnv *jni, jclass hooks, jint operation, jobject object, jint number)
{
	uint32_t site = (uint16_t)number, gate = sites_gate(site);
	if (!is_listening())
		return false;
	if (operation == MONITOR || operation == CONDITION) {
		if (!begin_condition(jni, operation, object, site))
			return false;
	} else if (!(operation <= WRITE_LOCK ? can_hold(jni, gate) : sites_admit(jni, gate, false))) {
		return false;
	} else if (operation == QUEUE) {
		join_queue_locks(jni, object);
		return false;
	} else if (operation == LATCH) {
		self.wait = visit_latch(jni, object, site);
	} else if (operation == SEMAPHORE) {
		self.wait = (struct wait){ CALL_SEMAPHORE, OBJECT_SEMAPHORE, objects_key(jni, object, OBJECT_SEMAPHORE),
					   .site = sites_place(site) };
	} else {
		self.wait = wait_for_lock(jni, operation, object, site);
	}
	self.operation = (uint8_t)operation;
	self.gate = (uint16_t)gate;
	return self.is_taking = true;
}

bool locks_parking(void)
{
	if (self.is_taking && !java_thread.is_waiting) {
		sites_favour(self.gate);
		blocking_begin(self.wait, true);
	}
	return self.is_taking;
}

static void JNICALL end(JNIEnv *jni, jclass hooks, jboolean has_taken)
{
	bool has_waited = java_thread.is_waiting;
	self.is_taking = false;
	if (has_waited)
		blocking_end(has_taken && !(self.operation == MONITOR && java_thread.has_timed_out) ? STATUS_OK
			     : java_thread.has_timed_out                                            ? STATUS_TIMEOUT
							 : STATUS_INTERRUPTED);
	if (self.lent)
		record_use(EVENT_ACQUIRE, OBJECT_RWLOCK, 0, self.lent, self.wait.site);
	self.lent = 0;
	bool is_lock = self.operation >= LOCK && self.operation <= WRITE_LOCK;
	if (is_lock && has_taken)
		hold(&self.wait, self.operation, self.gate, has_waited);
	else if (is_lock)
		sites_leave(jni, self.gate);
	else if (self.operation == LATCH)
		record_use(EVENT_RELEASE, OBJECT_MUTEX, 0, self.wait.other, self.wait.site);
	else if (self.operation == SEMAPHORE && has_taken && !has_waited)
		record_use(EVENT_ACQUIRE, OBJECT_SEMAPHORE, 0, self.wait.object, self.wait.site);
}

static void take_lock(JNIEnv *jni, enum operation operation, jobject lock, uint32_t site)
{
	uint64_t expected = self.expected;
	uint32_t expected_gate = self.expected_gate;
	self.expected = self.expected_gate = 0;
	if (can_hold(jni, sites_gate(site))) {
		struct wait wait = wait_for_lock(jni, operation, lock, site);
		hold(&wait, operation, sites_gate(site), wait.object == expected);
		expected = wait.object == expected ? 0 : expected;
	}
	if (expected)
		record_use(EVENT_RELEASE, OBJECT_MUTEX, 0, expected, sites_place(site));
	if (expected_gate)
		sites_leave(jni, expected_gate);
}

static void JNICALL take(JNIEnv *jni, jclass hooks, jint operation, jobject object, jint number)
{
	uint32_t site = (uint16_t)number;
	if (!is_listening())
		return;
	if (operation <= WRITE_LOCK) {
		take_lock(jni, operation, object, site);
	} else if (operation == QUEUE) {
		signal_queue(jni, object, false, site);
	} else if (sites_admit(jni, sites_gate(site), false)) {
		struct wait join = { CALL_JOIN, .other = objects_key(jni, object, OBJECT_UNKNOWN),
				     .site = sites_place(site) };
		if (operation == HAND_OVER) {
			record_use(EVENT_ANNOTATION, RECORD_RECEIVE, 0, join.other, join.site);
			return;
		}
		blocking_begin(join, false);
		blocking_end(STATUS_OK);
	}
}

static void JNICALL give(JNIEnv *jni, jclass hooks, jint operation, jobject object, jboolean is_for_all, jint number)
{
	uint32_t site = (uint16_t)number;
	if (!is_listening())
		return;
	if (operation <= WRITE_LOCK) {
		if (self.held_count)
			release(jni, operation, object, site);
	} else if (operation == CONDITION) {
		signal_condition(jni, object, is_for_all, site);
	} else if (operation == QUEUE) {
		signal_queue(jni, object, true, site);
	} else if (!sites_admit(jni, sites_gate(site), false)) {
		return;
	} else if (operation == HAND_OVER) {
		record_use(EVENT_ANNOTATION, RECORD_SEND, 0, objects_key(jni, object, OBJECT_UNKNOWN),
			   sites_place(site));
	} else if (operation == SEMAPHORE) {
		java_thread.last_released = objects_key(jni, object, OBJECT_SEMAPHORE);
		record_use(EVENT_WAKE, OBJECT_SEMAPHORE, 0, java_thread.last_released, sites_place(site));
	} else {
		struct wait visit = visit_latch(jni, object, site);
		record_use(EVENT_WAKE, OBJECT_CONDITION, true, visit.object, visit.site);
		record_use(EVENT_RELEASE, OBJECT_MUTEX, 0, java_thread.last_released = visit.other, visit.site);
	}
}

JNIEXPORT void JNICALL Java_java_lang_TautHooks_bind(JNIEnv *jni, jclass hooks);
void JNICALL Java_java_lang_TautHooks_bind(JNIEnv *jni, jclass hooks)
{
	static const JNINativeMethod natives[] = {
		{ "begin", "(ILjava/lang/Object;I)Z", begin },
		{ "end", "(Z)V", end },
		{ "take", "(ILjava/lang/Object;I)V", take },
		{ "give", "(ILjava/lang/Object;ZI)V", give },
	};
	if (JNI(jni, RegisterNatives, hooks, natives, sizeof natives / sizeof *natives) == JNI_OK)
		blocking_init(jni);
}
