// Two timelines, one beneath the other on the same axis.
import * as format from '../format';
import type { Theme } from '../theme';
import { fillFitted } from './canvas';
import type { Range } from './navigation';
import { paintGrid, paintPath, type Picture, scaleOf } from './strips';

export const LABEL_WIDTH = 164;
export const RIGHT_MARGIN = 12;
const AXIS_HEIGHT = 22;
const TITLE_HEIGHT = 26;
const MOST_PITCH = 68;

export interface Half {
	title: string;
	rows: number[];
	label: (id: number) => string;
	/** When its run began and ended. */
	from: number;
	to: number;
	picture?: Picture;
}

/** Gives the scale, and the top and bottom of each half's rows. */
export function paintPair(context: CanvasRenderingContext2D, theme: Theme, range: Range, width: number, height: number, halves: [Half, Half]) {
	const scale = scaleOf(range, LABEL_WIDTH, width);
	const room = (height - AXIS_HEIGHT - 2 * TITLE_HEIGHT - 12) / (halves[0].rows.length + halves[1].rows.length);
	const pitch = Math.max(Math.min(Math.floor(room), MOST_PITCH), 1);
	const gap = pitch >= 20 ? 5 : pitch >= 10 ? 3 : +(pitch > 3);
	const paintHalf = ({ title, rows, label, from, to, picture }: Half, top: number) => {
		const places = new Map(rows.map((id, i) => [id, { top: top + TITLE_HEIGHT + i * pitch, height: pitch - gap }]));
		const bottom = top + TITLE_HEIGHT + rows.length * pitch;
		context.fillStyle = theme.text;
		context.font = `600 ${theme.font}`;
		fillFitted(context, title, 12, top + TITLE_HEIGHT / 2, LABEL_WIDTH - 18);
		context.font = theme.font;
		context.fillStyle = theme.dim;
		if (pitch >= 11) places.forEach((place, id) => fillFitted(context, label(id), 12, place.top + place.height / 2, LABEL_WIDTH - 18));
		context.save();
		context.beginPath();
		context.rect(LABEL_WIDTH, top, width + 1, bottom - top + 3);
		context.clip();
		places.forEach((place, id) => picture?.paint(context, theme, scale, id, place));
		if (picture) paintPath(context, theme, scale, picture.strips, (id) => places.get(id));
		context.fillStyle = theme.text;
		context.fillRect(Math.round(scale(to)) - 1, top + 6, 1.5, bottom - top - 6);
		context.textAlign = 'right';
		context.fillText(format.duration(to - from), scale(to) - 6, top + TITLE_HEIGHT / 2 + 1);
		context.restore();
		return { top: top + TITLE_HEIGHT, bottom: bottom - gap, places };
	};
	paintGrid(context, theme, scale, range, 4, height, AXIS_HEIGHT / 2);
	const upper = paintHalf(halves[0], AXIS_HEIGHT);
	return { scale, upper, lower: paintHalf(halves[1], upper.bottom + gap + 6) };
}
