// libtaut-bytecodes.so: a JVMTI agent that has every class rewritten to count what it runs. The rewriter is in Java, in
// a loader of its own, so the program never sees its ASM. The options are lines: the folder for the counts, the
// rewriter's jar, the limit on contexts, the callback's period in milliseconds, and the callback, if there is one.
#include "runtime/bytecodes/tally.h"

#include <jvmti.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define JVMTI(function, ...) ((*jvmti)->function(jvmti, __VA_ARGS__))
#define JNI(function, ...) ((*jni)->function(jni __VA_OPT__(, ) __VA_ARGS__))
#define OWN_PREFIX "java/lang/Taut"
#define COUNTS_CLASS OWN_PREFIX "Counts"

enum {
	TEXT_BYTES = 1024,
	LOCAL_REFERENCES = 32,
};

static struct tally_header *header;
static const char *jar_path, *callback_path;
static jlong period_ms;

static jobject loader;
static jclass counts_class, rewriter_class, callback_class;
static jmethodID rewrite_method, mute_method, unmute_method;
static bool is_starting;
static _Thread_local bool is_rewriting;

static void note(const char *text)
{
	tally_add_entry(TALLY_NOTE, text, (uint32_t)strlen(text) + 1, 0);
}

static void list_uncounted(const char *name, const char *reason)
{
	char text[2 * TEXT_BYTES];
	int length = snprintf(text, sizeof text, "%.*s%c%s", TEXT_BYTES, name, 0, reason);
	for (char *slash = text; (slash = strchr(slash, '/'));)
		*slash = '.';
	tally_add_entry(TALLY_UNCOUNTED, text, (uint32_t)length + 1, 0);
}

static bool has_thrown(JNIEnv *jni)
{
	bool has = JNI(ExceptionCheck);
	JNI(ExceptionClear);
	return has;
}

// The JVM finds these by name. Registering them for a class of the boot loader would print a warning.
JNIEXPORT jlong JNICALL Java_java_lang_TautCounts_threadCache(JNIEnv *jni, jclass class);
JNIEXPORT jlong JNICALL Java_java_lang_TautCounts_findThread(JNIEnv *jni, jclass class, jlong id);
JNIEXPORT jlong JNICALL Java_java_lang_TautCounts_addContext(JNIEnv *jni, jclass class, jlong thread, jlong site,
							     jint method);

JNIEXPORT jlong JNICALL Java_java_lang_TautCounts_threadCache(JNIEnv *jni, jclass class)
{
	return (jlong)header->cached_threads;
}

JNIEXPORT jlong JNICALL Java_java_lang_TautCounts_findThread(JNIEnv *jni, jclass class, jlong id)
{
	return (jlong)tally_find_thread((uint64_t)id);
}

JNIEXPORT jlong JNICALL Java_java_lang_TautCounts_addContext(JNIEnv *jni, jclass class, jlong thread, jlong site,
							     jint method)
{
	return (jlong)tally_add_context((struct tally_thread *)thread, (uint64_t *)site, (uint32_t)method);
}

static jint JNICALL add_entry(JNIEnv *jni, jclass class, jint kind, jbyteArray array, jint length, jint context_bytes)
{
	jbyte *bytes = JNI(GetByteArrayElements, array, NULL);
	if (!bytes)
		return 0;
	uint32_t offset = tally_add_entry(kind, bytes, (uint32_t)length, (uint32_t)context_bytes);
	JNI(ReleaseByteArrayElements, array, bytes, JNI_ABORT);
	return (jint)offset;
}

// Returns 0 if the thread has no stack left for it.
static jlong mute(JNIEnv *jni)
{
	jlong site = JNI(CallStaticLongMethod, counts_class, mute_method);
	return has_thrown(jni) ? 0 : site;
}

static void unmute(JNIEnv *jni, jlong site)
{
	JNI(CallStaticVoidMethod, counts_class, unmute_method, site);
	has_thrown(jni);
}

static void JNICALL mute_for_good(JNIEnv *jni, jclass class)
{
	mute(jni);
}

// NULL for no change, or with an exception pending.
static jbyteArray call_rewriter(JNIEnv *jni, jobject its_loader, const char *name, const unsigned char *bytes,
				jint size)
{
	jstring text = JNI(NewStringUTF, name);
	jbyteArray file = text ? JNI(NewByteArray, size) : NULL;
	if (!file)
		return NULL;
	JNI(SetByteArrayRegion, file, 0, size, (const jbyte *)bytes);
	return JNI(CallStaticObjectMethod, rewriter_class, rewrite_method, its_loader, text, file);
}

static void JNICALL on_class_file(jvmtiEnv *jvmti, JNIEnv *jni, jclass redefined, jobject its_loader, const char *name,
				  jobject domain, jint size, const unsigned char *bytes, jint *new_size,
				  unsigned char **new_bytes)
{
	name = name ?: "[unnamed]";
	// Another agent may hand back a class that already counts.
	if (JNI(IsSameObject, its_loader, loader) || strncmp(name, OWN_PREFIX, strlen(OWN_PREFIX)) == 0 ||
	    memmem(bytes, (size_t)size, COUNTS_CLASS, strlen(COUNTS_CLASS)))
		return;
	if (is_rewriting) {
		if (!is_starting)
			list_uncounted(name, "it was first needed by the rewriter itself");
		return;
	}
	is_rewriting = true;
	jlong site = mute(jni);
	jbyteArray result = site ? call_rewriter(jni, its_loader, name, bytes, size) : NULL;
	if (has_thrown(jni) || !site) {
		list_uncounted(name, "the rewriter ran out of stack or heap; raise -Xss or -Xmx");
	} else if (result && JVMTI(Allocate, JNI(GetArrayLength, result), new_bytes) == JVMTI_ERROR_NONE) {
		*new_size = JNI(GetArrayLength, result);
		JNI(GetByteArrayRegion, result, 0, *new_size, (jbyte *)*new_bytes);
	}
	if (site)
		unmute(jni, site);
	is_rewriting = false;
}

// These three do nothing once an exception is pending, so that a chain of them needs one check.
static jclass find_class(JNIEnv *jni, const char *name)
{
	return JNI(ExceptionCheck) ? NULL : JNI(FindClass, name);
}

// A constructor if `name` is "<init>", and then `object` is the class.
static jobject call(JNIEnv *jni, jobject object, const char *name, const char *descriptor, ...)
{
	if (JNI(ExceptionCheck))
		return NULL;
	bool constructs = *name == '<';
	jmethodID method = JNI(GetMethodID, constructs ? object : JNI(GetObjectClass, object), name, descriptor);
	if (!method)
		return NULL;
	va_list arguments;
	va_start(arguments, descriptor);
	jobject result = constructs ? JNI(NewObjectV, object, method, arguments)
				    : JNI(CallObjectMethodV, object, method, arguments);
	va_end(arguments);
	return JNI(ExceptionCheck) ? NULL : result;
}

static jmethodID find_static(JNIEnv *jni, jclass class, const char *name, const char *descriptor)
{
	return JNI(ExceptionCheck) ? NULL : JNI(GetStaticMethodID, class, name, descriptor);
}

static jclass load_own(JNIEnv *jni, const char *name, const JNINativeMethod *native)
{
	if (JNI(ExceptionCheck))
		return NULL;
	jclass class = call(jni, loader, "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;", JNI(NewStringUTF, name));
	if (class && native)
		JNI(RegisterNatives, class, native, 1);
	return JNI(ExceptionCheck) ? NULL : JNI(NewGlobalRef, class);
}

static bool load_rewriter(JNIEnv *jni)
{
	jstring path = JNI(NewStringUTF, jar_path);
	jobject file = call(jni, find_class(jni, "java/io/File"), "<init>", "(Ljava/lang/String;)V", path);
	jobject url = call(jni, call(jni, file, "toURI", "()Ljava/net/URI;"), "toURL", "()Ljava/net/URL;");
	if (!url)
		return false;
	jobjectArray urls = JNI(NewObjectArray, 1, JNI(GetObjectClass, url), url);
	jobject made = call(jni, find_class(jni, "java/net/URLClassLoader"), "<init>",
			    "([Ljava/net/URL;Ljava/lang/ClassLoader;)V", urls, NULL);
	if (!made)
		return false;
	loader = JNI(NewGlobalRef, made);
	load_own(jni, "taut.Entry", &(JNINativeMethod){ "add", "(I[BII)I", add_entry });
	callback_class = load_own(jni, "taut.Callback", &(JNINativeMethod){ "mute", "()V", mute_for_good });
	rewriter_class = load_own(jni, "taut.Rewriter", NULL);
	rewrite_method = find_static(jni, rewriter_class, "rewrite", "(Ljava/lang/ClassLoader;Ljava/lang/String;[B)[B");
	return rewrite_method;
}

static bool define_counts(JNIEnv *jni)
{
	jbyteArray file =
		JNI(CallStaticObjectMethod, rewriter_class, find_static(jni, rewriter_class, "rehearse", "()[B"));
	jbyte *bytes = JNI(ExceptionCheck) ? NULL : JNI(GetByteArrayElements, file, NULL);
	if (!bytes)
		return false;
	jclass class = JNI(DefineClass, COUNTS_CLASS, NULL, bytes, JNI(GetArrayLength, file));
	JNI(ReleaseByteArrayElements, file, bytes, JNI_ABORT);
	if (!class)
		return false;
	counts_class = JNI(NewGlobalRef, class);
	mute_method = find_static(jni, class, "mute", "()J");
	unmute_method = find_static(jni, class, "unmute", "(J)V");
	return unmute_method;
}

// The arguments are those of a static method of taut.Callback.
static void tell_callback(JNIEnv *jni, const char *name, const char *descriptor, ...)
{
	jmethodID method = *callback_path ? find_static(jni, callback_class, name, descriptor) : NULL;
	va_list arguments;
	va_start(arguments, descriptor);
	if (method)
		JNI(CallStaticVoidMethodV, callback_class, method, arguments);
	va_end(arguments);
	if (has_thrown(jni))
		note("the callback could not be started");
}

static void rewrite_singly(jvmtiEnv *jvmti, const jclass *classes, jint count)
{
	for (jint i = 0; i < count; i++) {
		char *signature = NULL;
		if (JVMTI(RetransformClasses, 1, &classes[i]) == JVMTI_ERROR_NONE ||
		    JVMTI(GetClassSignature, classes[i], &signature, NULL) != JVMTI_ERROR_NONE)
			continue;
		signature[strlen(signature) - 1] = '\0';
		list_uncounted(signature + 1, "the JVM refused to replace it");
		JVMTI(Deallocate, (unsigned char *)signature);
	}
}

// Returns how many had not been seen before. Rewriting them loads more.
static jint rewrite_loaded(jvmtiEnv *jvmti, JNIEnv *jni)
{
	jint count = 0, new_count = 0;
	jclass *classes = NULL;
	if (JNI(PushLocalFrame, LOCAL_REFERENCES) != JNI_OK)
		return 0;
	JVMTI(GetLoadedClasses, &count, &classes);
	JNI(EnsureLocalCapacity, count + LOCAL_REFERENCES);
	for (jint i = 0; i < count; i++) {
		jboolean is_modifiable = false;
		jlong tag = 0;
		jobject its_loader = NULL;
		JVMTI(IsModifiableClass, classes[i], &is_modifiable);
		JVMTI(GetTag, classes[i], &tag);
		JVMTI(SetTag, classes[i], 1);
		JVMTI(GetClassLoader, classes[i], &its_loader);
		if (is_modifiable && !tag && !JNI(IsSameObject, its_loader, loader) &&
		    !JNI(IsSameObject, classes[i], counts_class))
			classes[new_count++] = classes[i];
		JNI(DeleteLocalRef, its_loader);
	}
	if (new_count && JVMTI(RetransformClasses, new_count, classes) != JVMTI_ERROR_NONE)
		rewrite_singly(jvmti, classes, new_count);
	JVMTI(Deallocate, (unsigned char *)classes);
	JNI(PopLocalFrame, NULL);
	return new_count;
}

static void JNICALL on_init(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
	JNI(EnsureLocalCapacity, 2 * LOCAL_REFERENCES);
	jlong site = load_rewriter(jni) && define_counts(jni) ? mute(jni) : 0;
	if (has_thrown(jni) || !site) {
		note("no bytecodes were counted, because the rewriter did not start; it needs ASM (libasm-java) where "
		     "it was when taut was built, and a JVM without a security manager");
		return;
	}
	tell_callback(jni, "prepare", "(Ljava/lang/String;JLjava/nio/ByteBuffer;)V", JNI(NewStringUTF, callback_path),
		      period_ms, JNI(NewDirectByteBuffer, header, TALLY_MAX_BYTES));
	is_starting = true;
	JVMTI(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, NULL);
	while (rewrite_loaded(jvmti, jni))
		;
	is_starting = false;
	JVMTI(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_VM_DEATH, NULL);
	tell_callback(jni, "begin", "()V");
	unmute(jni, site);
}

static void JNICALL on_death(jvmtiEnv *jvmti, JNIEnv *jni)
{
	if (mute(jni))
		tell_callback(jni, "end", "()V");
}

// It never fails, since the JVM would then refuse to run the program. A child that copies its parent's options names
// the agent twice.
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved)
{
	static const jvmtiEventCallbacks callbacks = { .VMInit = on_init,
						       .VMDeath = on_death,
						       .ClassFileLoadHook = on_class_file };
	static char *copy;
	if (copy || !options || !(copy = strdup(options)))
		return JNI_OK;
	char *rest = copy, *folder = strsep(&rest, "\n");
	jar_path = strsep(&rest, "\n");
	const char *limit = strsep(&rest, "\n"), *period = strsep(&rest, "\n");
	callback_path = rest;
	if (!rest || !(header = tally_create(folder, strtoull(limit, NULL, 10))))
		return JNI_OK;
	period_ms = strtol(period, NULL, 10);
	jvmtiEnv *jvmti = NULL;
	jvmtiCapabilities wanted = { .can_retransform_classes = 1, .can_tag_objects = 1 };
	if ((*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_11) != JNI_OK ||
	    JVMTI(AddCapabilities, &wanted) != JVMTI_ERROR_NONE) {
		note("no bytecodes were counted, because this JVM cannot rewrite classes; use OpenJDK 17 or later");
		return JNI_OK;
	}
	JVMTI(SetEventCallbacks, &callbacks, sizeof callbacks);
	JVMTI(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, NULL);
	return JNI_OK;
}
