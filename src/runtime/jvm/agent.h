// libtaut-jvm.so, the JVMTI agent: what its files share. Unlike the runtime it may call malloc, except where the walker
// of stacks reaches.
#pragma once

#include "runtime/jvm/binding.h"

#include <jvmti.h>

#pragma GCC visibility push(hidden)

#define JVMTI(function, ...) ((*agent.jvmti)->function(agent.jvmti, __VA_ARGS__))
#define JNI(jni, function, ...) ((*(jni))->function(jni, ##__VA_ARGS__))

enum {
	JAVA_NAME_BYTES = 512
};

struct agent {
	jvmtiEnv *jvmti;
	void *library; // The JVM's, for dlsym.
	const struct jvm_services *runtime;
};

extern struct agent agent;

// Frees what JVMTI allocated; NULL is fine.
static inline void agent_free(void *memory)
{
	JVMTI(Deallocate, memory);
}

// A field of one of the JDK's classes. It is looked up there, since a subclass may hide it with another.
struct field {
	const char *owner, *name, *type;
	_Atomic(jfieldID) id;
};

// Whether it exists; `id` is then set.
bool agent_find_field(JNIEnv *jni, struct field *field);
// The object in the field, or NULL. `object` is NULL or an instance of the owner.
jobject agent_read_field(JNIEnv *jni, jobject object, struct field *field);

// Records an EVENT_JVM whose payload is a text.
void agent_record_text(enum jvm_detail detail, uint32_t number, uint64_t object, const char *text);
void agent_note(enum event_note note, const char *name);

// methods.c: tells the recorder the names and lines of a prepared class's methods. After that, a jvm_site() of one of
// them is a frame like any other.
void methods_describe(JNIEnv *jni, jclass class);
void methods_describe_loaded(JNIEnv *jni);
// As in "java.util.Map$Entry".
void methods_class_name(jclass class, char name[JAVA_NAME_BYTES]);
// Whether the site is in Thread.join(long), which the other forms call.
bool methods_is_join(uint64_t site);

// stacks.c. False if this JVM cannot be sampled.
bool stacks_init(void);
// While the JVM starts, since finding a class would later call the program's loader.
void stacks_start(JNIEnv *jni);
// Before and after a thread may be walked.
void stacks_begin_thread(JNIEnv *jni, jthread thread);
void stacks_end_thread(void);
// The JVM no longer says which threads end, and the walker could block for good in one that outlives it.
void stacks_end_all(void);
jvm_walker stacks_walk;
// The same through JVMTI, for callbacks and native methods only. It never fails for a collection, but may wait for one.
size_t stacks_ask(uint64_t *sites, size_t most);

// threads.c.
void threads_begin_java(JNIEnv *jni, jthread thread);
void threads_end_java(JNIEnv *jni, jthread thread);
// The calling thread ends the JVM.
void threads_end_all(JNIEnv *jni);

#pragma GCC visibility pop
