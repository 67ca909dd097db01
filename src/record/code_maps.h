// The /tmp/perf-PID.map files in which Node.js, .NET and Python name the code that they generate. Each line is an
// address and a size in hexadecimal, and a name; where lines overlap, the later one counts.
#pragma once

#include "record/sink.h"
#include "symbols/symbols.h"

#include <stdio.h>

// The process's file, if it has one that it wrote itself; else -1. `path` is as the process would call it.
int code_map_open(int32_t pid, char path[static 32]);

// Whether its code is Python's, whose every function has a frame of two words and no frame pointer.
bool code_map_is_python(int descriptor);

// Writes a symbol for each frame that the file names. It sorts `frames`.
void code_map_name(FILE *file, struct symbols_address *frames, size_t frame_count, struct sink *sink);
