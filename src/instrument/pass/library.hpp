// What functions of the C and C++ libraries do to memory. A call to any other that is not instrumented may do anything.
#pragma once

#include "versions.hpp"

// A function's effects are words of three or four characters: a letter, the pointer, and the size.
//
//	r, w	reads, writes
//	R, W	the same of a string, which is no longer than the size
//	a, f	allocates, frees; A allocates a string
//
// A digit is that argument and `=` the result; `*` is what the first argument points to after the call. The size is the
// product of its arguments, or else `-` for none or `p` or `i` for that of a pointer or an int.
// A last word `!` means that it does more than this.
inline const char *library_effects(StringRef name)
{
	static const StringMap<const char *> known = {
		{ "malloc", "a=0" },
		{ "calloc", "a=01" },
		{ "realloc", "f0- a=1 w=1" },
		{ "reallocarray", "f0- a=12 w=12" },
		{ "aligned_alloc", "a=1" },
		{ "memalign", "a=1" },
		{ "valloc", "a=0" },
		{ "posix_memalign", "w0p a*2" },
		{ "mmap", "a=1 !" },
		{ "mmap64", "a=1 !" },
		{ "munmap", "f0- !" },
		{ "free", "f0-" },
		{ "strdup", "R0- A=- W=-" },
		{ "strndup", "R01 A=- W=-" },
		{ "memcpy", "r12 w02" },
		{ "memmove", "r12 w02" },
		{ "mempcpy", "r12 w02" },
		{ "memset", "w02" },
		{ "bzero", "w01" },
		{ "memcmp", "r02 r12" },
		{ "bcmp", "r02 r12" },
		{ "memchr", "r02" },
		{ "memrchr", "r02" },
		{ "strlen", "R0-" },
		{ "strnlen", "R01" },
		{ "strcmp", "R0- R1-" },
		{ "strcasecmp", "R0- R1-" },
		{ "strncmp", "R02 R12" },
		{ "strncasecmp", "R02 R12" },
		{ "strchr", "R0-" },
		{ "strrchr", "R0-" },
		{ "strstr", "R0- R1-" },
		{ "strspn", "R0- R1-" },
		{ "strcspn", "R0- R1-" },
		{ "strpbrk", "R0- R1-" },
		{ "strcpy", "R1- W0-" },
		{ "stpcpy", "R1- W0-" },
		{ "strncpy", "R12 w02" },
		{ "strcat", "R0- R1- W0-" },
		{ "strncat", "R0- R12 W0-" },
		{ "atoi", "R0-" },
		{ "atol", "R0-" },
		{ "atof", "R0-" },
		{ "strtol", "R0- w1p" },
		{ "strtoul", "R0- w1p" },
		{ "strtod", "R0- w1p" },
		{ "sprintf", "R1- W0-" },
		{ "snprintf", "R2- W01" },
		{ "qsort", "r012 w012" },
		{ "bsearch", "" },
		{ "rand_r", "r0i w0i" },
		{ "frexp", "w1i" },
		{ "modf", "w1p" },
		{ "sincos", "w1p w2p" },
		{ "pthread_mutex_lock", "w0i !" },
		{ "pthread_spin_lock", "w0i !" },
		{ "pthread_rwlock_rdlock", "w0i !" },
		{ "pthread_rwlock_wrlock", "w0i !" },
		{ "mtx_lock", "w0i !" },
		{ "printf", "R0- !" },
		{ "fprintf", "R1- !" },
		{ "puts", "R0- !" },
		{ "fputs", "R0- !" },
		{ "fwrite", "r012 !" },
		{ "write", "r12 !" },
		{ "fread", "w01= !" },
		{ "read", "w1= !" },
		{ "fgets", "W=1 !" },
	};
	static const StringSet<> pure = {
		"abs",      "labs",      "llabs",    "acos",      "acosh",   "asin",    "asinh",   "atan",    "atan2",
		"atanh",    "cbrt",      "ceil",     "copysign",  "cos",     "cosh",    "erf",     "erfc",    "exp",
		"exp10",    "exp2",      "expm1",    "fabs",      "fdim",    "floor",   "fma",     "fmax",    "fmin",
		"fmod",     "hypot",     "ldexp",    "llround",   "log",     "log10",   "log1p",   "log2",    "lrint",
		"lround",   "nearbyint", "pow",      "remainder", "rint",    "round",   "scalbn",  "sin",     "sinh",
		"sqrt",     "tan",       "tanh",     "tgamma",    "trunc",   "cabs",    "cexp",    "csqrt",   "tolower",
		"toupper",  "isalnum",   "isalpha",  "isdigit",   "islower", "isprint", "ispunct", "isspace", "isupper",
		"isxdigit", "__muldc3",  "__mulsc3", "__divdc3",  "__divsc3"
	};
	if (name.starts_with("_Znw") || name.starts_with("_Zna"))
		return name.contains("Pv") ? nullptr : "a=0";
	if (name.starts_with("_Zdl") || name.starts_with("_Zda"))
		return "f0-";
	name.consume_back(".inline"); // As Clang names the fortified functions of glibc's headers.
	if (pure.count(name) || ((name.ends_with("f") || name.ends_with("l")) && pure.count(name.drop_back())))
		return "";
	return known.lookup(name);
}

inline Function *callee_of(const CallBase *call)
{
	return dyn_cast<Function>(call->getCalledOperand()->stripPointerCasts());
}

// Null if they are unknown, or the program has its own function of that name.
inline const char *effects_of(const CallBase *call)
{
	Function *callee = callee_of(call);
	if (isa<MemTransferInst>(call))
		return "r12 w02";
	if (isa<MemSetInst>(call))
		return "w02";
	if (auto *assembly = dyn_cast<InlineAsm>(call->getCalledOperand()))
		return assembly->hasSideEffects() || !call->doesNotAccessMemory() ? "!" : "";
	if (!callee || (!callee->isDeclarationForLinker() && !callee->getName().ends_with(".inline")))
		return nullptr;
	if (const char *effects = library_effects(callee->getName()))
		return effects;
	// The processor's own gathers, masked stores and counters have no description.
	if (callee->isIntrinsic())
		return callee->isTargetIntrinsic() && !call->doesNotAccessMemory() ? "!" : "";
	return call->doesNotAccessMemory() && callee->getName().starts_with("__") ? "" : nullptr;
}

inline bool is_pure(const CallBase *call)
{
	const char *effects = effects_of(call);
	return effects && !*effects;
}

// Whether a call like printf has a constant format, in which the conversion of that index is a plain %s.
inline bool prints_string(const CallBase *call, unsigned format_index, unsigned index)
{
	StringRef format;
	if (format_index >= call->arg_size() || !getConstantStringInfo(call->getArgOperand(format_index), format) ||
	    format.contains('$'))
		return false;
	while ((format = format.substr(format.find('%'))).consume_front("%")) {
		StringRef options =
			format.take_while([](char c) { return StringRef("0123456789.*-+ #'hlLqjzt").contains(c); });
		format = format.drop_front(options.size());
		if (format.consume_front("%") || format.starts_with("m"))
			continue;
		if (index <= options.count('*'))
			return index == options.count('*') && format.starts_with("s") &&
			       options.find_first_of(".l") == options.npos;
		index -= options.count('*') + 1;
	}
	return false;
}
