import { isCutAt, type Trace } from '../../data';
import * as format from '../../format';
import { fillFitted } from '../../parts/canvas';
import { ACTIVITIES, eachRun, paintPath, type Picture, type Scale, type StripRow, type Strips } from '../../parts/strips';
import { regionColour, type Theme } from '../../theme';
import type { Moment } from './inspector';
import { LANE_HEIGHT, type Row } from './layout';

const MAX_ARROWS = 120;
export const MAX_MESSAGES = 500;
const TEXT_HEIGHT = 12;

/** Captions and lanes are boxes: each a start, an end and an index into the names. */
export interface TimelineRow extends StripRow {
	captions?: number[];
	lanes?: number[][];
	/** Each the waker, its time and the time of waking. Absent where there are too many to show. */
	wake_ups?: number[];
	/** The same for the MPI messages that it receives. */
	messages?: number[];
	/** For a core: runs of the thread on it. */
	threads?: number[];
}

export type TimelineData = Strips<TimelineRow> & { names?: string[] };

export interface Scene {
	context: CanvasRenderingContext2D;
	theme: Theme;
	trace: Trace;
	scale: Scale;
	width: number;
	picture: Picture<TimelineRow>;
	names: string[];
	visible: Row[];
	rowOf: (id: number) => Row | undefined;
	isSelected: (thread: number) => boolean;
}

export function triples(numbers: number[] = []): number[][] {
	return Array.from({ length: numbers.length / 3 }, (_, i) => numbers.slice(3 * i, 3 * i + 3));
}

function ends({ scale, width }: Scene, from: number, to: number) {
	return [Math.max(scale(from), 0), Math.min(scale(to), width)];
}

/** Black or white, whichever reads better on the colour. */
function inkOn(colour: string) {
	const [red, green, blue] = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
	return 0.3 * red + 0.59 * green + 0.11 * blue > 140 ? '#1b1f27' : '#ffffff';
}

function paintCaptions(scene: Scene, row: Row, captions?: number[]) {
	const { context, theme, picture } = scene;
	for (const [from, to, name] of triples(captions)) {
		const [left, right] = ends(scene, from, to);
		const middle = (Math.max(from, picture.strips.from_ns) + Math.min(to, picture.strips.to_ns)) / 2;
		const shares = picture.sharesAt(row.id, middle);
		const [activity] = ACTIVITIES[shares.indexOf(Math.max(...shares))];
		context.fillStyle = picture.isFadedAt(row.id, middle) || activity === 'waiting' ? theme.dim : inkOn(theme[activity]);
		fillFitted(context, scene.names[name], left + 4, row.top + row.height / 2, right - left - 6);
	}
}

function paintLanes(scene: Scene, row: Row, lanes: number[][] = []) {
	const { context, theme } = scene;
	lanes.slice(0, row.lanes).forEach((boxes, lane) => {
		const top = row.top + row.height + 3 + lane * LANE_HEIGHT;
		for (const [from, to, index] of triples(boxes)) {
			const [left, right] = ends(scene, from, to);
			const name = scene.names[index];
			context.fillStyle = (name ? regionColour(name) : theme.dim) + '60';
			context.fillRect(left, top, Math.max(right - left - 1, 1), LANE_HEIGHT - 1);
			context.fillStyle = theme.text;
			fillFitted(context, name, left + 3, top + LANE_HEIGHT / 2, right - left - 5);
		}
	});
}

function paintArrow(scene: Scene, fromThread: number, fromNs: number, toThread: number, toNs: number) {
	const { context, scale } = scene;
	const [from, to] = [scene.rowOf(fromThread), scene.rowOf(toThread)];
	if (!from || !to || from === to) return;
	const [x0, y0, x1] = [scale(fromNs), from.top + from.height / 2, scale(toNs)];
	const y1 = to.top > from.top ? to.top + 2 : to.top + to.height - 2;
	const angle = Math.atan2(y1 - y0, x1 - x0);
	context.beginPath();
	context.moveTo(x0, y0);
	context.lineTo(x1, y1);
	context.stroke();
	context.beginPath();
	context.arc(x0, y0, 1.8, 0, 2 * Math.PI);
	context.moveTo(x1, y1);
	for (const side of [-0.45, 0.45]) context.lineTo(x1 - 7 * Math.cos(angle + side), y1 - 7 * Math.sin(angle + side));
	context.fill();
}

type Arrow = [fromThread: number, fromNs: number, toThread: number, toNs: number];

/** Those that end in the visible rows: wake-ups and starts. Undefined if there are too many to show. */
export function arrowsOf(trace: Trace, picture: Picture<TimelineRow>, visible: Row[]): Arrow[] | undefined {
	const arrows: Arrow[] = [];
	for (const { id } of visible) {
		const [row, thread] = [picture.row(id), trace.threads[id - 1]];
		if (!row) continue;
		if (!row.wake_ups) return undefined;
		if (thread.parent && !isCutAt(trace, thread.from_ns)) arrows.push([thread.parent, thread.from_ns, id, thread.from_ns]);
		for (const [waker, wakerNs, wokenNs] of triples(row.wake_ups)) arrows.push([waker, wakerNs, id, wokenNs]);
	}
	return arrows;
}

/** Those that arrive in the visible rows. Undefined if there are too many to show. */
export function messagesOf(picture: Picture<TimelineRow>, visible: Row[]): Arrow[] | undefined {
	const rows = visible.flatMap(({ id }) => picture.row(id) ?? []);
	if (rows.some((row) => !row.messages)) return undefined;
	return rows.flatMap((row) => triples(row.messages).map(([sender, sentNs, arrivedNs]): Arrow => [sender, sentNs, row.id, arrivedNs]));
}

export function fewArrows(arrows: Arrow[] | undefined, from: number, to: number, most = MAX_ARROWS): Arrow[] | undefined {
	const shown = arrows?.filter(([, fromNs, , toNs]) => toNs >= from && fromNs <= to);
	return shown && shown.length <= most ? shown : undefined;
}

export function paintThreads(scene: Scene, showsPath: boolean, arrows: Arrow[] = [], messages: Arrow[] = []) {
	const { context, theme, scale, picture } = scene;
	for (const row of scene.visible) {
		context.globalAlpha = scene.isSelected(row.id) ? 1 : 0.3;
		picture.paint(context, theme, scale, row.id, row);
		if (row.height >= TEXT_HEIGHT) paintCaptions(scene, row, picture.row(row.id)?.captions);
		paintLanes(scene, row, picture.row(row.id)?.lanes);
	}
	context.globalAlpha = 0.55;
	context.fillStyle = context.strokeStyle = theme.text;
	// A message that ended a wait stands for that wake-up too.
	const sent = new Set(messages.map((message) => message.slice(0, 3).join()));
	for (const arrow of arrows) if (!sent.has(arrow.slice(0, 3).join())) paintArrow(scene, ...arrow);
	context.globalAlpha = 1;
	if (showsPath) paintPath(context, theme, scale, picture.strips, scene.rowOf);
	context.fillStyle = context.strokeStyle = theme.message;
	context.lineWidth = 2;
	for (const message of messages) paintArrow(scene, ...message);
}

/** Each pixel has the colour of a thread that ran in it, and is as high as the core was busy. */
export function paintCores(scene: Scene) {
	const { context, theme, scale, picture, trace } = scene;
	for (const row of scene.visible) {
		picture.paint(context, theme, scale, row.id, row);
		eachRun(picture.strips, picture.row(row.id)?.threads ?? [], (thread, from, to) => {
			const [left, right] = ends(scene, from, to);
			if (!thread || left >= right) return;
			const colour = scene.isSelected(thread) ? theme.series[(thread - 1) % theme.series.length] : theme.waiting;
			context.globalCompositeOperation = 'source-atop';
			context.fillStyle = colour;
			context.fillRect(left, row.top, right - left, row.height);
			context.globalCompositeOperation = 'source-over';
			if (row.height < TEXT_HEIGHT || picture.sharesAt(row.id, (from + to) / 2)[0] < 0.8) return;
			context.fillStyle = inkOn(colour);
			fillFitted(context, format.threadName(trace.threads[thread - 1]), left + 4, row.top + row.height / 2, right - left - 6);
		});
	}
}

export function paintPicked(scene: Scene, moment: Moment) {
	const { context, theme } = scene;
	const row = scene.rowOf(moment.thread);
	if (!row) return;
	const [left, right] = ends(scene, moment.from_ns, moment.to_ns);
	context.fillStyle = context.strokeStyle = theme.text;
	context.lineWidth = 2;
	if (left <= right) context.strokeRect(left - 1, row.top - 1, right - left + 2, row.height + 2);
	if (moment.waker) paintArrow(scene, moment.waker.thread, moment.waker.time_ns, moment.thread, moment.to_ns);
}
