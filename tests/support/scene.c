#include "support/scene.h"

#include "base/duration.h"
#include "base/memory.h"
#include "base/string_set.h"
#include "unit.h"

#include <inttypes.h>
#include <stdio.h>

enum {
	RECORD_NS = 100,
	WAKE_NS = 5000,
	PIPE_BYTES = 65536
};

struct cue {
	const char *verb, *subject;
	int64_t number;
	size_t partner; // Between the two ends of a loop.
	int64_t turns;  // Of a `repeat`, or the threads that a `join` has passed, or a barrier's round.
};

struct actor {
	const char *name, *entry;
	VEC(struct cue) cues;
	size_t next;
	int64_t ready_ns, worked_ns;
	bool is_live, is_waiting, has_ended;
};

// A lock, a queue, a pipe or any other thing that cues name.
struct prop {
	int64_t count, holders, sleepers;
	bool is_set;
};

struct scene {
	FILE *out;
	int64_t now_ns;
	VEC(struct actor) actors;
	VEC(struct prop) props; // By the index of their name.
	struct string_set texts;
	// What is being acted.
	struct actor *actor;
	struct cue *cue;
	struct prop *prop;
	const char *subject;
};

__attribute__((format(printf, 2, 3))) static void emit(struct scene *scene, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = must_vformat(format, arguments);
	va_end(arguments);
	fprintf(scene->out, "%" PRId64 "ns t%td %s\n", scene->now_ns, scene->actor - scene->actors.items + 1, text);
	scene->now_ns += RECORD_NS;
	free(text);
}

static bool is(const struct scene *scene, const char *verb)
{
	return strcmp(scene->cue->verb, verb) == 0;
}

// Begins the call unless it is under way, and ends it once it may pass. Returns that.
static bool call(struct scene *scene, bool may_pass, const char *what, const char *kind)
{
	struct actor *actor = scene->actor;
	if (!actor->is_waiting)
		emit(scene, "wait %s object=%s:%s stack=%s;%s_%s", what, kind, scene->subject, actor->entry,
		     scene->cue->verb, scene->subject);
	if (may_pass)
		emit(scene, "resume value=%" PRId64, strcmp(kind, "pipe") == 0 ? scene->cue->number : 0);
	return may_pass;
}

static void touch(struct scene *scene, const char *what, const char *kind)
{
	emit(scene, "%s %s:%s site=%s_%s%s", what, kind, scene->subject, scene->cue->verb, scene->subject,
	     is(scene, "share") ? " shared" : "");
}

static bool take_or_wait(struct scene *scene, bool is_free, const char *what, const char *kind)
{
	if (!is_free || scene->actor->is_waiting)
		return call(scene, is_free, what, kind);
	touch(scene, "acquire", kind);
	return true;
}

static bool is_named(const struct scene *scene, const struct actor *other)
{
	return *scene->subject ? other->name == scene->subject || other->entry == scene->subject
			       : other != scene->actors.items && other != scene->actor;
}

static void begin(struct scene *scene, struct actor *actor)
{
	struct actor *parent = scene->actor;
	scene->actor = actor;
	if (parent)
		emit(scene, "start parent=t%td", parent - scene->actors.items + 1);
	else
		emit(scene, "start");
	emit(scene, "name %s", actor->name);
	emit(scene, "entry %s", parent ? actor->entry : "");
	actor->is_live = true;
	scene->actor = parent;
}

// Each of these returns whether its cue is done.
static bool act_spawn(struct scene *scene)
{
	vec_each(other, &scene->actors)
		if (is_named(scene, other))
			begin(scene, other);
	return true;
}

static bool act_join(struct scene *scene)
{
	for (struct cue *cue = scene->cue; (size_t)cue->turns < scene->actors.count; cue->turns++) {
		const struct actor *other = &scene->actors.items[cue->turns];
		if (!is_named(scene, other))
			continue;
		if (!scene->actor->is_waiting)
			emit(scene, "wait join peer=t%" PRId64 " stack=%s;join", cue->turns + 1, scene->actor->entry);
		if (!other->has_ended)
			return false;
		emit(scene, "resume");
		scene->actor->is_waiting = false;
	}
	return true;
}

static bool act_work(struct scene *scene)
{
	struct actor *actor = scene->actor;
	int64_t length_ns = scene->cue->number;
	for (int64_t at_ns = MILLISECOND_NS - (actor->worked_ns + MILLISECOND_NS / 2) % MILLISECOND_NS;
	     at_ns <= length_ns; at_ns += MILLISECOND_NS)
		fprintf(scene->out, "%" PRId64 "ns t%td sample %s;%s\n", scene->now_ns + at_ns - 1,
			actor - scene->actors.items + 1, actor->entry, scene->subject);
	actor->worked_ns += length_ns;
	actor->ready_ns = scene->now_ns + length_ns;
	return true;
}

static bool act_outside(struct scene *scene)
{
	struct actor *actor = scene->actor;
	if (actor->is_waiting) {
		emit(scene, "resume value=%d", is(scene, "input"));
		return true;
	}
	actor->ready_ns = scene->now_ns + scene->cue->number;
	emit(scene, "wait %s stack=%s;%s timeout=%" PRId64 "ns",
	     is(scene, "input") ? "read object=pipe:input" : "sleep", actor->entry, scene->subject, scene->cue->number);
	return false;
}

static bool act_lock(struct scene *scene)
{
	struct prop *lock = scene->prop;
	const char *kind = strncmp(scene->subject, "rw", 2) == 0 ? "rwlock" : "mutex";
	if (is(scene, "unlock")) {
		touch(scene, "release", kind);
		lock->holders--;
		return true;
	}
	bool shares = is(scene, "share");
	if (!take_or_wait(scene, !lock->holders || (shares && lock->is_set), shares ? "read_lock" : "lock", kind))
		return false;
	lock->holders++;
	lock->is_set = shares;
	return true;
}

static bool act_queue(struct scene *scene)
{
	struct prop *queue = scene->prop;
	const char *name = scene->subject;
	bool takes = is(scene, "take") || is(scene, "serve");
	bool may_pass =
		takes ? queue->count || queue->is_set : !scene->cue->number || queue->count < scene->cue->number;
	if (!scene->actor->is_waiting)
		touch(scene, "acquire", "mutex");
	if (!may_pass && !scene->actor->is_waiting)
		emit(scene, "wait condition object=condition:%s_%s mutex=%s stack=%s;%s_%s", name,
		     takes ? "filled" : "drained", name, scene->actor->entry, scene->cue->verb, name);
	if (!may_pass)
		return false;
	if (scene->actor->is_waiting)
		emit(scene, "resume");
	if (takes && !queue->count) {
		scene->actor->next = is(scene, "serve") ? scene->cue->partner : scene->actor->next;
	} else {
		queue->is_set |= is(scene, "close");
		queue->count += takes ? -1 : is(scene, "put");
		emit(scene, "wake condition:%s_%s site=%s_%s%s", name, takes ? "drained" : "filled", scene->cue->verb,
		     name, is(scene, "close") ? " all" : "");
	}
	touch(scene, "release", "mutex");
	return true;
}

static bool act_token(struct scene *scene)
{
	struct prop *pile = scene->prop;
	if (is(scene, "post") || is(scene, "wake")) {
		if (is(scene, "post") || pile->sleepers)
			touch(scene, "wake", is(scene, "post") ? "semaphore" : "futex");
		pile->count++;
		return true;
	}
	pile->sleepers += pile->count ? -scene->actor->is_waiting : !scene->actor->is_waiting;
	if (is(scene, "pend"))
		take_or_wait(scene, pile->count > 0, "semaphore", "semaphore");
	else if (!pile->count || scene->actor->is_waiting)
		call(scene, pile->count > 0, "futex", "futex");
	return pile->count && pile->count--;
}

static bool act_pipe(struct scene *scene)
{
	int64_t after_bytes = scene->prop->count + (is(scene, "read") ? -1 : 1) * scene->cue->number;
	if (!call(scene, after_bytes >= 0 && after_bytes <= PIPE_BYTES, scene->cue->verb, "pipe"))
		return false;
	scene->prop->count = after_bytes;
	return true;
}

static bool act_barrier(struct scene *scene)
{
	if (!scene->actor->is_waiting)
		scene->cue->turns = scene->prop->count++ / scene->cue->number;
	return call(scene, scene->prop->count / scene->cue->number > scene->cue->turns, "barrier", "barrier");
}

static bool act_note(struct scene *scene)
{
	if (is(scene, "set"))
		scene->prop->is_set = true;
	else
		emit(scene, "%s %s", scene->cue->verb, scene->subject);
	return true;
}

static bool act_loop(struct scene *scene)
{
	struct cue *cue = scene->cue;
	if (is(scene, "draw")) {
		touch(scene, "acquire", "mutex");
		touch(scene, "release", "mutex");
	}
	if (is(scene, "end")) {
		scene->actor->next = cue->partner - 1;
	} else if (is(scene, "until") ? scene->prop->is_set
				      : (is(scene, "draw") ? scene->prop->count++ : cue->turns++) >= cue->number) {
		cue->turns = 0;
		scene->actor->next = cue->partner;
	}
	return true;
}

static bool act(struct scene *scene, struct actor *actor)
{
	static const struct {
		const char *verbs;
		bool (*act)(struct scene *);
	} kinds[] = {
		{ " spawn ", act_spawn },
		{ " join ", act_join },
		{ " work ", act_work },
		{ " sleep input ", act_outside },
		{ " lock share unlock ", act_lock },
		{ " put take serve close ", act_queue },
		{ " post pend wake await ", act_token },
		{ " write read ", act_pipe },
		{ " barrier ", act_barrier },
		{ " set enter leave ", act_note },
		{ " repeat draw until end ", act_loop },
	};
	scene->actor = actor;
	if (actor->next == actor->cues.count) {
		emit(scene, "exit");
		actor->is_live = false;
		return actor->has_ended = true;
	}
	scene->cue = &actor->cues.items[actor->next];
	scene->subject = scene->cue->subject;
	scene->prop = &scene->props.items[string_set_index(&scene->texts, scene->subject)];
	char verb[32];
	snprintf(verb, sizeof verb, " %s ", scene->cue->verb);
	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		if (!strstr(kinds[i].verbs, verb))
			continue;
		actor->is_waiting = !kinds[i].act(scene);
		actor->next += !actor->is_waiting;
		return !actor->is_waiting;
	}
	fail_msg("a scene cannot%s", verb);
	return false;
}

// Waiters try again after anything has happened, before whoever is next.
static void perform(struct scene *scene)
{
	if (!scene->actors.items)
		return;
	begin(scene, scene->actors.items);
	for (;;) {
		struct actor *next = NULL;
		vec_each(actor, &scene->actors)
			if (actor->is_live && actor->ready_ns != INT64_MAX &&
			    (!next || actor->ready_ns < next->ready_ns))
				next = actor;
		if (!next)
			break;
		next->ready_ns = scene->now_ns = MAX(scene->now_ns, next->ready_ns);
		int64_t before_ns = scene->now_ns;
		if (!act(scene, next) && next->ready_ns == before_ns)
			next->ready_ns = INT64_MAX;
		vec_each(actor, &scene->actors)
			if (actor != next && actor->ready_ns == INT64_MAX && scene->now_ns > before_ns)
				actor->ready_ns = scene->now_ns + WAKE_NS;
	}
	vec_each(actor, &scene->actors)
		if (actor->is_live)
			fail_msg("the scene's thread %s waits for ever", actor->name);
}

static void read_cues(struct scene *scene, struct actor *actor, const char *text)
{
	u32_vec loops = { 0 };
	for (; *text; text += strcspn(text, ","), text += *text == ',') {
		char words[3][200] = { "", "", "" };
		assert_true(sscanf(text, " %199[^ ,]%*[ ]%199[^ ,]%*[ ]%199[^ ,]", words[0], words[1], words[2]) > 0);
		struct cue cue = { .verb = string_set_intern(&scene->texts, words[0]),
				   .subject = string_set_intern(&scene->texts, words[1]) };
		if (!duration_parse(words[2], &cue.number))
			cue.number = strtol(words[strcmp(cue.verb, "repeat") == 0 ? 1 : 2], NULL, 10);
		if (strstr("repeat serve draw until", cue.verb)) {
			vec_push(&loops, (uint32_t)actor->cues.count);
		} else if (strcmp(cue.verb, "end") == 0 && loops.count) {
			cue.partner = loops.items[--loops.count];
			actor->cues.items[cue.partner].partner = actor->cues.count;
		}
		vec_push(&actor->cues, cue);
	}
	assert_int_equal(loops.count, 0);
	vec_deinit(&loops);
}

static void read_line(struct scene *scene, const char *line)
{
	size_t length = strcspn(line, "*:");
	const char *entry = string_set_format(&scene->texts, "%.*s", (int)length, line);
	long copies = line[length] == '*' ? strtol(line + length + 1, NULL, 10) : 0;
	for (long copy = copies > 0; copy <= copies; copy++) {
		struct actor actor = { .name = copy ? string_set_format(&scene->texts, "%s%ld", entry, copy) : entry,
				       .entry = entry };
		read_cues(scene, &actor, strchr(line, ':') + 1);
		vec_push(&scene->actors, actor);
	}
}

char *scene_trace(const char *script)
{
	char *text = NULL;
	size_t size_bytes = 0;
	struct scene scene = { .out = open_memstream(&text, &size_bytes) };
	char *lines = must_strdup(script);
	for (char *rest = lines, *line; (line = strsep(&rest, "\n"));)
		if (*line)
			read_line(&scene, line);
	free(lines);
	vec_extend(&scene.props, scene.texts.texts.count);
	fputs("run millicores=256000 cpus=256 sampler=perf period=1ms\n", scene.out);
	perform(&scene);
	fclose(scene.out);
	vec_each(actor, &scene.actors)
		vec_deinit(&actor->cues);
	vec_deinit(&scene.actors);
	vec_deinit(&scene.props);
	string_set_deinit(&scene.texts);
	return text;
}
