// The threads that run the program's Java code. The JVM's compilers and collectors are never reported here.
#include "runtime/jvm/sync.h"

#include <string.h>

// Java threads that the JVM starts for its own ends.
static bool is_housekeeping(const jvmtiThreadInfo *info)
{
	static const char *const names[] = { "Reference Handler", "Finalizer",           "Signal Dispatcher",
					     "Common-Cleaner",    "Notification Thread", "Attach Listener" };
	for (size_t i = 0; i < sizeof names / sizeof *names; i++)
		if (info->is_daemon && strcmp(info->name, names[i]) == 0)
			return true;
	return false;
}

// Returns whether it is the program's.
static bool describe(JNIEnv *jni, jthread thread, bool ends_jvm)
{
	jvmtiThreadInfo info;
	if (JVMTI(GetThreadInfo, thread, &info) != JVMTI_ERROR_NONE)
		return false;
	bool is_ours = !is_housekeeping(&info);
	// The main thread comes back under this name, to wait for the others.
	if (is_ours)
		agent_record_text(JVM_THREAD, ends_jvm, objects_key(jni, thread, OBJECT_UNKNOWN),
				  strcmp(info.name, "DestroyJavaVM") == 0 ? "" : info.name);
	agent_free(info.name);
	return is_ours;
}

void threads_begin_java(JNIEnv *jni, jthread thread)
{
	if (!describe(jni, thread, false))
		return;
	char name[JAVA_NAME_BYTES];
	methods_class_name(JNI(jni, GetObjectClass, thread), name);
	if (strcmp(name, "jdk.internal.misc.CarrierThread") == 0)
		agent_note(NOTE_VIRTUAL_THREADS, "");
	java_thread.is_watched = true;
	stacks_begin_thread(jni, thread);
	agent.runtime->adopt_thread();
}

// It may have been renamed.
void threads_end_java(JNIEnv *jni, jthread thread)
{
	stacks_end_thread();
	locks_end_thread();
	describe(jni, thread, false);
}

void threads_end_all(JNIEnv *jni)
{
	jthread thread = NULL;
	if (JVMTI(GetCurrentThread, &thread) == JVMTI_ERROR_NONE && thread)
		describe(jni, thread, true);
}
