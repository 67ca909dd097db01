// Methods are described as their class is prepared, not when a sample meets them: a signal handler cannot ask for a
// name, and later the class may be unloaded or the JVM killed. It also gives them the ids that the walker needs.
#include "runtime/jvm/agent.h"

#include <stdio.h>
#include <string.h>

static uintptr_t timed_join;

bool methods_is_join(uint64_t site)
{
	return jvm_site_method(site) == timed_join;
}

void methods_class_name(jclass class, char name[JAVA_NAME_BYTES])
{
	char *signature = NULL;
	JVMTI(GetClassSignature, class, &signature, NULL);
	const char *at = !signature ? "" : signature + (*signature == 'L');
	size_t length = 0;
	// The signature of a hidden class has a dot where its name has a slash.
	for (; *at && *at != ';' && length < JAVA_NAME_BYTES - 1; at++)
		name[length++] = (char)(*at == '/' ? '.' : *at == '.' ? '/' : *at);
	name[length] = '\0';
	agent_free(signature);
}

static void describe_method(jmethodID method, bool is_of_thread)
{
	char *name = NULL, *descriptor = NULL;
	if (JVMTI(GetMethodName, method, &name, &descriptor, NULL) != JVMTI_ERROR_NONE)
		return;
	jint count = 0;
	jvmtiLineNumberEntry *table = NULL;
	jvmtiError error = JVMTI(GetLineNumberTable, method, &count, &table);
	if (is_of_thread && strcmp(name, "join") == 0 && strcmp(descriptor, "(J)V") == 0)
		timed_join = (uintptr_t)method;

	union {
		struct jvm_line lines[JVM_MAX_LINES];
		char text[EVENT_MAX_PAYLOAD_BYTES];
	} payload;
	count = error ? 0 : count < JVM_MAX_LINES ? count : JVM_MAX_LINES;
	for (jint i = 0; i < count; i++)
		payload.lines[i] =
			(struct jvm_line){ (uint16_t)table[i].start_location, (uint16_t)table[i].line_number };
	char *end = payload.text + count * sizeof *payload.lines;
	end = (char *)mempcpy(end, name, strnlen(name, JAVA_NAME_BYTES - 1));
	*end++ = '\0';
	end = mempcpy(end, descriptor, strnlen(descriptor, JAVA_NAME_BYTES));
	struct event event = { .kind = EVENT_JVM, .detail = JVM_METHOD, .number = count, .object = (uintptr_t)method };
	agent.runtime->record(event, &payload, (size_t)(end - payload.text));
	agent_free(table);
	agent_free(name);
	agent_free(descriptor);
}

// The name, and after it the source file beneath its package's folders.
static void describe_class(JNIEnv *jni, jclass class, char text[2 * JAVA_NAME_BYTES])
{
	methods_class_name(class, text);
	char *file = NULL, *path = text + strlen(text) + 1;
	*path = '\0';
	if (JVMTI(GetSourceFileName, class, &file) == JVMTI_ERROR_NONE) {
		const char *dot = strrchr(text, '.');
		size_t length = dot ? (size_t)(dot + 1 - text) : 0;
		for (size_t i = 0; i < length; i++)
			path[i] = (char)(text[i] == '.' ? '/' : text[i]);
		snprintf(path + length, JAVA_NAME_BYTES - length, "%s", file);
		agent_free(file);
	}
	jobject loader = NULL;
	JVMTI(GetClassLoader, class, &loader);
	agent.runtime->record((struct event){ .kind = EVENT_JVM, .detail = JVM_CLASS, .number = !loader }, text,
			      (size_t)(path - text) + strlen(path));
	JNI(jni, DeleteLocalRef, loader);
}

void methods_describe(JNIEnv *jni, jclass class)
{
	jint count = 0;
	jmethodID *methods = NULL;
	if (JVMTI(GetClassMethods, class, &count, &methods) == JVMTI_ERROR_NONE && count) {
		char name[2 * JAVA_NAME_BYTES];
		describe_class(jni, class, name);
		for (jint i = 0; i < count; i++)
			describe_method(methods[i], strcmp(name, "java.lang.Thread") == 0);
	}
	agent_free(methods);
}

void methods_describe_loaded(JNIEnv *jni)
{
	jint count = 0;
	jclass *classes = NULL;
	if (JVMTI(GetLoadedClasses, &count, &classes) != JVMTI_ERROR_NONE)
		return;
	// Or -Xcheck:jni complains of so many references.
	if (JNI(jni, EnsureLocalCapacity, count) != JNI_OK)
		JNI(jni, ExceptionClear);
	for (jint i = 0; i < count; i++) {
		methods_describe(jni, classes[i]);
		JNI(jni, DeleteLocalRef, classes[i]);
	}
	agent_free(classes);
}
