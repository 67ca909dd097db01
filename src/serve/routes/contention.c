// The locks that the selection waits for: who waits, who holds, and the queue over time.
#include "analysis/pictures/contention.h"

#include "serve/route.h"
#include "serve/scoping.h"

enum {
	MAX_LOCKS = 12
};

static void init_ledger(void *ledger, struct session *session)
{
	ledger_init(ledger, session->model);
}

static void deinit_ledger(void *ledger)
{
	ledger_deinit(ledger);
}

static struct error *answer(struct request *request)
{
	static const struct keeping keeping = { sizeof(struct ledger), init_ledger, deinit_ledger };
	struct scope scope = request_scope(request);
	struct answer result = { 0 };
	contention_answer(session_keep(request->session, &keeping), &scope,
			  (size_t)request_integer(request, "width", 500, 1, 4000), MAX_LOCKS, &result);
	request_send(request, &result);
	return NULL;
}

const struct route contention_route = { "contention", answer, embed_plainly };
