// Every annotation, and a counter asked for as Coz's header does. It is built as C and as C++.
#include <dlfcn.h>
#include <stddef.h>
#include <taut.h>

int main(int argc, char **argv)
{
	TAUT_BEGIN("outer");
	TAUT_SPAN_BEGIN("request", 7);
	TAUT_VALUE("depth", argc + 1.5);
	TAUT_SEND(argv);
	TAUT_RECEIVE(argv);
	TAUT_PROGRESS("item");
	TAUT_SPAN_END("request", 7);
	TAUT_END("outer");

	typedef size_t *counter_source(int, const char *);
	counter_source *source = (counter_source *)dlsym(NULL, "_coz_get_counter");
	if (source)
		*source(1, "coz item") += 5;
	return 0;
}
