// An object's key is in its JVMTI tag. Its identity hash would do, but asking for one changes those that the program
// gets later, and with them the order of its hash tables.
#include "runtime/jvm/sync.h"

#include <stdio.h>
#include <string.h>

enum {
	KIND_BITS = 8, // Of a tag: the kinds as which the object has been named.
	MAX_CALLERS = 12,
};
_Static_assert((int)OBJECT_FUTEX < (int)KIND_BITS, "each kind needs a bit");

static _Atomic uint64_t last_number;
static atomic_flag is_tagging;

// The innermost method outside the JDK or, failing that, outside java.lang and the locks.
static void find_user(JNIEnv *jni, char name[JAVA_NAME_BYTES])
{
	uint64_t sites[MAX_CALLERS];
	*name = '\0';
	for (size_t i = 0, count = stacks_ask(sites, MAX_CALLERS); i < count; i++) {
		jmethodID method = (jmethodID)jvm_site_method(sites[i]);
		jclass class = NULL;
		char *method_name = NULL, class_name[JAVA_NAME_BYTES];
		if (JVMTI(GetMethodDeclaringClass, method, &class) != JVMTI_ERROR_NONE)
			continue;
		methods_class_name(class, class_name);
		JNI(jni, DeleteLocalRef, class);
		bool is_own = strncmp(class_name, "java.", strlen("java.")) != 0 &&
			      strncmp(class_name, "jdk.", strlen("jdk.")) != 0;
		bool is_plumbing =
			strstr(class_name, "java.lang.") || strstr(class_name, ".locks.") || strstr(class_name, "jdk.");
		if ((is_own || (!*name && !is_plumbing)) &&
		    JVMTI(GetMethodName, method, &method_name, NULL, NULL) == JVMTI_ERROR_NONE)
			snprintf(name, JAVA_NAME_BYTES, "%.400s.%.100s", class_name, method_name);
		agent_free(method_name);
		if (is_own)
			return;
	}
}

// Objects with one name are one family. The JDK's classes say too little, so they are told apart by their first user.
static void name_object(JNIEnv *jni, jobject object, uint64_t key, enum object_kind kind)
{
	char class_name[JAVA_NAME_BYTES], user[JAVA_NAME_BYTES] = "", name[2 * JAVA_NAME_BYTES + sizeof ".class"];
	jclass class = JNI(jni, GetObjectClass, object);
	methods_class_name(class, class_name);
	JNI(jni, DeleteLocalRef, class);
	const char *joint = "";
	if (strcmp(class_name, "java.lang.Class") == 0) {
		methods_class_name(object, class_name);
		joint = ".class";
	} else if (strncmp(class_name, "java.", strlen("java.")) == 0 || *class_name == '[') {
		char *inner = strrchr(class_name, '$');
		if (inner && strcmp(inner, "$ConditionObject") == 0)
			strcpy(class_name, "java.util.concurrent.locks.Condition");
		else if (inner && strstr(inner, "Sync") && strstr(class_name, ".concurrent."))
			*inner = '\0';
		find_user(jni, user);
		joint = *user ? "@" : "";
	}
	snprintf(name, sizeof name, "%s%s%s", class_name, joint, user);
	agent_record_text(JVM_OBJECT, kind, key, name);
}

// Two threads may meet a new object at once. No JVMTI monitor is used, since a hook must not wait for a safepoint
// behind a thread that has been suspended; after a while it goes ahead anyway.
static jlong add_to_tag(jobject object, jlong bits)
{
	for (int tries = 0; atomic_flag_test_and_set(&is_tagging) && tries < 1 << 16; tries++)
		continue;
	jlong tag = 0;
	JVMTI(GetTag, object, &tag);
	tag = (tag ?: (jlong)(++last_number << KIND_BITS)) | bits;
	JVMTI(SetTag, object, tag);
	atomic_flag_clear(&is_tagging);
	return tag;
}

static uint64_t key_of(jlong tag)
{
	return JVM_MARK | (uint64_t)tag >> KIND_BITS;
}

uint64_t objects_key(JNIEnv *jni, jobject object, enum object_kind kind)
{
	jlong tag = 0, bit = 1 << kind;
	if (!object || JVMTI(GetTag, object, &tag) != JVMTI_ERROR_NONE)
		return 0;
	if (!(tag & bit)) {
		tag = add_to_tag(object, bit);
		if (kind)
			name_object(jni, object, key_of(tag), kind);
	}
	return key_of(tag);
}

void objects_join(JNIEnv *jni, jobject a, jobject b, jobject owner)
{
	if (!a || !b)
		return;
	jlong tag = add_to_tag(a, 1 << OBJECT_MUTEX);
	JVMTI(SetTag, b, tag);
	name_object(jni, owner, key_of(tag), OBJECT_MUTEX);
}
