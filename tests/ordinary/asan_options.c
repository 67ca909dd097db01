/* Linked into a program, gives AddressSanitizer options of the program's own. */
const char *__asan_default_options(void) { return "detect_leaks=0"; }
