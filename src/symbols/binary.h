// An ELF file: a program, a library or a debug file. Opening one maps it and reads its headers, nothing more, and it
// keeps no descriptor. One thread at a time may use a binary.
#pragma once

#include "base/error.h"
#include "format/records.h"
#include "unwind/unwind.h"

#include <stdbool.h>
#include <stddef.h>

struct binary;

// These fail for anything but a 64-bit little-endian ELF file.
struct error *binary_open(const char *path, struct binary **binary);
// The descriptor stays the caller's. `path` is the file's usual name, near which its debug file is looked for.
struct error *binary_open_descriptor(int descriptor, const char *path, struct binary **binary);
// The image is copied.
struct error *binary_open_memory(const void *image, size_t size_bytes, const char *path, struct binary **binary);
// The kernel's code in this process, which is the same in every 64-bit process. Its path is "[vdso]".
struct error *binary_open_vdso(struct binary **binary);
void binary_close(struct binary *binary); // Accepts NULL.

const char *binary_build_id(const struct binary *binary); // In lower-case hexadecimal; empty if it has none.
// A program that runs without the dynamic loader, so that nothing can be preloaded into it.
bool binary_is_static(const struct binary *binary);
bool binary_is_go(const struct binary *binary);

// Live address less ELF address, from an executable mapping that puts `offset_bytes` of the file at `live_address`.
bool binary_load_bias(const struct binary *binary, uint64_t live_address, uint64_t offset_bytes, uint64_t *bias_bytes);
// Whether a segment covers the address in memory. Zero-filled variables count, though no mapping names their file.
bool binary_contains(const struct binary *binary, uint64_t elf_address);

// Made at the first call; they last as long as the binary. Never NULL.
const struct unwind_tables *binary_unwind_tables(struct binary *binary);

// What the instructions around a sampled address do. It takes well under a microsecond. For a return address less
// one, it is "none".
enum hint binary_hint(const struct binary *binary, uint64_t elf_address);
