// Gathers records and turns them into the bytes of one block.
#pragma once

#include "format/binary.h"

struct block_encoder;

struct block_encoder *block_encoder_create(void);
void block_encoder_destroy(struct block_encoder *encoder);

// Returns whether the block is now full, and must be finished before the next record.
bool block_encoder_add(struct block_encoder *encoder, const struct record *record);

// Appends the block, header and all, to `out`, unless it has no record, and starts a new one. Returns NULL, or why it
// could not be compressed.
const char *block_encoder_finish(struct block_encoder *encoder, byte_vec *out);
