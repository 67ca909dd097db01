// The agent's life, and JVMTI's events.
#include "runtime/jvm/sync.h"

#include <dlfcn.h>
#include <string.h>

struct agent agent;

static uint64_t collection_ticks;

void agent_record_text(enum jvm_detail detail, uint32_t number, uint64_t object, const char *text)
{
	agent.runtime->record((struct event){ .kind = EVENT_JVM, .detail = detail, .number = number, .object = object },
			      text, strnlen(text, EVENT_MAX_PAYLOAD_BYTES));
}

void agent_note(enum event_note note, const char *name)
{
	agent.runtime->record((struct event){ .kind = EVENT_NOTE, .detail = note }, name,
			      strnlen(name, JAVA_NAME_BYTES));
}

bool agent_find_field(JNIEnv *jni, struct field *field)
{
	if (field->id)
		return true;
	jclass owner = JNI(jni, FindClass, field->owner);
	jfieldID id = owner ? JNI(jni, GetFieldID, owner, field->name, field->type) : NULL;
	if (!id)
		JNI(jni, ExceptionClear);
	JNI(jni, DeleteLocalRef, owner);
	field->id = id;
	return id;
}

jobject agent_read_field(JNIEnv *jni, jobject object, struct field *field)
{
	return object && agent_find_field(jni, field) ? JNI(jni, GetObjectField, object, field->id) : NULL;
}

static void JNICALL on_start(jvmtiEnv *jvmti, JNIEnv *jni)
{
	stacks_start(jni);
	hooks_init(jni);
}

static bool omits_hooks;

static void JNICALL on_class_file(jvmtiEnv *jvmti, JNIEnv *jni, jclass redefined, jobject loader, const char *name,
				  jobject domain, jint size_bytes, const unsigned char *bytes, jint *new_size_bytes,
				  unsigned char **new_bytes)
{
	if (!omits_hooks)
		hooks_rewrite(loader, name, size_bytes, bytes, new_size_bytes, new_bytes);
}

static void JNICALL on_death(jvmtiEnv *jvmti, JNIEnv *jni)
{
	stacks_end_all();
	threads_end_all(jni);
}

static void JNICALL on_init(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
	JVMTI(SetEventNotificationMode, JVMTI_DISABLE, JVMTI_EVENT_NATIVE_METHOD_BIND, NULL);
	methods_describe_loaded(jni);
	threads_begin_java(jni, thread);
}

// AsyncGetCallTrace works only while somebody listens to this.
static void JNICALL on_class_load(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jclass class)
{
}

static void JNICALL on_class_prepare(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jclass class)
{
	methods_describe(jni, class);
}

static void JNICALL on_thread_start(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
	threads_begin_java(jni, thread);
}

static void JNICALL on_thread_end(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
	threads_end_java(jni, thread);
}

static void JNICALL on_collection_start(jvmtiEnv *jvmti)
{
	collection_ticks = agent.runtime->now_ticks();
}

static void JNICALL on_collection_finish(jvmtiEnv *jvmti)
{
	agent.runtime->record((struct event){ .kind = EVENT_JVM, .detail = JVM_COLLECTION, .object = collection_ticks },
			      NULL, 0);
}

// None of these makes the JVM compile or interpret differently.
static bool add_capabilities(void)
{
	jvmtiCapabilities wanted = {
		.can_get_line_numbers = 1,
		.can_tag_objects = 1,
		.can_generate_monitor_events = 1,
		.can_generate_native_method_bind_events = 1,
		.can_retransform_classes = 1, // Agents without it, such as those for coverage, see each class first.
		.can_get_source_file_name = 1,
		.can_generate_garbage_collection_events = 1,
	};
	return JVMTI(AddCapabilities, &wanted) == JVMTI_ERROR_NONE;
}

static void listen(void)
{
	static const jvmtiEventCallbacks callbacks = {
		.VMStart = on_start,
		.VMInit = on_init,
		.VMDeath = on_death,
		.ClassFileLoadHook = on_class_file,
		.NativeMethodBind = blocking_on_bind,
		.MonitorContendedEnter = blocking_on_contended,
		.MonitorContendedEntered = blocking_on_entered,
		.MonitorWait = blocking_on_wait,
		.MonitorWaited = blocking_on_waited,
		.ClassLoad = on_class_load,
		.ClassPrepare = on_class_prepare,
		.ThreadStart = on_thread_start,
		.ThreadEnd = on_thread_end,
		.GarbageCollectionStart = on_collection_start,
		.GarbageCollectionFinish = on_collection_finish,
	};
	inside_init();
	blocking_load();
	JVMTI(SetEventCallbacks, &callbacks, sizeof callbacks);
	// The callbacks stand in the order of their events' numbers.
	void *slots[sizeof callbacks / sizeof(void *)];
	memcpy(slots, &callbacks, sizeof slots);
	for (size_t i = 0; i < sizeof slots / sizeof *slots; i++)
		if (slots[i])
			JVMTI(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_MIN_EVENT_TYPE_VAL + i, NULL);
}

static bool is_usable(JavaVM *vm)
{
	Dl_info info;
	if (!dladdr((void *)(*vm)->GetEnv, &info) || !(agent.library = dlopen(info.dli_fname, RTLD_NOW | RTLD_NOLOAD)))
		return false;
	return stacks_init() && (*vm)->GetEnv(vm, (void **)&agent.jvmti, JVMTI_VERSION_11) == JNI_OK &&
	       add_capabilities();
}

// It never fails, since the JVM would then refuse to run the program. A child that copies its parent's options names
// the agent twice.
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved)
{
	if (agent.runtime || !(agent.runtime = dlsym(RTLD_DEFAULT, JVM_SERVICES)))
		return JNI_OK;
	omits_hooks = options && strcmp(options, JVM_NO_HOOKS) == 0;
	if (!is_usable(vm))
		agent_note(NOTE_OTHER_JVM, "");
	else if (agent.runtime->attach(stacks_walk, (uintptr_t)(*vm)->GetEnv))
		listen();
	return JNI_OK;
}
