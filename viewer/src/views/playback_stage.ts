// Where everything stands on the stage. A thread moves from left to right as it gets a core and then blocks.
import type { Moment, Span } from './playback_story';

export interface Rectangle {
	x: number;
	y: number;
	width: number;
	height: number;
}

export interface Place extends Rectangle {
	kind: 'ready' | 'core' | 'lock' | 'thread' | 'outside';
	/** The CPU or the lock. */
	id?: number;
}

export interface Stage {
	places: Place[];
	/** By thread. */
	chips: Map<number, Rectangle>;
}

export const HEADING_HEIGHT = 26;
const GAP = 6;
const COLUMN_GAP = 30;
const LARGE_CHIP_HEIGHT = 54;
const CHIP_HEIGHT = 40;
const LEAST_CHIP_HEIGHT = 19;

function inset({ x, y, width, height }: Rectangle, top: number): Rectangle {
	return { x: x + GAP, y: y + top, width: width - 2 * GAP, height: height - top - GAP };
}

/** Room for `count` things, one under another, in more columns only when they would get too low. */
function fill(room: Rectangle, count: number, tallest: number, lowest: number): Rectangle[] {
	const columns = Math.ceil(count / Math.max(1, Math.floor((room.height + GAP) / (lowest + 2))));
	const rows = Math.ceil(count / columns);
	const pitch = Math.min(tallest + GAP, (room.height + GAP) / rows);
	const gap = pitch > 30 ? GAP : 2;
	const width = (room.width + gap) / columns;
	return Array.from({ length: count }, (_, i) => ({ x: room.x + Math.floor(i / rows) * width, y: room.y + (i % rows) * pitch, width: width - gap, height: pitch - gap }));
}

/** `cpus` and `locks` stay the same from one moment to the next, so that only threads move. */
export function stageOf(moment: Moment, cpus: readonly number[], locks: readonly number[], { width, height }: Pick<Rectangle, 'width' | 'height'>, threadCount: number): Stage {
	const chipHeight = threadCount <= 8 ? LARGE_CHIP_HEIGHT : CHIP_HEIGHT;
	const columnCount = locks.length ? 4 : 3;
	const columnWidth = (width - (columnCount - 1) * COLUMN_GAP) / columnCount;
	const column = (i: number) => ({ x: i * (columnWidth + COLUMN_GAP), y: 0, width: columnWidth, height });
	const last = column(columnCount - 1);
	const split = Math.round(height * 0.55);
	const stage: Stage = { places: [], chips: new Map() };
	const seat = (place: Place, spans: Span[], top = HEADING_HEIGHT) => {
		stage.places.push(place);
		const seats = fill(inset(place, top), spans.length, chipHeight, LEAST_CHIP_HEIGHT);
		spans.forEach((span, i) => stage.chips.set(span.thread, seats[i]));
	};
	const where = (test: (span: Span) => boolean) => moment.spans.filter((span) => !stage.chips.has(span.thread) && test(span));

	seat({ kind: 'ready', ...column(0) }, where((span) => span.state === 'runnable'));
	// Where the trace does not say which CPU a thread was on, it is shown on the first that is free.
	const running = where((span) => span.state === 'running');
	const unplaced = running.filter((span) => span.cpu === undefined || !cpus.includes(span.cpu));
	fill(column(1), cpus.length, HEADING_HEIGHT + chipHeight + GAP, HEADING_HEIGHT + LEAST_CHIP_HEIGHT + GAP).forEach((room, i) => {
		const own = running.filter((span) => span.cpu === cpus[i]);
		seat({ kind: 'core', id: cpus[i], ...room }, [...own, ...unplaced.splice(0, i === cpus.length - 1 ? unplaced.length : +!own.length)]);
	});
	fill(column(2), locks.length, height, 1).forEach((room, i) =>
		seat({ kind: 'lock', id: locks[i], ...room }, where((span) => span.lock === locks[i]), HEADING_HEIGHT + 20),
	);
	seat({ kind: 'thread', ...last, height: split - GAP }, where((span) => span.state === 'lock' || span.state === 'thread'));
	seat({ kind: 'outside', ...last, y: split, height: height - split }, where(() => true));
	return stage;
}
