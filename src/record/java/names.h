// The JVM's ways of writing names, turned into plain UTF-8.
#pragma once

// From the modified UTF-8 of JVMTI, in place; returns `name`. A zero character becomes a space.
char *java_name_decode(char *name);
// The same from the \uXXXX of HotSpot's logs.
char *java_name_unescape(char *name);
// From "[[Ljava/lang/String;" to "java.lang.String[][]", for the caller to free.
char *java_type_name(const char *signature);
