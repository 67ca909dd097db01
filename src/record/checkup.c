#include "record/checkup.h"

#include "base/duration.h"
#include "base/memory.h"
#include "record/machine.h"
#include "record/perf_rings.h"
#include "record/proc.h"
#include "record/recording.h"
#include "record/runtime_feed.h"
#include "record/sampling_costs.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

#define CLOCK_SOURCES "/sys/devices/system/clocksource/clocksource0"
#define WATCH_NS (200 * MILLISECOND_NS)

enum {
	// About 30 ms of samples, in which the recorder must get a core.
	COMFORTABLE_RING_BYTES = 512 << 10
};

// Takes over `finding`.
static void add(struct checkup *checkup, const char *name, enum verdict verdict, char *finding, const char *remedy)
{
	char *wanted = verdict != VERDICT_OK && remedy ? must_strdup(remedy) : NULL;
	vec_push(&checkup->checks, (struct check){ name, verdict, finding, wanted });
}

static void check_rate(struct checkup *checkup)
{
	// The kernel lowers this limit by itself when interrupts are slow.
	int64_t most_hz = proc_number("/proc/sys/kernel/perf_event_max_sample_rate", 0);
	if (most_hz)
		add(checkup, "sample rate",
		    most_hz < 2 * SECOND_NS / RECORDING_DEFAULT_PERIOD_NS ? VERDICT_LIMITED : VERDICT_OK,
		    must_format("the kernel allows %ld samples a second", most_hz),
		    "run `sudo sysctl kernel.perf_event_max_sample_rate=100000`");
}

static void check_perf(struct checkup *checkup)
{
	struct perf_rings rings;
	struct error *refusal =
		perf_rings_init(&rings, (struct perf_request){ RECORDING_DEFAULT_PERIOD_NS,
							       .stack_bytes = RECORDING_DEFAULT_STACK_BYTES });
	checkup->has_perf = !refusal;
	if (refusal) {
		add(checkup, "perf events", VERDICT_MISSING,
		    must_format("%s. Without them there is no --pid, static programs cannot be sampled, and time spent "
				"waiting for a core is only estimated",
				refusal->message),
		    refusal->remedy);
		error_destroy(refusal);
		return;
	}
	size_t ring_bytes = rings.rings.items[0].data_bytes;
	struct record_run costs = { 0 };
	sampling_costs_measure(&rings.attributes, &costs);
	perf_rings_deinit(&rings);
	add(checkup, "perf events", VERDICT_OK,
	    must_format("samples, context switches and --pid work; a sample costs about %s, and each wake-up %s",
			duration_text(costs.sample_cost_ns).text, duration_text(2 * costs.switch_cost_ns).text),
	    NULL);
	add(checkup, "locked memory", ring_bytes < COMFORTABLE_RING_BYTES ? VERDICT_LIMITED : VERDICT_OK,
	    must_format("%zu KB of buffer for each CPU", ring_bytes >> 10),
	    "run `ulimit -l 8192`, or start the container with `--ulimit memlock=-1`");
	check_rate(checkup);
}

static void check_runtime(struct checkup *checkup, const char *path)
{
	if (!path) {
		add(checkup, "runtime", VERDICT_MISSING, must_strdup("libtaut-runtime.so was not found"),
		    "keep lib/taut beside the folder of the taut executable");
		return;
	}
	struct runtime_feed *feed = NULL;
	struct runtime_feed_options options = { path, SAMPLER_TIMER, .period_ns = RECORDING_DEFAULT_PERIOD_NS };
	struct error *error = runtime_feed_create(&options, &feed);
	checkup->has_runtime = !error;
	if (error) {
		add(checkup, "runtime", VERDICT_MISSING, must_strdup(error->message), error->remedy);
		error_destroy(error);
		return;
	}
	runtime_feed_destroy(feed);
	add(checkup, "runtime", VERDICT_OK, must_format("locks, waits and pipes are recorded by %s", path), NULL);

	// The coarse clock moves at the kernel's tick, as timers on CPU time do.
	struct timespec tick;
	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	add(checkup, "timer sampler", VERDICT_OK,
	    must_format("available; the kernel's tick is %s", duration_text(tick.tv_nsec).text), NULL);
}

static void check_clock(struct checkup *checkup)
{
	char *source = proc_read(NULL, CLOCK_SOURCES "/current_clocksource");
	char *others = proc_read(NULL, CLOCK_SOURCES "/available_clocksource");
	if (source && others) {
		source[strcspn(source, "\n")] = '\0';
		bool is_counter = strcmp(source, "tsc") == 0 || strcmp(source, "arch_sys_counter") == 0;
		add(checkup, "clock", is_counter ? VERDICT_OK : VERDICT_LIMITED,
		    must_format("the source is %s, so events are stamped %s", source,
				is_counter ? "by the processor's counter" : "by a slower call"),
		    strstr(others, "tsc ") ? "run `echo tsc | sudo tee " CLOCK_SOURCES "/current_clocksource`" : NULL);
	}
	free(source);
	free(others);
}

static void check_cores(struct checkup *checkup)
{
	struct machine machine;
	machine_init(&machine, 0);
	if (machine.throttling_path)
		add(checkup, "cores", VERDICT_LIMITED,
		    must_format("a quota allows %g of %u CPUs", machine.millicores / 1000.0, machine.cpu_count),
		    "raise it with `docker update --cpus N CONTAINER` or `systemctl set-property UNIT CPUQuota=`");
	else
		add(checkup, "cores", VERDICT_OK, must_format("%u, with no quota", machine.cpu_count), NULL);

	nanosleep(&(struct timespec){ .tv_nsec = WATCH_NS }, NULL);
	struct record_machine totals = machine_measure(&machine, WATCH_NS, 0);
	double taken_cores = (double)(totals.others_ns + totals.stolen_ns) / WATCH_NS;
	add(checkup, "other load", taken_cores > 0.1 * machine.cpu_count ? VERDICT_LIMITED : VERDICT_OK,
	    must_format("other programs and the hypervisor took %.1f cores just now", taken_cores),
	    "record when the machine is idle, or on CPUs that nothing else uses: `taskset -c LIST taut ...`");
	machine_deinit(&machine);
}

void checkup_init(struct checkup *checkup, const char *runtime_path)
{
	*checkup = (struct checkup){ 0 };
	check_perf(checkup);
	check_runtime(checkup, runtime_path);
	check_clock(checkup);
	check_cores(checkup);
	if (runtime_path)
		checkup_add_parts(checkup, runtime_path);
}

void checkup_deinit(struct checkup *checkup)
{
	vec_each(check, &checkup->checks) {
		free(check->finding);
		free(check->remedy);
	}
	vec_deinit(&checkup->checks);
}
