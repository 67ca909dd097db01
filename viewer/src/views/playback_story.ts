// Turns a stretch of the run into steps, each with the state of every thread and lock and a sentence on what changed.
import { plural } from '../format';
import type { State } from './measures';

export interface Span {
	thread: number;
	from_ns: number;
	to_ns: number;
	state: State;
	cpu?: number;
	function?: string;
	reason?: string;
	lock?: number;
	waker?: number;
	is_inferred?: boolean;
}

export interface Hold {
	thread: number;
	lock: number;
	from_ns: number;
	to_ns?: number;
	is_shared: boolean;
	is_released: boolean;
}

export interface Lock {
	id: number;
	name: string;
	/** It was taken so often that some holds were only counted. */
	is_counted: boolean;
}

/** From the beginning of its send to the end of its receive, between two threads. */
export interface Message {
	from: number;
	to: number;
	from_ns: number;
	to_ns: number;
	bytes: number;
	tag: number;
}

export interface Stretch {
	from_ns: number;
	to_ns: number;
	spans: Span[];
	/** The time on a core, cut at each event. */
	work: { thread: number; from_ns: number; to_ns: number; function?: string }[];
	holds: Hold[];
	locks: Lock[];
	messages: Message[];
	threads: { id: number; parent?: number; from_ns: number; to_ns: number }[];
}

export interface Change {
	text: string;
	thread: number;
	/** The thread that caused it, if another did. */
	by?: number;
}

export interface Step {
	time: number;
	changes: Change[];
}

function describe(span: Span, before: Span | undefined, name: (thread: number) => string): Omit<Change, 'thread'> {
	const own = name(span.thread);
	const where = span.function ? ` in ${span.function}` : '';
	const core = span.cpu === undefined ? 'a core' : `core ${span.cpu}`;
	if (before?.reason) {
		const then = span.state === 'running' ? `, which runs on ${core}` : '';
		if (before.waker) return { text: `${name(before.waker)} ${before.is_inferred ? 'probably ' : ''}wakes ${own}${then} (${before.reason}).`, by: before.waker };
		if (!span.reason) return { text: `${own} is done waiting (${before.reason})${span.state === 'running' ? ` and runs on ${core}` : ''}.` };
	}
	if (span.state === 'running') return { text: `${own} gets ${core}.` };
	if (span.state === 'runnable') return { text: `${own} is preempted: it loses its core.` };
	if (span.reason === `waiting${where}`) return { text: `${own} waits${where}.` };
	return { text: span.lock ? `${own} must wait${where} for ${span.reason}.` : `${own} blocks${where}: ${span.reason}.` };
}

/** The holds that someone waited out, and those that had to be waited for. */
export function contendedHolds({ spans, holds }: Stretch): Hold[] {
	const contended = new Set<Hold | undefined>();
	for (const wait of spans.filter((span) => span.lock)) {
		const own = holds.filter((hold) => hold.lock === wait.lock && (hold.to_ns ?? Infinity) >= wait.from_ns);
		for (const hold of own) if (hold.from_ns < wait.to_ns) contended.add(hold);
		contended.add(own.find((hold) => hold.thread === wait.thread && hold.from_ns >= wait.to_ns));
	}
	return holds.filter((hold) => contended.has(hold));
}

/** The moments at which a thread or one of the holds changes, in order. The first is always the stretch's beginning. */
export function stepsOf(stretch: Stretch, holds: readonly Hold[], name: (thread: number) => string, isCutAt: (time: number) => boolean): Step[] {
	const steps = new Map<number, Change[]>([[stretch.from_ns, []]]);
	const add = (time: number | undefined, change: Change) => {
		if (time !== undefined && time >= stretch.from_ns && time <= stretch.to_ns && !isCutAt(time)) steps.set(time, [...(steps.get(time) ?? []), change]);
	};
	const lockName = (hold: Hold) => stretch.locks.find(({ id }) => id === hold.lock)?.name;
	// Within one moment, causes are told before their effects.
	for (const hold of holds) if (hold.is_released) add(hold.to_ns, { thread: hold.thread, text: `${name(hold.thread)} releases ${lockName(hold)}.` });
	for (const { id, parent, from_ns, to_ns } of stretch.threads) {
		add(from_ns, { thread: id, by: parent, text: parent ? `${name(parent)} starts ${name(id)}.` : `${name(id)} starts.` });
		add(to_ns, { thread: id, text: `${name(id)} ends.` });
	}
	for (const { from, to, from_ns, to_ns, bytes, tag } of stretch.messages) {
		add(from_ns, { thread: from, text: `${name(from)} sends ${plural(bytes, 'byte')} to ${name(to)}, with tag ${tag}.` });
		add(to_ns, { thread: to, text: `${name(to)} has received ${plural(bytes, 'byte')} from ${name(from)}.` });
	}
	stretch.spans.forEach((span, i) => {
		const before = stretch.spans[i - 1];
		if (before?.thread === span.thread) add(span.from_ns, { thread: span.thread, ...describe(span, before, name) });
	});
	for (const hold of holds) add(hold.from_ns, { thread: hold.thread, text: `${name(hold.thread)} takes ${lockName(hold)}${hold.is_shared ? ' for reading' : ''}.` });
	return [...steps].map(([time, changes]) => ({ time, changes })).sort((a, b) => a.time - b.time);
}

/** The last step at or before the time. */
export function stepAt(steps: readonly Step[], time: number): number {
	const next = steps.findIndex((step) => step.time > time);
	return Math.max((next < 0 ? steps.length : next) - 1, 0);
}

export interface Moment {
	/** Of the threads that are alive, those that have been in their state longest first. */
	spans: Span[];
	holds: Hold[];
	/** Those on their way, one for each sender and receiver. */
	messages: Message[];
}

export function momentAt(stretch: Stretch, time: number): Moment {
	const covers = ({ from_ns, to_ns = Infinity }: { from_ns: number; to_ns?: number }) => from_ns <= time && time < to_ns;
	const routes = new Map(stretch.messages.filter(covers).map((message) => [`${message.from} ${message.to}`, message]));
	return { spans: stretch.spans.filter(covers).sort((a, b) => a.from_ns - b.from_ns), holds: stretch.holds.filter(covers), messages: [...routes.values()] };
}

/** Locks that were made at one place share a name, and get their number after it. */
export function withOwnNames(locks: readonly Lock[]): Lock[] {
	return locks.map((lock) => (locks.some((other) => other !== lock && other.name === lock.name) ? { ...lock, name: `${lock.name} #${lock.id}` } : lock));
}

/** The locks that are waited for longest in the stretch, and then those with the most of these holds. */
export function busiestLocks(stretch: Stretch, holds: readonly Hold[], limit: number): Lock[] {
	const weights = new Map<number, number>();
	const add = (lock: number, weight: number) => weights.set(lock, (weights.get(lock) ?? 0) + weight);
	for (const span of stretch.spans) if (span.lock) add(span.lock, span.to_ns - span.from_ns);
	for (const hold of holds) add(hold.lock, 1);
	const ranked = stretch.locks.filter(({ id }) => weights.has(id)).sort((a, b) => (weights.get(b.id) ?? 0) - (weights.get(a.id) ?? 0));
	return ranked.slice(0, limit).sort((a, b) => a.id - b.id);
}

/** The function in which the thread runs longest between two steps. */
export function functionRun({ work }: Stretch, thread: number, from: number, to: number): string | undefined {
	const overlap = (piece: (typeof work)[number]) => Math.min(piece.to_ns, to) - Math.max(piece.from_ns, from);
	return work.filter((piece) => piece.thread === thread && overlap(piece) > 0).sort((a, b) => overlap(b) - overlap(a))[0]?.function;
}
