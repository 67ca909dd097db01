// What the library says of itself: return addresses, and the lines of the calls that lead to the first.
#pragma once

struct probe {
	const void *in_hidden, *in_exported, *variable;
	int inner_line, middle_line, hidden_line;
};
