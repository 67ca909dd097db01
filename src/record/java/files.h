// Files that a JVM has written, and may still be adding to.
#pragma once

#include "base/cursor.h"

// What the file holds now. One that cannot be read is empty.
struct cursor file_map(const char *format, ...) __attribute__((format(printf, 1, 2)));
void file_unmap(struct cursor file);

// A text that ends with a zero byte; empty after an overrun.
const char *cursor_zero_ended(struct cursor *cursor);
