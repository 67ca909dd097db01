// Defines TautHooks in the JVM, and chooses the classes that get calls of it.
#include "runtime/jvm/rewrite/rewrite.h"
#include "runtime/jvm/sync.h"

#include <stdlib.h>
#include <string.h>

static jclass virtual_class;
static bool has_hooks;

extern const jbyte hooks_start[], hooks_end[];
__asm__(".section .rodata; .hidden hooks_start, hooks_end\n"
	"hooks_start: .incbin \"" HOOKS_FILE "\"\n"
	"hooks_end: .previous");

void hooks_init(JNIEnv *jni)
{
	jclass hooks = JNI(jni, DefineClass, HOOKS_CLASS, NULL, hooks_start, (jsize)(hooks_end - hooks_start));
	jfieldID field = hooks ? JNI(jni, GetStaticFieldID, hooks, "VIRTUAL", "Ljava/lang/Class;") : NULL;
	JNI(jni, ExceptionClear);
	if (!field)
		return;
	jobject found = JNI(jni, GetStaticObjectField, hooks, field);
	virtual_class = JNI(jni, NewGlobalRef, found);
	sites_init(jni, hooks);
	has_hooks = true;
}

bool hooks_is_virtual(JNIEnv *jni, jthread thread)
{
	return virtual_class && JNI(jni, IsInstanceOf, thread, virtual_class);
}

static bool begins_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

// Of the boot loader's classes, those that programs share data through. The locks themselves are what the hooks call.
static bool is_wanted(const char *name)
{
	static const char *const skipped[] = { "concurrent/ConcurrentHashMap", "concurrent/locks/", "jar/", "zip/",
					       "regex/" };
	if (!begins_with(name, "java/util/"))
		return begins_with(name, "java/io/Piped");
	for (size_t i = 0; i < sizeof skipped / sizeof *skipped; i++)
		if (begins_with(name + strlen("java/util/"), skipped[i]))
			return false;
	return true;
}

void hooks_rewrite(jobject loader, const char *name, jint size_bytes, const unsigned char *bytes, jint *new_size_bytes,
		   unsigned char **new_bytes)
{
	if (!has_hooks || (!loader && !(name && is_wanted(name))))
		return;
	// Half of a queue's operations would be worse than none.
	size_t result_bytes = (size_t)size_bytes;
	uint8_t *result = rewrite_class(bytes, &result_bytes, sites_take, !loader);
	if (result && JVMTI(Allocate, (jlong)result_bytes, new_bytes) == JVMTI_ERROR_NONE) {
		memcpy(*new_bytes, result, result_bytes);
		*new_size_bytes = (jint)result_bytes;
	}
	free(result);
}
