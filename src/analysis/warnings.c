#include "analysis/warnings.h"

#include "analysis/words.h"
#include "base/duration.h"

#include <inttypes.h>
#include <math.h>

// Less than this share of a run is not worth a warning.
#define NOTABLE 0.05

void warn_of_model(struct answer *answer, const struct model *model)
{
	vec_each(warning, &model->warnings)
		answer_warn(answer, "%s", *warning);
	if (model->lost_records)
		answer_warn(answer,
			    "%" PRIu64 " records were lost because the recorder fell behind, so some waits may be "
			    "misread; record on a quieter machine, or with a lower --rate",
			    model->lost_records);
	if (model->unmatched_events)
		answer_warn(answer,
			    "%" PRIu64 " events have no partner, such as an unlock without its lock; they are left out",
			    model->unmatched_events);
}

static void warn_of_hidden_waits(struct answer *answer, const struct replay *replay)
{
	const struct doubts *doubts = &replay->doubts;
	const char *remedy = "ranges are wider, and TAUT_SEND and TAUT_RECEIVE can show the hand-overs";
	if (doubts->unseen > NOTABLE)
		answer_warn(answer,
			    "dependencies may be hidden: %.0f%% of the work ran without taut's runtime, so predictions "
			    "may be wrong",
			    100 * doubts->unseen);
	else if (doubts->unexplained > NOTABLE)
		answer_warn(answer,
			    "dependencies may be hidden: a thread was blocked for %.0f%% of the run outside any call "
			    "that taut sees (page faults, raw system calls, locks inside libc); %s",
			    100 * doubts->unexplained, remedy);
	if (doubts->spinning > NOTABLE / 2)
		answer_warn(answer,
			    "dependencies may be hidden: a thread spins in %s for %.0f%% of the run, which looks like "
			    "work; %s",
			    function_label(&answer->texts, replay->plan.model,
					   stack_owner(&replay->plan.model->code, doubts->spinning_stack)),
			    100 * doubts->spinning, remedy);
	if (doubts->atomic > NOTABLE)
		answer_warn(answer,
			    "dependencies may be hidden: %.0f%% of the samples are on atomic instructions, as in "
			    "lock-free code; %s",
			    100 * doubts->atomic, remedy);
	if (doubts->counted > 2 * NOTABLE)
		answer_warn(answer, "some locks were taken too often to record one by one, and are replayed from their "
				    "counts; ranges are wider");
}

static void warn_of_adapting(struct answer *answer, const struct replay *replay)
{
	if (replay->timed_out > 2 * NOTABLE)
		answer_warn(answer,
			    "%.0f%% of the run is waits for other threads that timed out; predictions keep them and "
			    "what followed, though a faster program may not time out",
			    100 * replay->timed_out);
	const struct thread *stopped = stopped_thread(&replay->plan);
	if (stopped)
		answer_warn(answer,
			    "thread %s ends as soon as it is joined, so it may work until told to stop; predictions "
			    "keep its work as recorded, and do not show that it would get more done",
			    thread_label(replay->plan.model, stopped));
}

static void warn_of_idle_threads(struct answer *answer, const struct replay *replay)
{
	if (replay->doubts.unexplained > NOTABLE)
		answer_warn(answer,
			    "dependencies may be missing from the file: a thread is idle for %.0f%% of the run with "
			    "nothing to say why; that time is kept as it was, and ranges are wider",
			    100 * replay->doubts.unexplained);
}

void warn_of_assumed_cores(struct answer *answer, const struct model *model)
{
	if (!origin_has(&model->origin, CONTENT_CORES))
		answer_warn(answer, "the file does not say when threads were on a core; this takes each to need one "
				    "whenever it is busy, and to have had one");
}

static void warn_of_machine(struct answer *answer, const struct doubts *doubts)
{
	if (doubts->stolen > NOTABLE)
		answer_warn(answer,
			    "the hypervisor took %.0f%% of the cores' time, which is counted as the program's own; "
			    "record again",
			    100 * doubts->stolen);
	if (doubts->throttled > NOTABLE)
		answer_warn(answer, "a CPU quota held the program back; the quota counts as its number of cores, and "
				    "--cores shows it without");
	else if (doubts->stranded > NOTABLE && doubts->crowded > NOTABLE)
		answer_warn(answer,
			    "other programs took %.0f%% of the cores while this one had threads ready to run; "
			    "predictions are for a machine of its own",
			    100 * doubts->crowded);
	else if (doubts->stranded > NOTABLE)
		answer_warn(answer,
			    "threads were left waiting for a core while one was free, which cost %.0f%%; predictions "
			    "assume that any thread can use any core",
			    100 * doubts->stranded);
}

static void warn_of_switching(struct answer *answer, const struct plan *plan)
{
	const struct model *model = plan->model;
	double ran_ns = 1;
	threads_each(thread, model)
		ran_ns += (double)thread->state_ns[STATE_RUNNING];
	if (plan->switching_ns > NOTABLE * fmax(ran_ns, (double)(model->to_ns - model->from_ns)))
		answer_warn(
			answer,
			"threads sleep and wake so often that perf's sampling added about %.0f%% to their CPU time; "
			"--sampler timer costs nothing at a wake-up, and takes fewer samples",
			100 * plan->switching_ns / ran_ns);
}

void warn_of_replay(struct answer *answer, const struct replay *replay)
{
	const struct model *model = replay->plan.model;
	if (fabs(replay->mismatch) > MISMATCH_LIMIT)
		answer_warn(answer,
			    "the unchanged replay takes %s but the recording took %s, so predictions are uncertain and "
			    "their ranges wider",
			    duration_text((int64_t)replay->costly_ns).text,
			    duration_text(model->to_ns - model->from_ns).text);
	warn_of_model(answer, model);
	if (has_counts(&model->counts) && !model->counts.opcodes.count)
		answer_warn(answer, "the program was built with taut cc, so its times include the counting; for "
				    "predictions, record a plain build");
	if (has_deps(&model->deps) || model->sharing.is_traced)
		answer_warn(answer, "the program was built with taut cc --memory, so its times are mostly those of "
				    "tracing; for predictions, record a plain build");
	if (model->origin.format)
		warn_of_idle_threads(answer, replay);
	else
		warn_of_hidden_waits(answer, replay);
	warn_of_adapting(answer, replay);
	warn_of_machine(answer, &replay->doubts);
	warn_of_switching(answer, &replay->plan);
}
