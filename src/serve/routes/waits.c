// Who waits for whom within the selection, thread by thread or role by role.
#include "analysis/pictures/waits_for.h"
#include "serve/route.h"
#include "serve/scoping.h"

enum {
	MAX_PARTIES = 24
};

static const char *const sizes[] = { [PARTY_THREAD] = "thread", [PARTY_ROLE] = "role", NULL };

static struct error *answer(struct request *request)
{
	struct scope scope = request_scope(request);
	struct answer result = { 0 };
	waits_for_answer(request->model, &scope, (enum party_size)request_choice(request, "parties", sizes),
			 MAX_PARTIES, &result);
	request_send(request, &result);
	return NULL;
}

static void embed_all(struct embedding *embedding, struct session *session)
{
	(void)session;
	for (const char *const *size = sizes; *size; size++)
		embed(embedding, "parties", *size, NULL);
}

const struct route waits_route = { "waits", answer, embed_all };
