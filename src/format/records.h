// The records of a trace, defined once. The binary form, the text form and `struct record` all come from these lists.
//
// Numbers on disk (kinds, the values of each enumeration, the order of fields) are never reused; new ones go at the
// end. Threads, objects, modules, frames and stacks are numbered from 1 by whoever writes the trace, and 0 means none.
// A definition comes before its first use. Records need not be in time order: a reader sorts each thread's, and keeps
// those of equal time in the order of the file.
#pragma once

#include <stdint.h>

// clang-format off

// Constant and name in the text form, in the order of their numbers.
#define TAUT_SAMPLERS(X) X(SAMPLER_NONE, "none") X(SAMPLER_PERF, "perf") X(SAMPLER_TIMER, "timer")

#define TAUT_OBJECT_KINDS(X)                                                                                   \
	X(OBJECT_UNKNOWN,   "unknown")                                                                         \
	X(OBJECT_MUTEX,     "mutex")                                                                           \
	X(OBJECT_RWLOCK,    "rwlock")                                                                          \
	X(OBJECT_SPINLOCK,  "spinlock")                                                                        \
	X(OBJECT_CONDITION, "condition")                                                                       \
	X(OBJECT_SEMAPHORE, "semaphore")                                                                       \
	X(OBJECT_BARRIER,   "barrier")                                                                         \
	X(OBJECT_FUTEX,     "futex")                                                                           \
	X(OBJECT_PIPE,      "pipe")      /* Or a FIFO. Both ends are one object, in every process. */          \
	X(OBJECT_SOCKET,    "socket")    /* One end of a connection (see `peer`), or a listener. */            \
	X(OBJECT_EVENTFD,   "eventfd")   /* Its "bytes" are the numbers written and read. */                   \
	X(OBJECT_TIMER,     "timer")     /* A timerfd. */                                                      \
	X(OBJECT_POLLER,    "poller")    /* An epoll descriptor. */                                            \
	X(OBJECT_FILE,      "file")      /* Also any other descriptor. */                                      \
	X(OBJECT_TERMINAL,  "terminal")                                                                        \
	X(OBJECT_LABEL,     "label")     /* The name of a region, span, progress point or value. */            \
	X(OBJECT_ROUTINE,   "routine")   /* The name of an MPI function. */

// What a `wait` is for, and what its fields and those of its `resume` then hold.
#define TAUT_CALLS(X)                                                                                          \
	X(CALL_UNKNOWN,   "unknown")                                                                           \
	X(CALL_LOCK,      "lock")      /* A lock that was not free. Resuming "ok" acquires it. */              \
	X(CALL_READ_LOCK, "read_lock") /* The same, shared. */                                                 \
	X(CALL_CONDITION, "condition") /* Releases `mutex`; any resume acquires it again. */                   \
	X(CALL_SEMAPHORE, "semaphore") /* One that had no token. Resuming "ok" takes one. */                   \
	X(CALL_BARRIER,   "barrier")   /* Every arrival. */                                                    \
	X(CALL_FUTEX,     "futex")     /* Or, on a file, a wait for its lock. */                               \
	X(CALL_JOIN,      "join")      /* `peer` is the thread, in the wait if known and in the resume. */     \
	X(CALL_CHILD,     "child")     /* The resume's `peer` is the first thread of the reaped process. */    \
	X(CALL_VFORK,     "vfork")     /* Until `peer` calls exec or ends; posix_spawn too. */                 \
	X(CALL_SIGNAL,    "signal")    /* The resume's `value` is the signal, if known. */                     \
	X(CALL_SLEEP,     "sleep")                                                                             \
	X(CALL_YIELD,     "yield")     /* One sched_yield, or `value` of them in a row. */                     \
	X(CALL_READ,      "read")      /* The resume's `value` is the bytes consumed; "ok" with 0: the end. */ \
	X(CALL_WRITE,     "write")     /* The resume's `value` is the bytes written. */                        \
	X(CALL_POLL,      "poll")      /* `object` is the poller or the first descriptor; `value`: ready. */   \
	X(CALL_ACCEPT,    "accept")    /* On the listener; the resume's `object` is the new socket. */         \
	X(CALL_CONNECT,   "connect")                                                                           \
	X(CALL_IO,        "io")        /* Any other call that may wait for a file: open, fsync, msync. */     \
	X(CALL_MESSAGE,   "message")   /* Any MPI call, which `object` names. "again": tests that failed. */ \
	X(CALL_FLOW,      "flow")      /* In another tool's file: until the `receive` that follows. */         \
	X(CALL_DELAY,     "delay")     /* There too: from a flow's sending to its arrival. */                  \
	X(CALL_IDLE,      "idle")      /* There too: between slices, for no known reason. */ \
	X(CALL_TASKS,     "tasks")     /* These three are not recorded, but follow from the records of tasks. */ \
	X(CALL_TEAM,      "team")      /* At a barrier of a parallel region, or at its end. */                 \
	X(CALL_NO_TASK,   "no_task")   /* A worker without a task. */                                         \
	X(CALL_JVM,       "jvm")       /* Inside a JVM: for a `wake` of `object`, or for its own threads. */

#define TAUT_STATUSES(X)                                                                                       \
	X(STATUS_OK,          "ok")                                                                            \
	X(STATUS_TIMEOUT,     "timeout")     /* Not for a sleep, which ends "ok". */                           \
	X(STATUS_INTERRUPTED, "interrupted") /* By a signal or by cancellation. */                             \
	X(STATUS_AGAIN,       "again")       /* It would have blocked, or a futex's word had changed. */       \
	X(STATUS_FAILED,      "failed")

// What the instructions at a sampled address do.
#define TAUT_HINTS(X) X(HINT_NONE, "none") X(HINT_SPIN, "spin") X(HINT_ATOMIC, "atomic")

// Where a module's names came from.
#define TAUT_NAMINGS(X)                                                                                        \
	X(NAMING_MISSING, "missing") X(NAMING_EXPORTS, "exports") X(NAMING_SYMBOLS, "symbols") X(NAMING_LINES, "lines")

// Who needs whom in a collective operation.
#define TAUT_PATTERNS(X)                                                                                       \
	X(PATTERN_ALL,       "all")       /* Nobody leaves before all have come: barrier, allreduce. */        \
	X(PATTERN_FROM_ROOT, "from_root") /* Broadcast, scatter. */                                            \
	X(PATTERN_TO_ROOT,   "to_root")   /* Reduce, gather. */                                                \
	X(PATTERN_PREFIX,    "prefix")    /* Scan. */                                                          \
	X(PATTERN_LOOSE,     "loose")     /* Some may leave early: alltoallv, making a communicator. */

// What an MPI call did, in one word. The last five are collectives, in the order of their patterns.
#define TAUT_ACTS(X)                                                                                           \
	X(ACT_DONE, "done") X(ACT_POST, "post")                                                                \
	X(ACT_SEND, "send") X(ACT_SYNCHRONOUS_SEND, "synchronous_send") X(ACT_BUFFERED_SEND, "buffered_send")  \
	X(ACT_RECEIVE, "receive") X(ACT_ANY_RECEIVE, "any_receive")                                            \
	X(ACT_PROBE, "probe") X(ACT_ANY_PROBE, "any_probe")                                                    \
	X(ACT_ALL, "all") X(ACT_FROM_ROOT, "from_root") X(ACT_TO_ROOT, "to_root") X(ACT_PREFIX, "prefix")      \
	X(ACT_LOOSE, "loose")

// What a variable is to its function, and how its numbers are meant. A pointer is 0 or, unless it is null, 1.
#define TAUT_ROLES(X) \
	X(VARIABLE_LOCAL, "local") X(VARIABLE_ARGUMENT, "argument") X(VARIABLE_GLOBAL, "global") \
	X(VARIABLE_ANNOTATION, "annotation")
#define TAUT_SORTS(X) X(SORT_INTEGER, "integer") X(SORT_REAL, "real") X(SORT_POINTER, "pointer")

#define TAUT_PRESENCES(X)                                                                                      \
	X(PRESENCE_KNOWN,          "known")                                                                    \
	X(PRESENCE_OPTIMISED_AWAY, "optimised_away") /* The compiler kept it nowhere at this point. */         \
	X(PRESENCE_OUT_OF_REACH,   "out_of_reach")   /* In a register or in memory that was not sampled. */

// What a `fork` makes, or a `task` begins.
#define TAUT_TASK_KINDS(X)                                                                                     \
	X(TASK_PLAIN,    "task")                                                                               \
	X(TASK_REGION,   "region")   /* Begun once by each member of its team. */                              \
	X(TASK_TASKLOOP, "taskloop") /* Begun any number of times, each a task of its own. */                  \
	X(TASK_RANGE,    "range")    /* The first task of a loop that splits itself. */                        \
	X(TASK_SPLIT,    "split")    /* A part that such a task gives away. */                                 \
	X(TASK_GROUP,    "group")    /* No task: those that follow, and theirs, belong together. */            \
	X(TASK_COUNTED,  "counted")  /* Tasks too many to record singly. */                                    \
	X(TASK_CHUNK,    "chunk")    /* These three are not forked. Iterations that were handed out. */        \
	X(TASK_SHARE,    "share")    /* A member's part of a static loop. */                                   \
	X(TASK_SINGLE,   "single")   /* Code that one member runs. */

// What a `sync` waits for.
#define TAUT_SYNCS(X)                                                                                          \
	X(SYNC_CHILDREN,    "children")                                                                        \
	X(SYNC_GROUP,       "group")       /* The tasks forked into `group`, or since the last fork of one. */ \
	X(SYNC_BARRIER,     "barrier")     /* The members of the region `group`, and all their tasks. */       \
	X(SYNC_REGION,      "region")      /* The end of the region that was just forked. */                   \
	X(SYNC_DEPENDENCES, "dependences") /* The task that was just forked, if it is `bound`. */

// What ties a loop's iterations together. The first five need only a clause; the rest keep it serial.
#define TAUT_TIES(X)                                                                                           \
	X(TIE_INDUCTION, "induction") /* A further counter; `detail` is its step. */                           \
	X(TIE_COUNTER,   "counter")   /* That of a loop inside; or its own, if `detail` is "last". */          \
	X(TIE_PRIVATE,   "private")   /* `detail` is "first" if it also holds something from before. */        \
	X(TIE_LAST,      "last")      /* The same, and what the last iteration wrote is read afterwards. */    \
	X(TIE_REDUCTION, "reduction") /* `detail` is the operator. */                                          \
	X(TIE_FLOW,      "flow")      /* Written, then read by a later iteration. */                           \
	X(TIE_ANTI,      "anti")      /* Read, then overwritten by a later one. */                             \
	X(TIE_OUTPUT,    "output")    /* Written by several, and it matters which came last. */                \
	X(TIE_CALL,      "call")      /* To code that is not instrumented. */                                  \
	X(TIE_EXIT,      "exit")      /* It was left early; or with a `detail`, it could be. */                \
	X(TIE_CONDITION, "condition") /* Its end cannot be known at its start. */                              \
	X(TIE_UNKNOWN,   "unknown")   /* Not everything was traced; `detail` says why. */

// How a clause on the loop could name the data.
#define TAUT_REACHES(X)                                                                                        \
	X(DATA_VARIABLE,  "variable")                                                                         \
	X(DATA_POINTER,   "pointer")   /* As a section of `elements`, if those are known. */                  \
	X(DATA_ELSEWHERE, "elsewhere") /* Not at all: a field, or a name that only a callee uses. */          \
	X(DATA_ATOMIC,    "atomic")    /* It need not: the accesses are atomic. */

// The fields of each kind: F(type, name). A field that is left out is zero, or the empty text.

// Once, first. `millicores` is the affinity mask or, if less, the CPU quota; `cpus` is the mask alone. The costs are
// what taut adds to the program for each event without a stack, each `wait` with its `resume`, and each sample;
// and, outside the time on a core, whenever a thread takes an idle core or leaves one idle.
#define FIELDS_run(F) F(NUMBER, millicores) F(NUMBER, cpus) F(SAMPLER, sampler) F(DURATION, period) \
	F(DURATION, event_cost) F(DURATION, wait_cost) F(DURATION, sample_cost) F(NUMBER, unix_time) F(TEXT, command) \
	F(DURATION, switch_cost)
// Something that every report on this trace must say.
#define FIELDS_note(F) F(TEXT, text)
#define FIELDS_module(F) F(MODULE, id) F(TEXT, path) F(TEXT, build_id) F(FLAG, is_program)
#define FIELDS_naming(F) F(MODULE, module) F(NAMING, source) F(TEXT, advice)
// An address as the ELF file states it; for a caller, the return address less one.
#define FIELDS_frame(F) F(FRAME, id) F(MODULE, module) F(ADDRESS, address) F(HINT, hint)
// A frame's names, anywhere after it: one record for each inlined function, innermost first, and then one for the
// real function. Without a name, `start` is where that function begins. At a return address, `calls` is the function
// of the same module that was called there; it is missing from the stack if it ended by jumping to another.
#define FIELDS_symbol(F) F(FRAME, frame) F(TEXT, function) F(TEXT, file) F(NUMBER, line) F(ADDRESS, start) \
	F(FLAG, inlined) F(TEXT, calls)
// `frame` called from `caller`. An outermost entry is `cut` when the unwinding stopped before the thread's first frame.
// `step` is how many bytes its frame lies below its caller's, if that is known.
#define FIELDS_stack(F) F(STACK, id) F(STACK, caller) F(FRAME, frame) F(FLAG, cut) F(NUMBER, step)
// `name` is a variable ("cache+0x40"), a path, an address pair or a label. `capacity` is a stream's, in bytes.
// A second record for one id replaces the name and the capacity, where it gives them.
#define FIELDS_object(F) F(OBJECT, id) F(OBJECT_KIND, kind) F(TEXT, name) F(NUMBER, capacity) F(MODULE, module) \
	F(ADDRESS, address)
// What is written to either socket is read from the other.
#define FIELDS_peer(F) F(OBJECT, a) F(OBJECT, b)

// Records with a time but no thread.
#define FIELDS_lost(F) F(NUMBER, count)
// Totals since the start, on the run's CPUs: taken by the hypervisor, used by other programs, withheld by a quota,
// and used by the recorder.
#define FIELDS_machine(F) F(DURATION, stolen) F(DURATION, others) F(DURATION, throttled) F(DURATION, recorder)
// Records before this time were dropped on purpose, or never taken.
#define FIELDS_window(F)
// The last record of a whole trace. `detached`: the program was still running.
#define FIELDS_end(F) F(NUMBER, status) F(NUMBER, signal) F(FLAG, detached)

// A thread's life. `parent` made it, at this time; it starts a new process when `pid` equals `tid`.
#define FIELDS_start(F) F(NUMBER, pid) F(NUMBER, tid) F(THREAD, parent)
#define FIELDS_exit(F)
#define FIELDS_name(F) F(TEXT, text)
// The thread's process runs a new program. The arguments are quoted as for a shell.
#define FIELDS_exec(F) F(TEXT, command)
// The runtime is at work in this thread. `function` is its start routine, unless it is the first in its program.
#define FIELDS_entry(F) F(FRAME, function)

// Its time on a core: exactly from `on` and `off`, or else from readings of its CPU clock and of the number of times
// that it has blocked. A sample stands for the run's period unless it has a `weight`. Here, in an `anchor` and in
// a `wait`, `base` is the address of the stack's outermost frame, if that is known.
#define FIELDS_on(F) F(NUMBER, cpu)
#define FIELDS_off(F) F(FLAG, preempted)
#define FIELDS_clock(F) F(DURATION, cpu) F(NUMBER, blocks)
#define FIELDS_sample(F) F(STACK, stack) F(DURATION, weight) F(ADDRESS, base)

// Its dealings with others. What gives (release, wake, close, kill, wait) is stamped before the real call, and what
// takes (acquire, resume) after it. `site` is the call's return address. Waits do not nest.
// `init` begins a new life of the object; `count` is a barrier's parties or a semaphore's tokens.
#define FIELDS_init(F) F(OBJECT, object) F(FRAME, site) F(NUMBER, count)
#define FIELDS_destroy(F) F(OBJECT, object)
// A lock, or a semaphore's token, taken without waiting.
#define FIELDS_acquire(F) F(OBJECT, object) F(FRAME, site) F(FLAG, shared)
#define FIELDS_release(F) F(OBJECT, object) F(FRAME, site)
// Stands for `count` uncontended acquisitions, held for `held` in all, spread over the `length` before this record.
#define FIELDS_batch(F) F(OBJECT, object) F(FRAME, site) F(NUMBER, count) F(DURATION, held) F(DURATION, length)
// `count` tries in a row at a lock or a semaphore that failed.
#define FIELDS_busy(F) F(OBJECT, object) F(FRAME, site) F(NUMBER, count)
// A condition's signal or broadcast, a semaphore's post, or a futex wake.
#define FIELDS_wake(F) F(OBJECT, object) F(FRAME, site) F(FLAG, all)
// A call that may block; the innermost frame of `stack` is its site. `deadline` is set when the call named a point in
// time, and `timeout` when a sleep or a poll named a length.
#define FIELDS_wait(F) F(CALL, call) F(OBJECT, object) F(STACK, stack) F(OBJECT, mutex) F(THREAD, peer) \
	F(DURATION, deadline) F(DURATION, timeout) F(ADDRESS, base)
#define FIELDS_resume(F) F(STATUS, status) F(NUMBER, value) F(THREAD, peer) F(OBJECT, object)
// A descriptor through which the pipe or socket could be written is closed or shut down.
#define FIELDS_close(F) F(OBJECT, object) F(FRAME, site)
// A signal sent to `peer`, or to its process.
#define FIELDS_kill(F) F(THREAD, peer) F(NUMBER, signal) F(FRAME, site)

// Annotations. An `id` tells apart the spans of one label, or the hand-overs.
#define FIELDS_enter(F) F(OBJECT, label) F(FRAME, site)
#define FIELDS_leave(F) F(OBJECT, label) F(FRAME, site)
#define FIELDS_span_begin(F) F(OBJECT, label) F(NUMBER, id) F(FRAME, site)
#define FIELDS_span_end(F) F(OBJECT, label) F(NUMBER, id) F(FRAME, site)
// It stands for 1 + `more` units, all done since the one before.
#define FIELDS_progress(F) F(OBJECT, label) F(FRAME, site) F(NUMBER, more)
#define FIELDS_value(F) F(OBJECT, label) F(REAL, number) F(FRAME, site)
#define FIELDS_send(F) F(NUMBER, id) F(FRAME, site)
#define FIELDS_receive(F) F(NUMBER, id) F(FRAME, site)

// Messages. The process of `thread` is rank `number` of `size`, in the run of a launcher that `job` tells from others.
// `cpus` lists those of its `host` that it may use, as in "0-3,8". `unix_ns` is the wall clock at the trace's time 0.
#define FIELDS_rank(F) F(THREAD, thread) F(NUMBER, number) F(NUMBER, size) F(NUMBER, job) F(TEXT, host) F(TEXT, cpus) \
	F(NUMBER, unix_ns)
// And it is `number` of `size` in a communicator, which has one id in all its members; that of all ranks is 0.
#define FIELDS_member(F) F(THREAD, thread) F(NUMBER, communicator) F(NUMBER, number) F(NUMBER, size) F(TEXT, name)
// The rest stand between the `wait` and the `resume` of a message call. `peer` and `root` are ranks among all ranks.
// An operation with a `request` ends in a later call of the process; one without ends in this.
#define FIELDS_message_send(F) F(NUMBER, peer) F(NUMBER, tag) F(NUMBER, communicator) F(NUMBER, bytes) \
	F(NUMBER, request) F(FLAG, synchronous) F(FLAG, buffered)
// A receive begins, and ends with the true peer and tag. A `probe` leaves the message for a later receive.
#define FIELDS_message_post(F) F(NUMBER, request)
#define FIELDS_message_receive(F) F(NUMBER, peer) F(NUMBER, tag) F(NUMBER, communicator) F(NUMBER, bytes) \
	F(NUMBER, request) F(FLAG, any_source) F(FLAG, probe)
// `bytes` is this rank's own part. `index` counts the communicator's collectives from 1; without it their order does.
#define FIELDS_collective(F) F(PATTERN, pattern) F(NUMBER, communicator) F(NUMBER, root) F(NUMBER, bytes) \
	F(NUMBER, request) F(NUMBER, index)
// A send or a collective ends.
#define FIELDS_message_done(F) F(NUMBER, request)
// Short for one of those five; a collective's root is `peer`, and its index `tag`. With a `routine` it also stands for
// the call's `wait` before it, and with a `length` for the `resume` that much later.
#define FIELDS_message_act(F) F(ACT, act) F(NUMBER, peer) F(NUMBER, tag) F(NUMBER, communicator) F(NUMBER, bytes) \
	F(NUMBER, request) F(OBJECT, routine) F(STACK, stack) F(DURATION, length)

// A variable whose values were asked for; `key` is any number but 0. A global belongs to each chosen function of its
// file, and has a record with the same key for each.
#define FIELDS_variable(F) F(NUMBER, key) F(TEXT, function) F(TEXT, name) F(ROLE, role) F(SORT, sort) F(TEXT, file)
// Its value at a sample or, if `waiting`, at a call that may block. A global's is read from outside, now and then.
#define FIELDS_reading(F) F(NUMBER, key) F(REAL, number) F(PRESENCE, presence) F(FLAG, waiting)
// A perf counter, and a sample on it: the thread has seen `period` more of its events.
#define FIELDS_counter(F) F(NUMBER, key) F(TEXT, name) F(NUMBER, period)
#define FIELDS_overflow(F) F(NUMBER, key) F(STACK, stack) F(ADDRESS, base)
// A deep stack among samples that keep only their innermost frames. It stands for no time.
#define FIELDS_anchor(F) F(STACK, stack) F(ADDRESS, base)

// Tasks. The thread's current task forks the task `id`, whose code starts at `function` if that is known. A loop has
// `size` iterations, which can be shared out `grain` at a time; without a grain, how finely is unknown. A `bound`
// region must have the number of threads that it had, and a `bound` task must end before its parent goes on.
#define FIELDS_fork(F) F(TASK_KIND, kind) F(NUMBER, id) F(STACK, stack) F(FRAME, function) F(NUMBER, group) \
	F(NUMBER, size) F(NUMBER, grain) F(FLAG, bound)
// The task just forked reads or `writes` this, after its earlier siblings.
#define FIELDS_depend(F) F(ADDRESS, address) F(FLAG, writes)
// The thread sets its current task aside until the next `done`. It is member `index` of a region of `size`; a share's
// loop, or a task of a taskloop, has `size` iterations. Of counted tasks, `size` ran inside others.
#define FIELDS_task(F) F(TASK_KIND, kind) F(NUMBER, id) F(FRAME, site) F(NUMBER, index) F(NUMBER, size)
// It stood for 1 + `more` tasks or chunks, and could have been cut in `pieces`. A `suspended` task is begun again.
#define FIELDS_done(F) F(NUMBER, more) F(NUMBER, pieces) F(FLAG, suspended)
// Between these two the current task waits, and the thread is idle unless it begins another.
#define FIELDS_sync(F) F(SYNC, what) F(NUMBER, group) F(STACK, stack)
#define FIELDS_synced(F)

// Sharing, in a program built with `taut cc --memory`. `tracing` comes once. With a `budget`, only `share` of the time
// lay in bursts, and tracing took `cost` of the program's time. `is_partial`: some accesses are missing by mishap.
#define FIELDS_tracing(F) F(REAL, budget) F(REAL, share) F(REAL, cost) F(FLAG, is_partial)
// A variable, or all that one place allocates; `bytes` is the largest. `storage` is "global", "heap" or "stack", if known.
// Here and in `access`, a `key` is any number but 0.
#define FIELDS_datum(F) F(NUMBER, key) F(TEXT, name) F(TEXT, storage) F(TEXT, function) F(TEXT, file) F(NUMBER, line) \
	F(NUMBER, bytes)
// A place that reads or writes a datum. `field` is as in "node.next".
#define FIELDS_access(F) F(NUMBER, key) F(NUMBER, datum) F(TEXT, field) F(TEXT, function) F(TEXT, file) F(NUMBER, line)
// In the `length` from `at` on, the access `taker` in `to` needed `count` cache lines that `giver` in `from` had written
// last. If that `is_false`, it used none of the new bytes. `in_step` more would have passed had both run all the time.
#define FIELDS_transfers(F) F(DURATION, at) F(DURATION, length) F(THREAD, from) F(THREAD, to) F(NUMBER, giver) \
	F(NUMBER, taker) F(NUMBER, count) F(NUMBER, in_step) F(FLAG, is_false)
// So many `bytes` of the datum, in whole cache lines, stayed with `thread`. Without one, several used them, and either
// passed them around or left them `unchanged`.
#define FIELDS_home(F) F(NUMBER, datum) F(THREAD, thread) F(NUMBER, bytes) F(FLAG, unchanged)
// A CPU that the run could use. Two have a core, a cache of the second or last level, or a node in common if they agree
// in that number and in those after it.
#define FIELDS_cpu(F) F(NUMBER, number) F(NUMBER, core) F(NUMBER, cluster) F(NUMBER, cache) F(NUMBER, node)

// Live experiments. A `series` is one use of `taut causal`, named by the Unix time of its start in microseconds.
#define FIELDS_question(F) F(TEXT, target) F(REAL, by)
// A stretch that began `at` this long into its series, in which the target was made faster by `by` at the price of
// `delay`. Without a target it is a baseline. `stolen` is what the hypervisor took from the run's CPUs meanwhile,
// and `preempted` how long the program's threads were kept from their cores, in all.
#define FIELDS_experiment(F) F(NUMBER, series) F(DURATION, at) F(TEXT, target) F(REAL, by) F(DURATION, length) \
	F(DURATION, delay) F(DURATION, stolen) F(SAMPLER, sampler) F(DURATION, preempted)
// Of the last experiment: `count` units of progress or, for a `latency`, requests that ended. Then `arrivals` began,
// and `in_flight` sums the virtual time for which each request was open.
#define FIELDS_visits(F) F(TEXT, point) F(NUMBER, count) F(FLAG, latency) F(NUMBER, arrivals) F(DURATION, in_flight)

// Another tool's file, as records. `source` comes before every record with a time, and counts what the file itself has.
// `weight` is that of all samples, in `unit` or else in nanoseconds. If it is `untimed`, there are only weights: each is
// a slice of one thread, `scale` nanoseconds long for each unit. With `switches`, `on` and `off` are the kernel's.
#define FIELDS_source(F) F(TEXT, format) F(NUMBER, threads) F(NUMBER, slices) F(NUMBER, flows) F(REAL, weight) \
	F(TEXT, unit) F(NUMBER, scale) F(FLAG, untimed) F(FLAG, switches)
// The thread is in `stack` from now on, except while it is in a slice that begins later. A trace has slices or samples.
#define FIELDS_slice(F) F(STACK, stack) F(DURATION, length)

// Exact counts, as totals of the whole run. A context is `function` as called at `site` in the context `parent`, or as
// one of the first functions of `thread`. An `id` is any number but 0. Its `calls` ran `blocks` basic blocks of their
// own, and at most `deepest` calls were open with one of them. Recursion may be left folded: a context whose function
// is already on its path then has only calls, and what those did counts for the earlier one. `entry` is the place
// where the function announced itself, which tells the site if it was inlined. Records that repeat an id add up.
#define FIELDS_context(F) F(NUMBER, id) F(NUMBER, parent) F(THREAD, thread) F(FRAME, function) F(FRAME, site) \
	F(FRAME, entry) F(NUMBER, calls) F(NUMBER, blocks) F(NUMBER, deepest)
// The context's own code made `count` objects of `type`, which may be unknown, and of `bytes` in all. Those that were
// `freed` had lived for `lifetime` in all: the bytes that their thread allocated meanwhile.
#define FIELDS_allocated(F) F(NUMBER, context) F(FRAME, site) F(TEXT, type) F(NUMBER, count) F(NUMBER, bytes) \
	F(NUMBER, freed) F(NUMBER, lifetime)
// And it ran `count` instructions of a virtual machine with this name.
#define FIELDS_executed(F) F(NUMBER, context) F(TEXT, opcode) F(NUMBER, count)
// The thread ran the basic block at `frame` so often; and a module has so many that are counted.
#define FIELDS_block(F) F(FRAME, frame) F(THREAD, thread) F(NUMBER, count)
#define FIELDS_loaded(F) F(MODULE, module) F(NUMBER, blocks)
// The call here takes its target from a pointer, or from the class of an object.
#define FIELDS_indirect(F) F(FRAME, site)
// One call of the context. Of its `length`, `cost` is that of measuring it. It is `unfinished` if it never returned.
#define FIELDS_call(F) F(NUMBER, context) F(DURATION, length) F(DURATION, cost) F(FLAG, unfinished)

// Java. The thread runs the program's Java code from now on, and is sampled by a timer; a later record may rename it.
#define FIELDS_java_thread(F) F(TEXT, name) F(FLAG, ends_jvm)
// The garbage collector stops the Java threads of this thread's process, from now on.
#define FIELDS_collection(F) F(DURATION, length)
// The paths of the modules that hold Java's frames: those of the boot loader's classes, and all others.
#define JDK_MODULE "[JDK]"
#define JAVA_MODULE "[Java]"

// Dependences, as totals of the whole run. A `key` is any number but 0, and is defined before it is used.
#define FIELDS_spot(F) F(NUMBER, key) F(TEXT, function) F(TEXT, file) F(NUMBER, line)
// The loop at a spot, which is its own. `work` is in operations, with its callees'. `longest` sums that of the longest
// iteration of each entry. Both count, as `outer_entries` does, only entries from outside the loop itself.
#define FIELDS_loop(F) F(NUMBER, spot) F(NUMBER, entries) F(NUMBER, iterations) F(NUMBER, most_iterations) \
	F(NUMBER, work) F(NUMBER, longest) F(NUMBER, outer_entries)
// Between an access at the spot `from` and one at `to` in a later iteration, `count` times. A count of 0 comes from
// the code and not from the run; for "unknown", it means that no access is missing.
#define FIELDS_tie(F) F(NUMBER, loop) F(TIE, kind) F(TEXT, variable) F(REACH, reach) F(NUMBER, from) F(NUMBER, to) \
	F(NUMBER, count) F(TEXT, detail) F(NUMBER, elements)
// A loop, or a function as called at the spot `call`, inside the unit `parent`. `work` is its own. An `opaque` one
// itself calls code that is not instrumented.
#define FIELDS_unit(F) F(NUMBER, key) F(NUMBER, parent) F(NUMBER, spot) F(NUMBER, call) F(NUMBER, entries) \
	F(NUMBER, work) F(FLAG, opaque)
// The unit `to` read `bytes` that `from` had written, in an earlier iteration of the unit `across` if that is given.
// No bytes: a value outside memory. Or else `to` `overwrote` what `from` had used.
#define FIELDS_feed(F) F(NUMBER, from) F(NUMBER, to) F(TEXT, variable) F(NUMBER, bytes) F(NUMBER, across) \
	F(FLAG, overwrote)

// A class or a method whose bytecodes could not be counted.
#define FIELDS_uncounted(F) F(TEXT, name) F(TEXT, reason)

// What a JVM's compilers did. A `key` is any number but 0. Tiers 1 to 3 are C1's, and 4 is C2. An `osr` compilation is
// entered in the middle of a loop. `bytes` is the size of its code, which was `retired` at that time, if ever.
#define FIELDS_compilation(F) F(NUMBER, key) F(FRAME, method) F(DURATION, at) F(DURATION, length) F(NUMBER, tier) \
	F(FLAG, osr) F(NUMBER, bytes) F(DURATION, retired) F(TEXT, failure)
// A call that it left as a call. The profile had `count` of them, and `receiver_count` on the commonest class.
#define FIELDS_not_inlined(F) F(NUMBER, compilation) F(FRAME, site) F(TEXT, callee) F(TEXT, reason) F(NUMBER, count) \
	F(TEXT, receiver) F(NUMBER, receiver_count)
// `count` times from `at` on, a thread left its code for the interpreter. If that `discards` the code, it is retired.
#define FIELDS_deoptimisation(F) F(NUMBER, compilation) F(DURATION, at) F(FRAME, site) F(TEXT, reason) \
	F(NUMBER, count) F(FLAG, discards)
// An allocation of the type `what` that it removed; or a `lock`, and then `what` says why.
#define FIELDS_eliminated(F) F(NUMBER, compilation) F(FRAME, site) F(TEXT, what) F(FLAG, lock)
// A fence or an atomic instruction, `offset` bytes into its code.
#define FIELDS_barrier(F) F(NUMBER, key) F(NUMBER, compilation) F(FRAME, site) F(NUMBER, offset) F(TEXT, instruction) \
	F(FLAG, atomic)
// More about a Java thread's sample: the code that it fell in, and the barrier that had just been executed.
#define FIELDS_code_sample(F) F(DURATION, at) F(STACK, stack) F(DURATION, weight) F(NUMBER, compilation) \
	F(NUMBER, barrier) F(FLAG, interpreted)
// A sample of what was really allocated. It stands for `count` objects, of `bytes` in all.
#define FIELDS_heap_sample(F) F(DURATION, at) F(FRAME, site) F(TEXT, type) F(NUMBER, count) F(NUMBER, bytes)

// Number on disk, constant, name, and whether it has no time (TRACE), a time (TIME), or a time and a thread (THREAD).
#define TAUT_RECORDS(X)                            \
	X( 1, RUN,        run,        TRACE)       \
	X( 2, NOTE,       note,       TRACE)       \
	X( 3, MODULE,     module,     TRACE)       \
	X( 4, NAMING,     naming,     TRACE)       \
	X( 5, FRAME,      frame,      TRACE)       \
	X( 6, SYMBOL,     symbol,     TRACE)       \
	X( 7, STACK,      stack,      TRACE)       \
	X( 8, OBJECT,     object,     TRACE)       \
	X( 9, PEER,       peer,       TRACE)       \
	X(10, LOST,       lost,       TIME)        \
	X(11, MACHINE,    machine,    TIME)        \
	X(12, WINDOW,     window,     TIME)        \
	X(13, END,        end,        TIME)        \
	X(14, START,      start,      THREAD)      \
	X(15, EXIT,       exit,       THREAD)      \
	X(16, NAME,       name,       THREAD)      \
	X(17, EXEC,       exec,       THREAD)      \
	X(18, ENTRY,      entry,      THREAD)      \
	X(19, ON,         on,         THREAD)      \
	X(20, OFF,        off,        THREAD)      \
	X(21, CLOCK,      clock,      THREAD)      \
	X(22, SAMPLE,     sample,     THREAD)      \
	X(23, INIT,       init,       THREAD)      \
	X(24, DESTROY,    destroy,    THREAD)      \
	X(25, ACQUIRE,    acquire,    THREAD)      \
	X(26, RELEASE,    release,    THREAD)      \
	X(27, BATCH,      batch,      THREAD)      \
	X(28, BUSY,       busy,       THREAD)      \
	X(29, WAKE,       wake,       THREAD)      \
	X(30, WAIT,       wait,       THREAD)      \
	X(31, RESUME,     resume,     THREAD)      \
	X(32, CLOSE,      close,      THREAD)      \
	X(33, KILL,       kill,       THREAD)      \
	X(34, ENTER,      enter,      THREAD)      \
	X(35, LEAVE,      leave,      THREAD)      \
	X(36, SPAN_BEGIN, span_begin, THREAD)      \
	X(37, SPAN_END,   span_end,   THREAD)      \
	X(38, PROGRESS,   progress,   THREAD)      \
	X(39, VALUE,      value,      THREAD)      \
	X(40, SEND,       send,       THREAD)      \
	X(41, RECEIVE,    receive,    THREAD)      \
	X(42, QUESTION,   question,   TRACE)       \
	X(43, EXPERIMENT, experiment, TRACE)       \
	X(44, VISITS,     visits,     TRACE)       \
	X(45, FORK,       fork,       THREAD)      \
	X(46, DEPEND,     depend,     THREAD)      \
	X(47, TASK,       task,       THREAD)      \
	X(48, DONE,       done,       THREAD)      \
	X(49, SYNC,       sync,       THREAD)      \
	X(50, SYNCED,     synced,     THREAD)      \
	X(55, RANK,            rank,            TRACE)  \
	X(56, MEMBER,          member,          TRACE)  \
	X(57, MESSAGE_SEND,    message_send,    THREAD) \
	X(58, MESSAGE_POST,    message_post,    THREAD) \
	X(59, MESSAGE_RECEIVE, message_receive, THREAD) \
	X(60, COLLECTIVE,      collective,      THREAD) \
	X(61, MESSAGE_DONE,    message_done,    THREAD) \
	X(62, MESSAGE_ACT,     message_act,     THREAD) \
	X(63, SOURCE,     source,     TRACE)       \
	X(64, SLICE,      slice,      THREAD)      \
	X(69, VARIABLE,   variable,   TRACE)       \
	X(70, READING,    reading,    THREAD)      \
	X(71, COUNTER,    counter,    TRACE)       \
	X(72, OVERFLOW,   overflow,   THREAD)      \
	X(73, ANCHOR,     anchor,     THREAD)      \
	X(79, CONTEXT,    context,    TRACE)       \
	X(80, ALLOCATED,  allocated,  TRACE)       \
	X(81, EXECUTED,   executed,   TRACE)       \
	X(82, BLOCK,      block,      TRACE)       \
	X(83, LOADED,     loaded,     TRACE)       \
	X(84, INDIRECT,   indirect,   TRACE)       \
	X(85, CALL,       call,       THREAD)      \
	X(87, SPOT,       spot,       TRACE)       \
	X(88, LOOP,       loop,       TRACE)       \
	X(89, TIE,        tie,        TRACE)       \
	X(90, UNIT,       unit,       TRACE)       \
	X(91, FEED,       feed,       TRACE) \
	X(93, TRACING,    tracing,    TRACE)       \
	X(94, DATUM,      datum,      TRACE)       \
	X(95, ACCESS,     access,     TRACE)       \
	X(96, TRANSFERS,  transfers,  TRACE)       \
	X(97, HOME,       home,       TRACE)       \
	X(98, CPU,        cpu,        TRACE)       \
	X(99, JAVA_THREAD, java_thread, THREAD)    \
	X(100, COLLECTION, collection, THREAD)     \
	X(105, COMPILATION,    compilation,    TRACE) \
	X(106, NOT_INLINED,    not_inlined,    TRACE) \
	X(107, DEOPTIMISATION, deoptimisation, TRACE) \
	X(108, ELIMINATED,     eliminated,     TRACE) \
	X(109, BARRIER,        barrier,        TRACE) \
	X(110, CODE_SAMPLE,    code_sample,    TRACE) \
	X(111, HEAP_SAMPLE,    heap_sample,    TRACE) \
	X(112, UNCOUNTED,      uncounted,      TRACE)

#define AS_CONSTANT(constant, name) constant,
enum sampler     { TAUT_SAMPLERS(AS_CONSTANT) SAMPLER_COUNT };
enum object_kind { TAUT_OBJECT_KINDS(AS_CONSTANT) OBJECT_KIND_COUNT };
enum call        { TAUT_CALLS(AS_CONSTANT) CALL_COUNT };
enum status      { TAUT_STATUSES(AS_CONSTANT) STATUS_COUNT };
enum hint        { TAUT_HINTS(AS_CONSTANT) HINT_COUNT };
enum naming      { TAUT_NAMINGS(AS_CONSTANT) NAMING_COUNT };
enum collective_pattern { TAUT_PATTERNS(AS_CONSTANT) PATTERN_COUNT };
enum act         { TAUT_ACTS(AS_CONSTANT) ACT_COUNT };
enum variable_role { TAUT_ROLES(AS_CONSTANT) VARIABLE_ROLE_COUNT };
enum number_sort { TAUT_SORTS(AS_CONSTANT) SORT_COUNT };
enum presence    { TAUT_PRESENCES(AS_CONSTANT) PRESENCE_COUNT };
enum task_kind   { TAUT_TASK_KINDS(AS_CONSTANT) TASK_KIND_COUNT };
enum sync        { TAUT_SYNCS(AS_CONSTANT) SYNC_COUNT };
enum tie_kind    { TAUT_TIES(AS_CONSTANT) TIE_COUNT };
enum data_reach  { TAUT_REACHES(AS_CONSTANT) DATA_REACH_COUNT };

#define AS_KIND(number, NAME, name, scope) RECORD_##NAME = (number),
enum record_kind { TAUT_RECORDS(AS_KIND) RECORD_KIND_LIMIT };

// Every field is one word. A DURATION called `held` is the member `held_ns`.
#define MEMBER_NUMBER(name)      uint64_t name;
#define MEMBER_DURATION(name)    int64_t name##_ns;
#define MEMBER_REAL(name)        double name;
#define MEMBER_TEXT(name)        const char *name;
#define MEMBER_FLAG              MEMBER_NUMBER
#define MEMBER_ADDRESS           MEMBER_NUMBER
#define MEMBER_THREAD            MEMBER_NUMBER
#define MEMBER_OBJECT            MEMBER_NUMBER
#define MEMBER_MODULE            MEMBER_NUMBER
#define MEMBER_FRAME             MEMBER_NUMBER
#define MEMBER_STACK             MEMBER_NUMBER
#define MEMBER_SAMPLER           MEMBER_NUMBER
#define MEMBER_OBJECT_KIND       MEMBER_NUMBER
#define MEMBER_CALL              MEMBER_NUMBER
#define MEMBER_STATUS            MEMBER_NUMBER
#define MEMBER_HINT              MEMBER_NUMBER
#define MEMBER_NAMING            MEMBER_NUMBER
#define MEMBER_PATTERN           MEMBER_NUMBER
#define MEMBER_ACT               MEMBER_NUMBER
#define MEMBER_ROLE              MEMBER_NUMBER
#define MEMBER_SORT              MEMBER_NUMBER
#define MEMBER_PRESENCE          MEMBER_NUMBER
#define MEMBER_TASK_KIND         MEMBER_NUMBER
#define MEMBER_SYNC              MEMBER_NUMBER
#define MEMBER_TIE               MEMBER_NUMBER
#define MEMBER_REACH             MEMBER_NUMBER
#define AS_MEMBER(type, name)    MEMBER_##type(name)
#define AS_STRUCT(number, NAME, name, scope) struct record_##name { FIELDS_##name(AS_MEMBER) };
#define AS_VARIANT(number, NAME, name, scope) struct record_##name name;
TAUT_RECORDS(AS_STRUCT)

enum { RECORD_MAX_FIELDS = 10 };

struct record {
	enum record_kind kind;
	uint32_t thread;
	int64_t time_ns; // Since the recording began.
	union {
		uint64_t words[RECORD_MAX_FIELDS];
		TAUT_RECORDS(AS_VARIANT)
	};
};

// clang-format on
