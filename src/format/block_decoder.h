// Turns the payload of one block into rows. It checks the block's structure, but not what the values refer to, so
// blocks can be decoded in any order.
#pragma once

#include "format/binary.h"

// All zeros is ready for use, and one can be used for block after block.
struct decoded_block {
	const uint8_t *order; // For each record its kind, which may be unknown, shifted left by one.
	size_t count;
	uint64_t *rows[BLOCK_KINDS]; // For each known kind, rows of ROW_FIELDS words and its fields.

	byte_vec plain; // The rows' text points into this.
	word_vec words;
	struct ZSTD_DCtx_s *zstd;
};

void decoded_block_deinit(struct decoded_block *block);

// False if the payload is malformed. Afterwards every time lies in the header's range, flags and enumerations are in
// range, and no text is NULL.
bool block_decode(struct decoded_block *block, const struct block_header *header, const uint8_t *payload);
