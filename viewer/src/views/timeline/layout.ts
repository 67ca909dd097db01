// Which rows the timeline has, and where. It knows nothing of the DOM.
import type { Thread, Trace } from '../../data';
import type { Place } from '../../parts/strips';

export const LANE_HEIGHT = 15;
const HEADING_HEIGHT = 20;
const BRIEF_COMMAND = 24;
const [LEAST_HEIGHT, MOST_HEIGHT] = [18, 60];
const [LEAST_COMPACT, MOST_COMPACT] = [2, 12];

/** `top` and `height` are those of its strip; its lanes of regions and a gap follow, up to `bottom`. */
export interface Row extends Place {
	/** A thread's number or a core's; for a process's heading, its leader's negated. */
	id: number;
	label: string;
	/** The label in full. */
	title: string;
	note: string;
	/** Those that a click on its label selects. */
	threads: number[];
	indent: number;
	lanes: number;
	bottom: number;
}

export type Entry = Omit<Row, 'top' | 'height' | 'bottom'>;

/** A long command as its program and the first file that it names, since options are the same in most commands of a build. */
function gist(command: string): string {
	const [program, ...words] = command.split(' ');
	const leaves = words.filter((word) => !word.startsWith('-')).map((word) => word.replace(/^.*\/(?=.)/, ''));
	const files = leaves.filter((leaf) => /\w\.\w+$/.test(leaf));
	return command.length > BRIEF_COMMAND && files.length ? `${program} … ${files[0]}` : command;
}

/** Each process follows the one that started it. One with a single thread needs no heading. */
export function threadEntries(trace: Trace, only?: number[]): Entry[] {
	const members = new Map<number, Thread[]>();
	const children = new Map<number, Thread[]>();
	const append = (lists: Map<number, Thread[]>, key: number, thread: Thread) => lists.get(key)?.push(thread) ?? lists.set(key, [thread]);
	const kept = only && new Set(only);
	for (const thread of trace.threads) {
		if (!kept || kept.has(thread.number)) append(members, thread.leader, thread);
		if (thread.leader !== thread.number) continue;
		append(children, thread.parent < thread.number ? (trace.threads[thread.parent - 1]?.leader ?? 0) : 0, thread);
	}
	const entries: Entry[] = [];
	const below = (leader: number, indent: number) => (children.get(leader) ?? []).map((child) => [child, indent] as const).reverse();
	for (let pending = below(0, 0), next; (next = pending.pop()); ) {
		const [leader, indent] = next;
		const threads = members.get(leader.number) ?? [];
		const isAlone = threads.length === 1 && threads[0] === leader;
		const command = leader.rank ?? (leader.command?.replace(/^\S*\/(?=\S)/, '') || leader.name);
		if (threads.length && !isAlone)
			entries.push({ id: -leader.number, label: command, title: command, note: `pid ${leader.pid}`, threads: threads.map(({ number }) => number), indent, lanes: 0 });
		for (const { number, name, tid, lanes } of threads)
			entries.push({ id: number, label: isAlone ? gist(command) : name, title: isAlone ? command : name, note: String(tid), threads: [number], indent: indent + +!isAlone, lanes });
		for (const child of below(leader.number, indent + 1)) pending.push(child);
	}
	return entries;
}

/** Rows grow to fill the room, within limits. Compact ones have no lanes. */
export function layOut(entries: Entry[], room: number, isCompact: boolean): Row[] {
	const own = (entry: Entry) => (entry.id < 0 ? HEADING_HEIGHT : isCompact ? 0 : entry.lanes * LANE_HEIGHT);
	const left = room - entries.reduce((sum, entry) => sum + own(entry), 0);
	const fitting = Math.floor(left / entries.filter(({ id }) => id >= 0).length);
	const pitch = isCompact ? Math.max(Math.min(fitting, MOST_COMPACT), LEAST_COMPACT) : Math.max(Math.min(fitting, MOST_HEIGHT), LEAST_HEIGHT);
	const gap = pitch >= 28 ? 8 : pitch >= LEAST_HEIGHT ? 4 : +(pitch > 3);
	let bottom = 0;
	return entries.map((entry) => {
		const top = bottom;
		bottom += own(entry) + (entry.id < 0 ? 0 : pitch);
		return { ...entry, top, height: entry.id < 0 ? HEADING_HEIGHT : pitch - gap, lanes: isCompact ? 0 : entry.lanes, bottom };
	});
}

/** The index of the row at that height, or the number of rows if it is below them all. */
export function rowIndexAt(rows: Row[], y: number): number {
	let [low, high] = [0, rows.length];
	while (low < high) {
		const middle = (low + high) >> 1;
		if (rows[middle].bottom <= y) low = middle + 1;
		else high = middle;
	}
	return low;
}
