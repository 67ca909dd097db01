// libtaut-jit.so: a JVMTI agent that writes down the compiled code, and samples of what is really allocated (see
// format/jit_file.h). Neither changes what the compilers do. Its option is the folder.
#include "format/jit_file.h"
#include "format/jvm_events.h"

#include <fcntl.h>
#include <jvmti.h>
#include <jvmticmlr.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#define JVMTI(function, ...) ((*jvmti)->function(jvmti, __VA_ARGS__))

enum {
	// The interval doubles after each round, which keeps a long run's file small.
	FIRST_INTERVAL_BYTES = 1 << 19,
	SAMPLES_PER_ROUND = 8192,
	MOST_DOUBLINGS = 11,
};

static int descriptor = -1;
static _Atomic uint64_t sample_count;

// One write to a file opened for appending is never mixed with another thread's.
static void add(struct jit_entry entry, const void *first, size_t first_bytes, const void *second, size_t second_bytes)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	entry.monotonic_ns = now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
	entry.body_bytes = (uint32_t)(first_bytes + second_bytes);
	struct iovec parts[] = { { &entry, sizeof entry },
				 { (void *)first, first_bytes },
				 { (void *)second, second_bytes } };
	// On a full disk the recorder finds the last entry cut short.
	(void)!writev(descriptor, parts, sizeof parts / sizeof *parts);
}

static void JNICALL on_stub(jvmtiEnv *jvmti, const char *name, const void *address, jint size)
{
	if (strcmp(name, "Interpreter") == 0)
		add((struct jit_entry){ JIT_INTERPRETER, .address = (uintptr_t)address, .number = (uint64_t)size },
		    NULL, 0, NULL, 0);
}

static void JNICALL on_code(jvmtiEnv *jvmti, jmethodID method, jint size, const void *code, jint map_length,
			    const jvmtiAddrLocationMap *map, const void *information)
{
	const jvmtiCompiledMethodLoadRecordHeader *header = information;
	while (header && header->kind != JVMTI_CMLR_INLINE_INFO)
		header = header->next;
	const jvmtiCompiledMethodLoadInlineRecord *inlining = (const void *)header;
	struct jit_place *places = inlining ? malloc((size_t)inlining->numpcs * sizeof *places) : NULL;
	size_t count = 0;
	for (jint i = 0; places && i < inlining->numpcs; i++) {
		const PCStackInfo *at = &inlining->pcinfo[i];
		if (at->numstackframes > 0)
			places[count++] = (struct jit_place){ (uintptr_t)at->pc - (uintptr_t)code,
							      jvm_site((uintptr_t)at->methods[0], at->bcis[0]) };
	}
	add((struct jit_entry){ JIT_CODE, .address = (uintptr_t)code, .number = (uint64_t)size }, code, (size_t)size,
	    places, count * sizeof *places);
	free(places);
}

static jint interval_bytes(uint64_t samples)
{
	uint64_t round = samples / SAMPLES_PER_ROUND;
	return FIRST_INTERVAL_BYTES << (round < MOST_DOUBLINGS ? round : MOST_DOUBLINGS);
}

static void JNICALL on_object(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject object, jclass class, jlong size)
{
	jvmtiFrameInfo frame;
	jint depth = 0;
	char *signature = NULL;
	if (JVMTI(GetStackTrace, NULL, 0, 1, &frame, &depth) != JVMTI_ERROR_NONE || !depth ||
	    JVMTI(GetClassSignature, class, &signature, NULL) != JVMTI_ERROR_NONE)
		return;
	// Relaxed: a tally that publishes no other data.
	uint64_t before = atomic_fetch_add_explicit(&sample_count, 1, memory_order_relaxed);
	uint64_t interval = (uint64_t)interval_bytes(before);
	add((struct jit_entry){ JIT_OBJECT, .address = jvm_site((uintptr_t)frame.method, frame.location),
				.number = (uint64_t)size },
	    &interval, sizeof interval, signature, strlen(signature) + 1);
	JVMTI(Deallocate, (unsigned char *)signature);
	if ((before + 1) % SAMPLES_PER_ROUND == 0)
		JVMTI(SetHeapSamplingInterval, interval_bytes(before + 1));
}

// Only one agent can sample the heap, so the user's have the first chance.
static void JNICALL on_init(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
	if (JVMTI(AddCapabilities, &(jvmtiCapabilities){ .can_generate_sampled_object_alloc_events = 1 }) !=
	    JVMTI_ERROR_NONE)
		return;
	JVMTI(SetHeapSamplingInterval, FIRST_INTERVAL_BYTES);
	JVMTI(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, NULL);
}

// It never fails, since the JVM would then refuse to run the program. A child that copies its parent's options names
// the agent twice.
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *folder, void *reserved)
{
	static const jvmtiEventCallbacks callbacks = { .VMInit = on_init,
						       .CompiledMethodLoad = on_code,
						       .DynamicCodeGenerated = on_stub,
						       .SampledObjectAlloc = on_object };
	jvmtiEnv *jvmti = NULL;
	if (descriptor >= 0 || !folder || (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_11) != JNI_OK)
		return JNI_OK;
	char path[PATH_MAX];
	snprintf(path, sizeof path, "%s/%d" JIT_FILE_SUFFIX, folder, getpid());
	descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);
	if (descriptor < 0 || JVMTI(AddCapabilities, &(jvmtiCapabilities){ .can_generate_compiled_method_load_events =
										   1 }) != JVMTI_ERROR_NONE)
		return JNI_OK;
	JVMTI(SetEventCallbacks, &callbacks, sizeof callbacks);
	JVMTI(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, NULL);
	JVMTI(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_DYNAMIC_CODE_GENERATED, NULL);
	JVMTI(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_COMPILED_METHOD_LOAD, NULL);
	return JNI_OK;
}
