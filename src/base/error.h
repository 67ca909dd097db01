// Errors are values. A function that can fail returns NULL on success, and otherwise an error that the caller passes
// on or destroys. Only the command line prints them, on one line: "taut: MESSAGE; REMEDY".
#pragma once

#include <stdbool.h>

struct error {
	char *message; // The cause, without a capital or a full stop.
	char *remedy;  // What to do about it, or NULL.
	bool is_usage; // The user's words were wrong, not the file or the machine.
};

struct error *error_create(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
void error_destroy(struct error *error);

// The message, followed by ": " and the text for `number`.
struct error *error_from_errno(int number, const char *format, ...)
	__attribute__((format(printf, 2, 3), returns_nonnull));

// These change `error` and return it.
struct error *error_with_remedy(struct error *error, const char *format, ...)
	__attribute__((format(printf, 2, 3), returns_nonnull));
struct error *error_as_usage(struct error *error) __attribute__((returns_nonnull));
