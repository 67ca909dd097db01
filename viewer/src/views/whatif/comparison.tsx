// The recorded timeline, and the predicted one beneath it on the same axis.
import { useMemo, useState } from 'preact/hooks';
import { isExported, useData, useTrace } from '../../data';
import * as format from '../../format';
import { Canvas, type Draw } from '../../parts/canvas';
import { type Range, useNavigation, useRange } from '../../parts/navigation';
import { paintMark, Picture, type StripRow, type Strips } from '../../parts/strips';
import { LABEL_WIDTH, paintPair, RIGHT_MARGIN } from '../../parts/timeline_pair';
import { useSelection } from '../../state';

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
		const label = (id: number) => (trace.threads[id - 1] ? format.threadName(trace.threads[id - 1]) : 'added worker');
		const { scale, lower } = paintPair(context, theme, range, width, height, [
			{ title: 'Recorded', rows: ids, label, from: trace.from_ns, to: trace.to_ns, picture: recorded },
			{ title: 'Predicted', rows: forecast.rows.map(({ id }) => id), label, from: trace.from_ns, to: predictedEnd, picture: predicted },
		]);
		const [left, right] = [Math.max(scale(predictedEnd), LABEL_WIDTH), Math.min(scale(trace.from_ns + forecast.baseline_ns), LABEL_WIDTH + width)];
		if (right - left > 1) {
			context.fillStyle = theme.highlight;
			context.fillRect(left + 1, lower.top, right - left - 1, lower.bottom - lower.top);
			context.fillStyle = theme.accent;
			context.textAlign = 'center';
			const saved = `${forecast.is_sketch ? 'about ' : ''}${format.duration(forecast.baseline_ns - forecast.predicted_ns)} saved`;
			if (context.measureText(saved).width < right - left - 8) context.fillText(saved, (left + right) / 2, (lower.top + lower.bottom) / 2);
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
