// Waits that block: contended monitors, Object.wait, joins, parking and sleeping. Where no hook has announced one, it
// is recorded like a bare futex, or like a lock that is given up as soon as it is got.
#include "runtime/jvm/sync.h"

#include <dlfcn.h>
#include <string.h>

enum {
	MAX_JOIN_DEPTH = 4,
	MAX_BINDINGS = 1024,
	// Unwatched locks are worth a warning when a thread has waited this long for them, and this part of its time.
	NOTABLE_WAIT_US = 50000,
	NOTABLE_SHARE = 10,
};

_Thread_local struct java_thread java_thread;

static void (*real_park)(JNIEnv *jni, jobject unsafe, jboolean is_absolute, jlong time);
static void (*real_sleep)(JNIEnv *jni, jclass class, jlong time);
static jboolean (*holds_lock)(JNIEnv *jni, jclass unused, jobject monitor);
static int64_t sleep_unit_ns;
// Of the native methods, while the JVM starts.
static struct binding {
	jmethodID method;
	void *address;
} bindings[MAX_BINDINGS];
static _Atomic size_t binding_count;
static struct field blocker_field = { .owner = "java/lang/Thread", "parkBlocker", "Ljava/lang/Object;" };

static _Thread_local struct {
	bool is_of_monitor; // The open wait was begun by JVMTI's event for Object.wait.
	uint32_t gate;      // Or by its event for a contended monitor, with a hook to follow.
	bool is_contended;
	uint64_t first_ticks, unwatched_ticks;
} self;

static void begin_with(struct wait wait, bool is_loose, const uint64_t *sites, size_t count)
{
	size_t first = 0;
	while (first < count && sites[first] != wait.site)
		first++;
	first = first < count ? first : 0;
	wait.site = count ? sites[first] : jvm_site(0, JVM_PLACE_UNKNOWN);
	agent.runtime->record((struct event){ .kind = EVENT_JVM, .detail = JVM_WAIT_STACK }, sites + first,
			      (count - first) * sizeof *sites);
	java_thread.wait = wait;
	java_thread.is_sent = java_thread.has_timed_out = false;
	agent.runtime->wait_begin(&java_thread.wait);
	java_thread.is_loose = is_loose;
	java_thread.is_waiting = true;
}

void blocking_begin(struct wait wait, bool is_loose)
{
	uint64_t sites[JVM_MAX_FRAMES];
	begin_with(wait, is_loose, sites, stacks_ask(sites, JVM_MAX_FRAMES));
}

void blocking_end(enum status status)
{
	java_thread.is_waiting = java_thread.is_loose = false;
	agent.runtime->wait_end(&java_thread.wait, status, 0, 0);
	if (java_thread.is_sent)
		record_use(EVENT_ANNOTATION, RECORD_RECEIVE, 0, (uintptr_t)&java_thread, java_thread.wait.site);
}

static void end_unwatched_lock(void)
{
	static atomic_flag is_noted;
	const struct wait *wait = &java_thread.wait;
	record_use(EVENT_RELEASE, wait->kind, 0, wait->object, wait->site);
	uint64_t now = agent.runtime->now_ticks();
	self.first_ticks = self.first_ticks ?: wait->ticks;
	self.unwatched_ticks += wait->number ? now - wait->ticks : 0;
	if (self.unwatched_ticks > agent.runtime->ticks_of_us(NOTABLE_WAIT_US) &&
	    self.unwatched_ticks * NOTABLE_SHARE > now - self.first_ticks && !atomic_flag_test_and_set(&is_noted))
		agent_note(NOTE_UNWATCHED_LOCKS, "");
}

static bool is_listening(JNIEnv *jni, jthread thread)
{
	return java_thread.is_watched && !java_thread.is_waiting && !hooks_is_virtual(jni, thread);
}

void JNICALL blocking_on_contended(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject monitor)
{
	if (!is_listening(jni, thread))
		return;
	uint64_t sites[JVM_MAX_FRAMES], key = objects_key(jni, monitor, OBJECT_MUTEX);
	if (locks_holds(key)) // Taken again after a wait.
		return;
	size_t count = stacks_ask(sites, JVM_MAX_FRAMES);
	self.gate = count ? sites_gate_of(sites[0]) : 0;
	sites_favour(self.gate);
	self.is_contended = true;
	begin_with((struct wait){ CALL_LOCK, OBJECT_MUTEX, .object = key }, true, sites, count);
}

void JNICALL blocking_on_entered(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject monitor)
{
	if (!self.is_contended)
		return;
	self.is_contended = false;
	// The gate cannot close before the hook has come.
	bool is_hooked = self.gate && sites_admit(jni, self.gate, true);
	blocking_end(STATUS_OK);
	if (is_hooked)
		locks_expect(java_thread.wait.object, self.gate);
	else
		end_unwatched_lock();
}

void JNICALL blocking_on_wait(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject monitor, jlong timeout_ms)
{
	// HotSpot tells of a call that it is about to refuse, and then not of its end.
	if (!is_listening(jni, thread) || timeout_ms < 0 || (holds_lock && !holds_lock(jni, NULL, monitor)))
		return;
	uint64_t sites[JVM_MAX_FRAMES];
	size_t count = stacks_ask(sites, JVM_MAX_FRAMES);
	struct wait wait = { .call = CALL_FUTEX, .other = objects_key(jni, monitor, OBJECT_UNKNOWN) };
	for (size_t i = 0; i < count && i < MAX_JOIN_DEPTH; i++)
		wait.call = methods_is_join(sites[i]) ? CALL_JOIN : wait.call;
	if (wait.call != CALL_JOIN) {
		wait.call = locks_holds(wait.other) ? CALL_CONDITION : CALL_FUTEX;
		wait.kind = wait.call == CALL_FUTEX ? OBJECT_FUTEX : OBJECT_CONDITION;
		wait.object = objects_key(jni, monitor, wait.kind);
	}
	self.is_of_monitor = true;
	begin_with(wait, wait.call != CALL_JOIN, sites, count);
}

void JNICALL blocking_on_waited(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject monitor, jboolean has_timed_out)
{
	java_thread.has_timed_out = has_timed_out;
	if (!self.is_of_monitor)
		return;
	self.is_of_monitor = false;
	jint state = 0;
	if (java_thread.wait.call == CALL_JOIN)
		JVMTI(GetThreadState, monitor, &state);
	blocking_end(has_timed_out                      ? STATUS_TIMEOUT
		     : state & JVMTI_THREAD_STATE_ALIVE ? STATUS_INTERRUPTED
							: STATUS_OK);
}

// LockSupport's callers name what they wait for, unless they only want to pause.
static struct wait wait_of_park(JNIEnv *jni)
{
	jthread thread = NULL;
	JVMTI(GetCurrentThread, &thread);
	jobject blocker = agent_read_field(jni, thread, &blocker_field);
	char name[JAVA_NAME_BYTES] = "";
	if (blocker)
		methods_class_name(JNI(jni, GetObjectClass, blocker), name);
	enum object_kind kind = strstr(name, ".locks.ReentrantLock$")            ? OBJECT_MUTEX
				: strstr(name, ".locks.ReentrantReadWriteLock$") ? OBJECT_RWLOCK
										 : OBJECT_FUTEX;
	return (struct wait){ kind == OBJECT_FUTEX ? CALL_FUTEX : CALL_LOCK, kind,
			      .object = objects_key(jni, blocker ?: thread, kind), .other = !blocker };
}

static void JNICALL park(JNIEnv *jni, jobject unsafe, jboolean is_absolute, jlong time)
{
	if (!java_thread.is_watched || locks_parking() || java_thread.is_waiting) {
		real_park(jni, unsafe, is_absolute, time);
		return;
	}
	struct wait wait = wait_of_park(jni);
	// A pause that another thread ends still gets its edge.
	if (wait.other && !is_absolute && time > 0)
		wait = (struct wait){ .call = CALL_SLEEP, .timeout_ns = time };
	wait.other = 0;
	blocking_begin(wait, true);
	real_park(jni, unsafe, is_absolute, time);
	bool has_timed_out = java_thread.has_timed_out && wait.call != CALL_SLEEP;
	blocking_end(has_timed_out                                    ? STATUS_TIMEOUT
		     : java_thread.is_sent && wait.call == CALL_SLEEP ? STATUS_INTERRUPTED
								      : STATUS_OK);
	if (wait.call == CALL_LOCK && !has_timed_out)
		end_unwatched_lock();
}

static void JNICALL sleep_for(JNIEnv *jni, jclass class, jlong time)
{
	bool is_recorded = java_thread.is_watched && !java_thread.is_waiting && time > 0;
	if (is_recorded)
		blocking_begin(
			(struct wait){ .call = CALL_SLEEP,
				       .timeout_ns = time < INT64_MAX / sleep_unit_ns ? time * sleep_unit_ns : 0 },
			true);
	real_sleep(jni, class, time);
	if (is_recorded)
		blocking_end(JNI(jni, ExceptionCheck) ? STATUS_INTERRUPTED : STATUS_OK);
}

void JNICALL blocking_on_bind(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jmethodID method, void *address,
			      void **into)
{
	if (address == (void *)real_sleep)
		*into = (void *)sleep_for;
	size_t index = binding_count++;
	if (index < MAX_BINDINGS)
		bindings[index] = (struct binding){ method, address };
}

// Java 21 changed the unit, and 22 the name.
void blocking_load(void)
{
	jint version = 0;
	JVMTI(GetVersionNumber, &version);
	sleep_unit_ns = (version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR >= 21 ? 1 : 1000000;
	real_sleep =
		(__typeof__(real_sleep))(dlsym(agent.library, "JVM_SleepNanos") ?: dlsym(agent.library, "JVM_Sleep"));
	holds_lock = (__typeof__(holds_lock))dlsym(agent.library, "JVM_HoldsLock");
}

// Unsafe's methods are not exported, and were bound before JVMTI could name them.
void blocking_init(JNIEnv *jni)
{
	jclass unsafe = JNI(jni, FindClass, "jdk/internal/misc/Unsafe");
	jmethodID method = unsafe ? JNI(jni, GetMethodID, unsafe, "park", "(ZJ)V") : NULL;
	for (size_t i = 0; i < binding_count && i < MAX_BINDINGS; i++)
		if (bindings[i].method == method)
			real_park = (__typeof__(real_park))bindings[i].address;
	if (real_park)
		JNI(jni, RegisterNatives, unsafe, &(JNINativeMethod){ "park", "(ZJ)V", (void *)park }, 1);
	JNI(jni, ExceptionClear);
}
