// How the agent follows Java's locks and waits. There are three sources, and an outer one silences those inside it:
// hooks in rewritten classes see every use of a lock (locks.c); JVMTI and the JDK's native methods see the waits that
// block anywhere else (blocking.c); and the JVM's own calls of libc show who ended those, and its pauses (inside.c).
#pragma once

#include "runtime/jvm/agent.h"

#pragma GCC visibility push(hidden)

// What the three know of the calling thread.
struct java_thread {
	bool is_watched; // It runs the program's code.
	bool is_waiting; // `wait` is open.
	bool is_loose;   // And no hook may record who ends it.
	bool is_sent;    // Whoever did has recorded a `send`.
	bool has_timed_out;
	struct wait wait;
	uint64_t last_released; // By a hook.
};

extern _Thread_local struct java_thread java_thread;

// objects.c: the key of a Java object, which outlasts its being moved. It is named as `kind` if it has not been yet.
uint64_t objects_key(JNIEnv *jni, jobject object, enum object_kind kind);
// Makes two new objects one, named after `owner`.
void objects_join(JNIEnv *jni, jobject a, jobject b, jobject owner);

// sites.c: the numbered calls of hooks. Those of one method form a gate, which closes for good when it is too busy.
void sites_init(JNIEnv *jni, jclass hooks);
uint32_t sites_take(uint32_t count);
// In a hook: its jvm_site(), and its gate.
uint64_t sites_place(uint32_t site);
uint32_t sites_gate(uint32_t site);
// Whether the gate can afford one more use. If it `holds` a lock, it stays open until sites_leave().
bool sites_admit(JNIEnv *jni, uint32_t gate, bool holds);
void sites_leave(JNIEnv *jni, uint32_t gate);
// Even once its gate has closed.
void sites_keep_open(uint32_t site);
// Somebody had to wait there, so it is worth more.
void sites_favour(uint32_t gate);
// The open gate of a jvm_site()'s method, or 0.
uint32_t sites_gate_of(uint64_t place);

// hooks.c.
void hooks_init(JNIEnv *jni);
void hooks_rewrite(jobject loader, const char *name, jint size_bytes, const unsigned char *bytes, jint *new_size_bytes,
		   unsigned char **new_bytes);
bool hooks_is_virtual(JNIEnv *jni, jthread thread);

// locks.c.
void locks_end_thread(void);
// Whether a hook has recorded that the thread holds it.
bool locks_holds(uint64_t key);
// The thread is about to park. True if a hook accounts for that.
bool locks_parking(void);
// The thread has got a monitor that it waited for, and its hook is about to say so. The gate is held till then.
void locks_expect(uint64_t key, uint32_t gate);

// blocking.c. A wait has the thread's stack up to `wait.site`, or all of it.
void blocking_begin(struct wait wait, bool is_loose);
void blocking_end(enum status status);
void blocking_load(void);
void blocking_init(JNIEnv *jni);
void JNICALL blocking_on_bind(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jmethodID method, void *address,
			      void **into);
void JNICALL blocking_on_contended(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject monitor);
void JNICALL blocking_on_entered(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject monitor);
void JNICALL blocking_on_wait(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject monitor, jlong timeout_ms);
void JNICALL blocking_on_waited(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject monitor, jboolean has_timed_out);

// inside.c: from now on the JVM's own locks go unrecorded.
void inside_init(void);

// imports.c: makes the JVM call `function` where it called `name`.
void imports_replace(const char *name, void *function);

static inline void record_use(enum event_kind kind, unsigned detail, uint32_t number, uint64_t key, uint64_t site)
{
	agent.runtime->record(
		(struct event){ .kind = kind, .detail = detail, .number = number, .object = key, .site = site }, NULL,
		0);
}

#pragma GCC visibility pop
