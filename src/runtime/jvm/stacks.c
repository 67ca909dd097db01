// Java stacks at any instruction, from HotSpot's AsyncGetCallTrace. It gives up in stubs, in a method's first and last
// instructions, and inside the JVM; each of those gets a second try from the caller's frame.
#include "runtime/jvm/agent.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

// These are in no header.
struct call_frame {
	jint index; // Of the bytecode; negative in a native method.
	jmethodID method;
};

struct call_trace {
	JNIEnv *jni;
	jint count; // Or a reason for failing.
	struct call_frame *frames;
};

enum {
	UNKNOWN_IN_JVM = -3,
	UNWALKABLE_IN_JVM = -4,
	UNKNOWN_IN_JAVA = -5,
	UNWALKABLE_IN_JAVA = -6,
	THREAD_IN_JVM = 6, // HotSpot's _thread_in_vm.
	MAX_NATIVE_FRAMES = 16,
	MAX_FRAME_BYTES = 1 << 16,
};

static void (*get_call_trace)(struct call_trace *trace, jint depth, const void *context);

// From the tables that HotSpot exports for its debugger; 0 where they do not say.
static struct {
	const uintptr_t *code_start, *code_end;
	uintptr_t anchor, state, last_sp, last_pc; // Offsets in a thread, and in its anchor.
} layout;

static struct field vm_thread_field = { .owner = "java/lang/Thread", "eetop", "J" };
static _Atomic bool has_died;

static _Thread_local struct {
	JNIEnv *volatile jni;
	char *vm_thread;
} self;

static uint64_t exported(const char *name)
{
	const uint64_t *value = dlsym(agent.library, name);
	return value ? *value : 0;
}

// `column` is the name of the variable that says where the wanted word lies in an entry.
static uintptr_t find_field(const char *type, const char *field, const char *column)
{
	uint64_t type_at = exported("gHotSpotVMStructEntryTypeNameOffset");
	uint64_t field_at = exported("gHotSpotVMStructEntryFieldNameOffset");
	uint64_t stride = exported("gHotSpotVMStructEntryArrayStride");
	for (uintptr_t entry = exported("gHotSpotVMStructs"); entry && stride && *(char **)(entry + type_at);
	     entry += stride)
		if (strcmp(*(char **)(entry + type_at), type) == 0 && strcmp(*(char **)(entry + field_at), field) == 0)
			return *(uintptr_t *)(entry + exported(column));
	return 0;
}

bool stacks_init(void)
{
	const char *address = "gHotSpotVMStructEntryAddressOffset", *offset = "gHotSpotVMStructEntryOffsetOffset";
	layout.code_start = (uintptr_t *)find_field("CodeCache", "_low_bound", address);
	layout.code_end = (uintptr_t *)find_field("CodeCache", "_high_bound", address);
	layout.anchor = find_field("JavaThread", "_anchor", offset);
	layout.state = find_field("JavaThread", "_thread_state", offset);
	layout.last_sp = find_field("JavaFrameAnchor", "_last_Java_sp", offset);
	layout.last_pc = find_field("JavaFrameAnchor", "_last_Java_pc", offset);
	get_call_trace = (__typeof__(get_call_trace))dlsym(agent.library, "AsyncGetCallTrace");
	return get_call_trace && layout.anchor;
}

void stacks_start(JNIEnv *jni)
{
	agent_find_field(jni, &vm_thread_field);
}

void stacks_begin_thread(JNIEnv *jni, jthread thread)
{
	char *start = vm_thread_field.id ? (char *)JNI(jni, GetLongField, thread, vm_thread_field.id) : NULL;
	// HotSpot's thread holds its JNI environment.
	self.vm_thread = (uintptr_t)jni - (uintptr_t)start < MAX_FRAME_BYTES ? start : NULL;
	self.jni = jni;
}

void stacks_end_thread(void)
{
	self.jni = NULL;
}

void stacks_end_all(void)
{
	has_died = true;
}

#if defined(__x86_64__)
static bool is_java_code(uintptr_t address)
{
	return layout.code_start && layout.code_end && address > *layout.code_start && address < *layout.code_end;
}

static bool try_caller(struct call_trace *trace, const uintptr_t *return_address, uintptr_t frame_pointer)
{
	if (!is_java_code(*return_address))
		return false;
	ucontext_t context = { 0 };
	context.uc_mcontext.gregs[REG_RIP] = (greg_t)*return_address - 1;
	context.uc_mcontext.gregs[REG_RSP] = (greg_t)(return_address + 1);
	context.uc_mcontext.gregs[REG_RBP] = (greg_t)frame_pointer;
	get_call_trace(trace, JVM_MAX_FRAMES, &context);
	return trace->count > 0;
}

// The return address is on top of the stack, or beneath a saved frame pointer.
static void retry_in_java(struct call_trace *trace, const ucontext_t *context)
{
	const uintptr_t *top = (const uintptr_t *)context->uc_mcontext.gregs[REG_RSP];
	uintptr_t frame_pointer = context->uc_mcontext.gregs[REG_RBP];
	if (try_caller(trace, top, frame_pointer) || try_caller(trace, top + 1, top[0]))
		return;
	// A thread that runs Java has the launcher's or the JVM's frames above it, and then its descriptor.
	uintptr_t end = pthread_self();
	for (int i = 0; i < MAX_NATIVE_FRAMES && frame_pointer - (uintptr_t)top < MAX_FRAME_BYTES &&
			frame_pointer < end && frame_pointer % sizeof *top == 0;
	     i++) {
		top = (const uintptr_t *)frame_pointer + 1;
		frame_pointer = top[-1];
		if (try_caller(trace, top, frame_pointer))
			return;
	}
}

// The JVM notes the address of its last Java frame only when it needs it. While the thread is at work in the JVM no
// other looks there, so it can be filled in for a moment.
static void retry_in_jvm(struct call_trace *trace, const ucontext_t *context)
{
	if (!self.vm_thread || !layout.state || !layout.last_pc ||
	    *(int *)(self.vm_thread + layout.state) != THREAD_IN_JVM)
		return;
	const uintptr_t *last_sp = *(uintptr_t **)(self.vm_thread + layout.anchor + layout.last_sp);
	volatile uintptr_t *last_pc = (uintptr_t *)(self.vm_thread + layout.anchor + layout.last_pc);
	if (!last_sp || *last_pc || !is_java_code(last_sp[-1]))
		return;
	*last_pc = last_sp[-1];
	get_call_trace(trace, JVM_MAX_FRAMES, context);
	*last_pc = 0;
}
#endif

size_t stacks_walk(const ucontext_t *context, uint64_t *sites)
{
	static const ucontext_t nowhere;
	struct call_frame frames[JVM_MAX_FRAMES];
	struct call_trace trace = { self.jni, 0, frames };
	if (!trace.jni || has_died)
		return 0;
	get_call_trace(&trace, JVM_MAX_FRAMES, context ?: &nowhere);
#if defined(__x86_64__)
	if (context && (trace.count == UNKNOWN_IN_JAVA || trace.count == UNWALKABLE_IN_JAVA))
		retry_in_java(&trace, context);
	else if (context && (trace.count == UNKNOWN_IN_JVM || trace.count == UNWALKABLE_IN_JVM))
		retry_in_jvm(&trace, context);
#endif
	size_t count = 0;
	for (; (jint)count < trace.count; count++)
		sites[count] = jvm_site((uintptr_t)frames[count].method, frames[count].index);
	return count;
}

size_t stacks_ask(uint64_t *sites, size_t most)
{
	jvmtiFrameInfo frames[JVM_MAX_FRAMES];
	jint count = 0;
	if (JVMTI(GetStackTrace, NULL, 0, (jint)most, frames, &count) != JVMTI_ERROR_NONE)
		return 0;
	for (jint i = 0; i < count; i++)
		sites[i] = jvm_site((uintptr_t)frames[i].method, frames[i].location);
	return (size_t)count;
}
