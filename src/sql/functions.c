// The functions that taut adds to SQLite's own.
#include "base/duration.h"
#include "base/percentile.h"
#include "model/names.h"
#include "sql/source.h"

// 0 for anything that is not the number of a stack.
static uint32_t stack_of(const struct code *code, sqlite3_value *value)
{
	int64_t number = sqlite3_value_int64(value);
	return number > 0 && (uint64_t)number < code->stacks.count ? (uint32_t)number : 0;
}

static void stack_text(sqlite3_context *context, int count, sqlite3_value **values)
{
	(void)count;
	const struct code *code = sqlite3_user_data(context);
	u32_vec chain = { 0 };
	for (uint32_t stack = stack_of(code, values[0]); stack; stack = stack_caller(code, stack))
		vec_push(&chain, stack);
	sqlite3_str *text = sqlite3_str_new(sqlite3_context_db_handle(context));
	for (size_t i = chain.count; i--;)
		sqlite3_str_appendf(text, "%s%s", stack_function(code, chain.items[i])->name, i ? ";" : "");
	sqlite3_result_text(context, sqlite3_str_finish(text), -1, sqlite3_free);
	vec_deinit(&chain);
}

static void stack_has(sqlite3_context *context, int count, sqlite3_value **values)
{
	(void)count;
	const struct code *code = sqlite3_user_data(context);
	const char *name = (const char *)sqlite3_value_text(values[1]);
	uint32_t stack = name ? stack_of(code, values[0]) : 0;
	while (stack && function_name_fit(stack_function(code, stack)->name, name) == NAME_FITS_NOT)
		stack = stack_caller(code, stack);
	sqlite3_result_int(context, stack != 0);
}

static void duration(sqlite3_context *context, int count, sqlite3_value **values)
{
	(void)count;
	int64_t time_ns = CLAMP(sqlite3_value_int64(values[0]), -MAX_TIME_NS, MAX_TIME_NS);
	if (sqlite3_value_type(values[0]) != SQLITE_NULL)
		sqlite3_result_text(context, duration_text(time_ns).text, -1, SQLITE_TRANSIENT);
}

struct gathered {
	double_vec numbers;
	double share;
	bool has_reals;
};

static void percentile_step(sqlite3_context *context, int count, sqlite3_value **values)
{
	(void)count;
	struct gathered *gathered = sqlite3_aggregate_context(context, sizeof *gathered);
	double percent = sqlite3_value_double(values[1]);
	int type = sqlite3_value_numeric_type(values[0]);
	if (!gathered) {
		sqlite3_result_error_nomem(context);
	} else if (!(percent >= 0 && percent <= 100)) {
		sqlite3_result_error(context, "the second argument of percentile() runs from 0 to 100", -1);
	} else if (type == SQLITE_INTEGER || type == SQLITE_FLOAT) {
		vec_push(&gathered->numbers, sqlite3_value_double(values[0]));
		gathered->share = percent / 100;
		gathered->has_reals |= type == SQLITE_FLOAT;
	}
}

static void percentile_end(sqlite3_context *context)
{
	struct gathered *gathered = sqlite3_aggregate_context(context, 0);
	if (!gathered || !gathered->numbers.count)
		return;
	numbers_sort(&gathered->numbers);
	double result = percentile_of_sorted(&gathered->numbers, gathered->share);
	if (gathered->has_reals || result >= 0x1p63)
		sqlite3_result_double(context, result);
	else
		sqlite3_result_int64(context, (int64_t)result);
	vec_deinit(&gathered->numbers);
}

void functions_register(sqlite3 *database, const struct model *model)
{
	int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
	void *code = (void *)&model->code;
	sqlite3_create_function(database, "stack_text", 1, flags, code, stack_text, NULL, NULL);
	sqlite3_create_function(database, "stack_has", 2, flags, code, stack_has, NULL, NULL);
	sqlite3_create_function(database, "duration", 1, flags, NULL, duration, NULL, NULL);
	sqlite3_create_function(database, "percentile", 2, flags, NULL, NULL, percentile_step, percentile_end);
}
