// Lays out the tree of calls and loops as boxes within boxes. Inside each, a part stands below those that feed it, so
// parts side by side exchange no data.

export interface Unit {
	id: number;
	parent?: number;
	name: string;
	share: number;
	entries: number;
	called_at?: string;
	loop?: number;
	function: string;
	file: string;
	line: number;
}

export interface Feed {
	from: number;
	to: number;
	variable?: string;
	bytes?: number;
	across?: number;
	overwrote: boolean;
}

/** Its place is within the whole picture. */
export interface Box {
	unit: Unit;
	x: number;
	y: number;
	width: number;
	height: number;
	canOpen: boolean;
	isOpen: boolean;
	/** Children too light to be drawn. */
	hidden: number;
}

/** All that passes between two parts of one box, in the same iteration or else to a later one. */
export interface Arrow {
	from: Box;
	to: Box;
	isCarried: boolean;
	bytes: number;
	variables: string[];
}

export const HEAD = 42;
const WIDTH = 200;
const MARGIN = 22;
const GAP = { x: 26, y: 38 };
const MOST_PARTS = 12;

export class Tree {
	readonly children = new Map<number, Unit[]>();
	/** By box: its children's feeds, with `from` and `to` raised to those children. */
	private readonly feeds = new Map<number, Feed[]>();

	/** Units are in the order of their ids, from 1, and a parent comes before its children. */
	constructor(readonly units: Unit[], feeds: Feed[]) {
		for (const unit of units) append(this.children, unit.parent ?? 0, unit);
		for (const feed of feeds) {
			let { from, to } = feed;
			if (feed.overwrote) continue;
			while (from && to && this.parentOf(from) !== this.parentOf(to)) {
				if (this.parentOf(from) > this.parentOf(to)) from = this.parentOf(from);
				else to = this.parentOf(to);
			}
			// A part that feeds itself across the iterations of the box shows as such.
			while (feed.across && from === to && from && this.parentOf(from) !== feed.across) from = to = this.parentOf(from);
			const box = from && to ? this.parentOf(from) : 0;
			if (box && (feed.across ? feed.across === box : from !== to)) append(this.feeds, box, { ...feed, from, to });
		}
	}

	parentOf(id: number): number {
		return this.units[id - 1].parent ?? 0;
	}

	isWithin(id: number, outer: number): boolean {
		while (id > outer) id = this.parentOf(id);
		return id === outer;
	}

	layOut(isOpen: (unit: Unit) => boolean) {
		const arrows: Arrow[] = [];
		const place = (parent: number, left: number, top: number) => {
			const all = this.children.get(parent) ?? [];
			const parts = [...all].sort((a, b) => b.share - a.share).slice(0, MOST_PARTS).sort((a, b) => a.id - b.id);
			const feeds = this.feeds.get(parent) ?? [];
			const boxes: Box[] = [];
			const own = new Map<number, Box>();
			const rows: { boxes: Box[]; width: number }[] = [];
			let y = top;
			for (const row of ranks(parts, feeds)) {
				const first = boxes.length;
				let x = left;
				let height = 0;
				for (const unit of row) {
					const canOpen = this.children.has(unit.id);
					const inner = canOpen && isOpen(unit) ? place(unit.id, x + MARGIN, y + HEAD + 4) : undefined;
					const size = inner ? { width: inner.width + 2 * MARGIN, height: inner.height + HEAD + 16 } : { width: WIDTH, height: HEAD };
					const box = { unit, x, y, ...size, canOpen, isOpen: !!inner, hidden: inner?.hidden ?? 0 };
					own.set(unit.id, box);
					boxes.push(box, ...(inner?.boxes ?? []));
					x += box.width + GAP.x;
					height = Math.max(height, box.height);
				}
				rows.push({ boxes: boxes.slice(first), width: x - GAP.x - left });
				y += height + GAP.y;
			}
			const width = Math.max(0, ...rows.map((row) => row.width));
			for (const row of rows) for (const box of row.boxes) box.x += (width - row.width) / 2;
			arrows.push(...arrowsOf(feeds, own));
			return { boxes, width, height: y - GAP.y - top, hidden: all.length - parts.length };
		};
		const { boxes, width, height } = place(0, MARGIN, MARGIN / 2);
		return { boxes, arrows, width: width + 2 * MARGIN, height: Math.max(height, 0) + MARGIN };
	}
}

function append<T>(lists: Map<number, T[]>, key: number, item: T) {
	if (!lists.get(key)?.push(item)) lists.set(key, [item]);
}

// Ids are in the order of first running.
function ranks(parts: Unit[], feeds: Feed[]): Unit[][] {
	const rows: Unit[][] = [];
	const rank = new Map<number, number>();
	for (const part of parts) {
		let row = 0;
		for (const { from, to, across } of feeds)
			if (!across && (to === part.id || from === part.id)) row = Math.max(row, (rank.get(to === part.id ? from : to) ?? -1) + 1);
		rank.set(part.id, row);
		(rows[row] ??= []).push(part);
	}
	return rows;
}

function arrowsOf(feeds: Feed[], boxes: Map<number, Box>): Arrow[] {
	const arrows = new Map<string, Arrow>();
	for (const feed of feeds) {
		const [from, to] = [boxes.get(feed.from), boxes.get(feed.to)];
		if (!from || !to) continue;
		const key = `${feed.from} ${feed.to} ${feed.across}`;
		const arrow = arrows.get(key) ?? { from, to, isCarried: !!feed.across, bytes: 0, variables: [] };
		arrow.bytes += feed.bytes ?? 0;
		if (feed.variable && !arrow.variables.includes(feed.variable)) arrow.variables.push(feed.variable);
		arrows.set(key, arrow);
	}
	return [...arrows.values()];
}

/** An SVG path, and where its label goes. One that joins neighbouring rows runs between them; any other, beside. */
export function route({ from, to, isCarried }: Arrow, boxes: Box[]) {
	const bottom = from.y + from.height;
	const skips = boxes.some((box) => box.unit.parent === from.unit.parent && box.y > from.y && box.y < to.y);
	if (!isCarried && to.y > bottom && !skips) {
		const within = (box: Box, x: number) => Math.min(Math.max(x, box.x + WIDTH / 3), box.x + box.width - WIDTH / 3);
		const end = within(to, from.x + from.width / 2);
		const start = within(from, end);
		const bend = to.y - GAP.y / 2;
		return { path: `M${start} ${bottom}C${start} ${bend} ${end} ${bend} ${end} ${to.y}`, label: { x: (start + end) / 2 + 7, y: bend + 3 } };
	}
	const side = (box: Box) => (isCarried ? box.x + box.width : box.x);
	const out = isCarried ? Math.max(side(from), side(to)) + MARGIN : Math.min(side(from), side(to)) - MARGIN;
	const [start, end] = [from.y + HEAD - 10, to.y + 10];
	return { path: `M${side(from)} ${start}C${out} ${start} ${out} ${end} ${side(to)} ${end}` };
}
