// The threads that run the program's Java code. The JVM's compilers and collectors are never reported here.
#include "runtime/jvm/agent.h"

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
static bool describe(jthread thread)
{
	jvmtiThreadInfo info;
	if (JVMTI(GetThreadInfo, thread, &info) != JVMTI_ERROR_NONE)
		return false;
	bool is_ours = !is_housekeeping(&info);
	// The main thread comes back under this name, to wait for the others.
	if (is_ours && strcmp(info.name, "DestroyJavaVM") != 0)
		agent_record_text(JVM_THREAD, 0, 0, info.name);
	agent_free(info.name);
	return is_ours;
}

void threads_begin_java(JNIEnv *jni, jthread thread)
{
	if (!describe(thread))
		return;
	stacks_begin_thread(jni, thread);
	agent.runtime->adopt_thread();
}

// It may have been renamed.
void threads_end_java(JNIEnv *jni, jthread thread)
{
	stacks_end_thread();
	describe(thread);
}
