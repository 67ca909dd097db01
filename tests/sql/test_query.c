#include "sql/query.h"
#include "unit.h"

#include <pthread.h>

#define ENDLESS "with n(i) as (select 1 union all select i + 1 from n) "

static struct error *ask(const char *query, struct query_limits limits, struct answer *answer)
{
	struct model model;
	model_init(&model);
	struct answers *answers = answers_create(&model, NULL);
	struct error *error = query_answer(answers, query, limits, answer);
	answers_destroy(answers);
	model_deinit(&model);
	return error;
}

static void *cancel(void *flag)
{
	atomic_store((atomic_bool *)flag, true);
	return NULL;
}

TEST(another_thread_cancels_an_endless_query)
{
	atomic_bool is_cancelled = false;
	pthread_t canceller;
	assert_int_equal(pthread_create(&canceller, NULL, cancel, &is_cancelled), 0);
	struct answer answer = { 0 };
	struct error *error =
		ask(ENDLESS "select count(*) from n", (struct query_limits){ .is_cancelled = &is_cancelled }, &answer);
	pthread_join(canceller, NULL);
	assert_contains(error ? error->message : NULL, "cancelled");
	error_destroy(error);
	answer_deinit(&answer);
}

TEST(a_result_stops_at_its_limit_of_bytes)
{
	struct answer answer = { 0 };
	assert_null(
		ask(ENDLESS "select printf('%1000d', i) from n", (struct query_limits){ .max_bytes = 5500 }, &answer));
	assert_int_equal(answer_table(&answer, "rows")->row_count, 5);
	assert_true(answer_get(&answer, "is_truncated").integer);
	answer_deinit(&answer);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(another_thread_cancels_an_endless_query),
		cmocka_unit_test(a_result_stops_at_its_limit_of_bytes),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
