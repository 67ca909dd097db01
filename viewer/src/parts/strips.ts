// Rows of a timeline as the server sums them (see src/serve/strip.h), and how they are painted.
import { decodeBytes } from '../data';
import * as format from '../format';
import type { Theme } from '../theme';
import { ticks } from './canvas';
import type { Range } from './navigation';

/** In the server's order. Each is a colour of the theme, and what it means. */
export const ACTIVITIES = [
	['running', 'running'],
	['runnable', 'waiting for a core'],
	['lock', 'waiting for a lock'],
	['unexplained', 'unexplained'],
	['outside', 'sleep or I/O'],
	['waiting', 'waiting for a thread'],
] as const;

export const ACTIVITY_LEGEND = [0, 1, 2, 5, 4, 3].map((i) => [`var(--${ACTIVITIES[i][0]})`, ACTIVITIES[i][1]] as const);
export const PATH_LEGEND = ['var(--critical)', 'critical path'] as const;

const LEVELS = 15;
const IS_CHOSEN = 1 << 24;
const FADED = 0.25;
// Below this height the shares cannot be stacked, and are blended.
const STACKED_HEIGHT = 7;

export interface StripRow {
	id: number;
	pixels: string;
}

export interface Strips<R extends StripRow = StripRow> {
	from_ns: number;
	to_ns: number;
	width: number;
	rows: R[];
	/** Runs of the row that is on the critical path. */
	path?: number[];
}

/** Where a row goes on the canvas. */
export interface Place {
	top: number;
	height: number;
}

/** From a time to a canvas's x. */
export type Scale = (ns: number) => number;

export function scaleOf({ from, to }: Range, left: number, width: number): Scale {
	return (ns) => left + ((ns - from) / (to - from)) * width;
}

/** Calls back with each run's number and its ends in time. */
export function eachRun(strips: Strips, runs: number[], visit: (value: number, from: number, to: number) => void) {
	const pixelNs = (strips.to_ns - strips.from_ns) / strips.width;
	for (let i = 0, x = 0; i < runs.length; x += runs[i + 1], i += 2)
		visit(runs[i], strips.from_ns + x * pixelNs, strips.from_ns + (x + runs[i + 1]) * pixelNs);
}

function unpack(row: StripRow, width: number): Uint32Array {
	const bytes = decodeBytes(row.pixels);
	const pixels = new Uint32Array(width);
	for (let i = 0, x = 0; i < bytes.length; i += 4) {
		const value = bytes[i] | (bytes[i + 1] << 8) | (bytes[i + 2] << 16) | (bytes[i + 3] & 128 ? IS_CHOSEN : 0);
		for (const end = x + (bytes[i + 3] & 127); x < end; x++) pixels[x] = value;
	}
	return pixels;
}

const levelOf = (pixel: number, activity: number) => (pixel >> (4 * activity)) & LEVELS;
const channels = (colour: string) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
const abgr = ([red, green, blue]: number[], alpha: number) => red | (green << 8) | (blue << 16) | ((alpha * 255) << 24);

/** The colours of one pixel's column, from the top. */
function column(pixel: number, palette: number[][], height: number, opacity: number): Int32Array {
	const colours = new Int32Array(height);
	const sums = [0, 0, 0];
	let used = 0;
	palette.forEach((colour, activity) => {
		const level = levelOf(pixel, activity);
		if (height > 1) colours.fill(abgr(colour, opacity), LEVELS - used - level, LEVELS - used);
		colour.forEach((part, i) => (sums[i] += part * level));
		used += level;
	});
	if (height === 1 && used) colours[0] = abgr(sums.map((sum) => sum / used), (opacity * used) / LEVELS);
	return colours;
}

/** One answer as a bitmap, which is stretched to follow a pan or a zoom until the next answer comes. */
export class Picture<R extends StripRow = StripRow> {
	private readonly indexes = new Map<number, number>();
	private readonly pixels: Uint32Array[];
	private readonly bitmap = document.createElement('canvas');
	private painted?: { theme: Theme; height: number };

	/** With `fades`, all but the selected function is pale. */
	constructor(readonly strips: Strips<R>, private readonly fades = false) {
		strips.rows.forEach((row, index) => this.indexes.set(row.id, index));
		this.pixels = strips.rows.map((row) => unpack(row, strips.width));
	}

	row(id: number): R | undefined {
		return this.strips.rows[this.indexes.get(id) ?? -1];
	}

	private pixelAt(id: number, ns: number): number {
		const { from_ns, to_ns, width } = this.strips;
		return this.pixels[this.indexes.get(id) ?? -1]?.[Math.floor(((ns - from_ns) / (to_ns - from_ns)) * width)] ?? 0;
	}

	/** By activity. */
	sharesAt(id: number, ns: number): number[] {
		const pixel = this.pixelAt(id, ns);
		return ACTIVITIES.map((_, activity) => levelOf(pixel, activity) / LEVELS);
	}

	isFadedAt(id: number, ns: number): boolean {
		return this.fades && !(this.pixelAt(id, ns) & IS_CHOSEN);
	}

	private render(theme: Theme, height: number) {
		const { width } = this.strips;
		const image = new ImageData(width, height * this.pixels.length);
		const out = new Int32Array(image.data.buffer);
		const palette = ACTIVITIES.map(([name]) => channels(theme[name]));
		const columns = new Map<number, Int32Array>();
		this.pixels.forEach((pixels, index) => {
			let colours: Int32Array | undefined;
			for (let x = 0; x < width; x++) {
				const pixel = pixels[x];
				if (!colours || pixel !== pixels[x - 1]) {
					colours = columns.get(pixel) ?? column(pixel, palette, height, this.fades && !(pixel & IS_CHOSEN) ? FADED : 1);
					columns.set(pixel, colours);
				}
				for (let y = 0, at = index * height * width + x; y < height; y++, at += width) out[at] = colours[y];
			}
		});
		Object.assign(this.bitmap, { width, height: image.height });
		this.bitmap.getContext('2d')?.putImageData(image, 0, 0);
		this.painted = { theme, height };
	}

	paint(context: CanvasRenderingContext2D, theme: Theme, scale: Scale, id: number, place: Place) {
		const index = this.indexes.get(id);
		if (index === undefined) return;
		const height = place.height < STACKED_HEIGHT ? 1 : LEVELS;
		if (this.painted?.theme !== theme || this.painted.height !== height) this.render(theme, height);
		const { from_ns, to_ns, width } = this.strips;
		// Only the visible part is stretched, since a deep zoom would make the whole too wide for a canvas.
		const [left, pixel] = [scale(from_ns), (scale(to_ns) - scale(from_ns)) / width];
		const first = Math.max(Math.floor(-left / pixel), 0);
		const count = Math.min(Math.ceil((context.canvas.width - left) / pixel), width) - first;
		if (count <= 0) return;
		context.imageSmoothingEnabled = pixel < 0.9;
		context.drawImage(this.bitmap, first, index * height, count, height, left + first * pixel, place.top, count * pixel, place.height);
	}
}

/** A line under the rows that it passes through, joined from row to row unless that would hide them. */
export function paintPath(context: CanvasRenderingContext2D, theme: Theme, scale: Scale, strips: Strips, placeOf: (id: number) => Place | undefined) {
	const runs = strips.path ?? [];
	const isJoined = runs.length / 2 < strips.width / 10;
	let lastY: number | undefined;
	eachRun(strips, runs, (id, from, to) => {
		const place = placeOf(id);
		const thickness = place && place.height >= 12 ? 3 : 1;
		const y = place && place.top + place.height - 1;
		context.fillStyle = theme.critical;
		if (y !== undefined) context.fillRect(scale(from), y, scale(to) - scale(from), thickness);
		context.fillStyle = theme.critical + '50';
		if (y !== undefined && lastY !== undefined && isJoined) context.fillRect(Math.round(scale(from)), Math.min(y, lastY), 1, Math.abs(y - lastY) + 1);
		lastY = y;
	});
}

/** Faint lines from `top` to `bottom` at round times. With `labelY`, their labels too. */
export function paintGrid(context: CanvasRenderingContext2D, theme: Theme, scale: Scale, range: Range, top: number, bottom: number, labelY?: number) {
	const right = scale(range.to);
	const { step, values } = ticks(range.from, range.to, (right - scale(range.from)) / 100);
	for (const ns of values) {
		const x = Math.round(scale(ns));
		context.fillStyle = theme.line;
		context.fillRect(x, top, 1, bottom - top);
		context.fillStyle = theme.dim;
		const label = format.moment(ns, step);
		if (labelY !== undefined && x + 4 + context.measureText(label).width < right) context.fillText(label, x + 4, labelY);
	}
}

/** The stretch that is being marked, in pixels. */
export function paintMark(context: CanvasRenderingContext2D, theme: Theme, mark: Range, height: number) {
	context.fillStyle = theme.accent + '33';
	context.fillRect(mark.from, 0, mark.to - mark.from, height);
}
