#include "cli/terminal.h"

#include "base/memory.h"
#include "base/text.h"
#include "cli/progress_line.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
	WIDEST_PARAGRAPH = 100
};

const char *style(FILE *out, enum style wanted)
{
	static const char *const sequences[] = {
		[STYLE_PLAIN] = "\033[0m", [STYLE_BOLD] = "\033[1m",    [STYLE_DIM] = "\033[2m",
		[STYLE_RED] = "\033[31m",  [STYLE_YELLOW] = "\033[33m", [STYLE_GREEN] = "\033[32m",
	};
	const char *no_color = getenv("NO_COLOR");
	return !(no_color && *no_color) && terminal_obeys_sequences(out) ? sequences[wanted] : "";
}

bool terminal_obeys_sequences(FILE *out)
{
	const char *kind = getenv("TERM");
	return isatty(fileno(out)) && !(kind && strcmp(kind, "dumb") == 0);
}

size_t terminal_width(FILE *out)
{
	struct winsize size;
	return ioctl(fileno(out), TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

void terminal_write_wrapped(FILE *out, const char *text, size_t indent)
{
	size_t width = terminal_width(out);
	if (!width || width > WIDEST_PARAGRAPH)
		width = WIDEST_PARAGRAPH;
	char *safe = text_for_terminal(text);
	char *rest = NULL;
	size_t column = indent;
	for (char *word = strtok_r(safe, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
		if (column > indent && column + 1 + text_width(word) > width) {
			fprintf(out, "\n%*s", (int)indent, "");
			column = indent;
		}
		fprintf(out, "%s%s", column > indent ? " " : "", word);
		column += (column > indent) + text_width(word);
	}
	fputc('\n', out);
	free(safe);
}

static void print_line(enum style colour, const char *prefix, char *owned)
{
	char *safe = text_for_terminal(owned);
	progress_line_clear();
	fprintf(stderr, "%s%s%s %s\n", style(stderr, colour), prefix, style(stderr, STYLE_PLAIN), safe);
	free(safe);
	free(owned);
}

void print_error(const struct error *error)
{
	print_line(STYLE_RED, "taut:",
		   error->remedy ? must_format("%s; %s", error->message, error->remedy) : must_strdup(error->message));
}

void print_warning(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	print_line(STYLE_YELLOW, "taut: warning:", must_vformat(format, arguments));
	va_end(arguments);
}

void print_note(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	print_line(STYLE_DIM, "taut:", must_vformat(format, arguments));
	va_end(arguments);
}
