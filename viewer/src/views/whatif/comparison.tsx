// The recorded timeline, and the predicted one beneath it on the same axis.
import { useMemo, useState } from 'preact/hooks';
import { isExported, useData, useTrace } from '../../data';
import * as format from '../../format';
import { Canvas, type Draw, fillFitted } from '../../parts/canvas';
import { type Range, useNavigation, useRange } from '../../parts/navigation';
import { paintGrid, paintMark, paintPath, Picture, scaleOf, type StripRow, type Strips } from '../../parts/strips';
import { useSelection } from '../../state';

const LABEL_WIDTH = 164;
const RIGHT_MARGIN = 12;
const AXIS_HEIGHT = 22;
const TITLE_HEIGHT = 26;
const MOST_PITCH = 68;

export interface Forecast extends Strips<StripRow & { thread: number }> {
	baseline_ns: number;
	predicted_ns: number;
	/** From the coarse model, not from a replay. */
	is_sketch?: boolean;
}

export function Comparison({ forecast, width, onWidth }: { forecast?: Forecast; width: number; onWidth: (width: number) => void }) {
	const trace = useTrace();
	const selection = useSelection();
	const selected = useRange();
	const [mark, setMark] = useState<Range>();
	const ids = forecast?.rows.filter(({ id, thread }) => id === thread).map(({ id }) => id) ?? [];
	const detail = isExported ? {} : { rows: ids, bare: 1 };
	const { data } = useData<Strips>('timeline', ids.length && width ? { ...selected, width, ...detail } : null, true);
	const recorded = useMemo(() => data && new Picture(data), [data]);
	const predicted = useMemo(() => forecast && new Picture(forecast), [forecast]);
	const predictedEnd = trace.from_ns + (forecast?.predicted_ns ?? 0);
	const range = selection.to === undefined ? { ...selected, to: Math.max(selected.to, predictedEnd) } : selected;
	const navigation = useNavigation(range, LABEL_WIDTH, width, { wheelZooms: true, onMark: setMark });

	const draw: Draw = (context, { height }, theme) => {
		if (!forecast) return;
		const scale = scaleOf(range, LABEL_WIDTH, width);
		const room = (height - AXIS_HEIGHT - 2 * TITLE_HEIGHT - 12) / (ids.length + forecast.rows.length);
		const pitch = Math.max(Math.min(Math.floor(room), MOST_PITCH), 1);
		const gap = pitch >= 20 ? 5 : pitch >= 10 ? 3 : +(pitch > 3);
		const label = (id: number) => (trace.threads[id - 1] ? format.threadName(trace.threads[id - 1]) : 'added worker');
		const paintHalf = (title: string, top: number, rows: number[], end: number, picture?: Picture) => {
			const places = new Map(rows.map((id, i) => [id, { top: top + TITLE_HEIGHT + i * pitch, height: pitch - gap }]));
			const bottom = top + TITLE_HEIGHT + rows.length * pitch;
			context.fillStyle = theme.text;
			context.font = `600 ${theme.font}`;
			context.fillText(title, 12, top + TITLE_HEIGHT / 2);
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
			context.fillRect(Math.round(scale(end)) - 1, top + 6, 1.5, bottom - top - 6);
			context.textAlign = 'right';
			context.fillText(format.duration(end - trace.from_ns), scale(end) - 6, top + TITLE_HEIGHT / 2 + 1);
			context.restore();
			return bottom;
		};
		paintGrid(context, theme, scale, range, 4, height, AXIS_HEIGHT / 2);
		const middle = paintHalf('Recorded', AXIS_HEIGHT, ids, trace.to_ns, recorded) + 6;
		const bottom = paintHalf('Predicted', middle, forecast.rows.map(({ id }) => id), predictedEnd, predicted);
		const [left, right] = [Math.max(scale(predictedEnd), LABEL_WIDTH), Math.min(scale(trace.from_ns + forecast.baseline_ns), LABEL_WIDTH + width)];
		if (right - left > 1) {
			context.fillStyle = theme.highlight;
			context.fillRect(left + 1, middle + TITLE_HEIGHT, right - left - 1, bottom - middle - TITLE_HEIGHT - gap);
			context.fillStyle = theme.accent;
			context.textAlign = 'center';
			const saved = `${forecast.is_sketch ? 'about ' : ''}${format.duration(forecast.baseline_ns - forecast.predicted_ns)} saved`;
			if (context.measureText(saved).width < right - left - 8) context.fillText(saved, (left + right) / 2, (middle + TITLE_HEIGHT + bottom) / 2);
		}
		if (mark) paintMark(context, theme, mark, height);
	};
	return (
		<Canvas
			label="The recorded timeline, and the predicted one beneath it"
			draw={draw}
			onSize={(size) => onWidth(Math.max(size.width - LABEL_WIDTH - RIGHT_MARGIN, 0))}
			{...navigation}
		/>
	);
}
