// The text, JSON and CSV forms of results. They write to the caller's stream, who checks it for errors afterwards.
// To show a single name safely, see base/text.h.
#pragma once

#include "table/answer.h"

#include <stdio.h>

struct number_text {
	char text[32];
};

// A number as people read it: "4.81 s", "41%", "1,204", "yes". Empty for any other cell. Use as
// number_text(unit, cell).text within one expression.
struct number_text number_text(enum unit unit, struct cell cell);

// All zeros shows everything, plainly.
struct text_layout {
	size_t max_rows;  // Further rows are counted on a last line.
	size_t max_width; // The widest columns of text are shortened, though never to nothing, to fit in this.
	size_t indent;
	bool bold_headings;
};

// Aligned columns under their headings: text to the left, numbers to the right. A column is left out when it has no
// heading, or when none of the rows shown has a value in it.
void table_write_text(FILE *out, const struct table *table, struct text_layout layout);

// RFC 4180 with a row of keys first, LF line ends, and numbers as in JSON. Text is made safe for a terminal, and gets
// an apostrophe in front where a spreadsheet would run it as a formula.
void table_write_csv(FILE *out, const struct table *table);
// The answer's figures as one row.
void answer_write_figures_csv(FILE *out, const struct answer *answer);

// One object: "schema", "warnings", the figures and the tables. A key or table name with dots, such as
// "source.format", nests. A table whose only column has the key "" is an array of bare values.
void answer_write_json(FILE *out, const struct answer *answer);
