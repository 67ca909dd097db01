// The bytes and the messages that ranks sent each other in the selected time, as two squares of "side" cells a row.
// Row by row they are senders. Where ranks are many, a cell stands for "step" of them each way.
#include "base/memory.h"
#include "serve/route.h"
#include "serve/scoping.h"

enum {
	MAX_SIDE = 64
};

static struct error *answer(struct request *request)
{
	const struct messages *messages = &request->model->messages;
	struct scope scope = request_scope(request);
	size_t size = 0;
	vec_each(rank, &messages->ranks)
		size = MAX(size, MAX(rank->size, rank->label[0] ? rank->number + 1 : 0));
	size_t step = MAX((size + MAX_SIDE - 1) / MAX_SIDE, 1);
	size_t side = (size + step - 1) / step;
	double(*cells)[2] = must_calloc(side * side, sizeof *cells);
	vec_each(message, &messages->sent) {
		const struct message_call *send = &messages->calls.items[message->send];
		if (!send->event || send->from_ns < scope.from_ns || send->from_ns >= scope.to_ns ||
		    message->to_number >= size)
			continue;
		double *cell =
			cells[messages->ranks.items[message->from].number / step * side + message->to_number / step];
		cell[0] += (double)message->bytes;
		cell[1]++;
	}
	json_integer(request->json, "ranks", (int64_t)size);
	json_integer(request->json, "step", (int64_t)step);
	json_integer(request->json, "side", (int64_t)side);
	for (size_t measure = 0; measure < 2; measure++) {
		json_array(request->json, measure ? "messages" : "bytes");
		for (size_t i = 0; i < side * side; i++)
			json_integer(request->json, NULL, (int64_t)MIN(cells[i][measure], 0x1p62));
		json_end_array(request->json);
	}
	free(cells);
	return NULL;
}

const struct route matrix_route = { "matrix", answer, embed_plainly };
