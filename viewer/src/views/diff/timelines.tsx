// The typical run of each side, the good one above the bad one.
import { useMemo, useState } from 'preact/hooks';
import { isExported, type Trace, useData, useTrace } from '../../data';
import * as format from '../../format';
import { Canvas, type Draw } from '../../parts/canvas';
import { type Range, useNavigation, useRange } from '../../parts/navigation';
import { paintMark, Picture, type Strips } from '../../parts/strips';
import { type Half, LABEL_WIDTH, paintPair, RIGHT_MARGIN } from '../../parts/timeline_pair';
import { useSelection } from '../../state';

const MOST_ROWS = 60;

/** One wait of the bad run. */
export interface Stall {
	tid: number;
	from_ns: number;
	to_ns: number;
}

function useHalf(side: 'good' | 'bad', trace: Trace, range: Range, width: number, tid?: number): Half {
	const rows = useMemo(() => {
		const busiest = [...trace.threads].sort((a, b) => +(b.tid === tid) - +(a.tid === tid) || b.running_ns - a.running_ns).slice(0, MOST_ROWS);
		return busiest.map(({ number }) => number).sort((a, b) => a - b);
	}, [trace, tid]);
	const detail = isExported ? {} : { rows, bare: 1 };
	const { data } = useData<Strips>('timeline', width ? { ...range, width, ...detail, side: side === 'good' ? side : undefined } : null, true);
	const picture = useMemo(() => data && new Picture(data), [data]);
	const title = format.capital(side) + (rows.length < trace.threads.length ? `: the ${rows.length} busiest` : '');
	return { title, rows, label: (id) => format.threadName(trace.threads[id - 1]), from: trace.from_ns, to: trace.to_ns, picture };
}

export function Timelines({ good, stall }: { good: Trace; stall?: Stall }) {
	const bad = useTrace();
	const selected = useRange();
	const range = useSelection().to === undefined ? { ...selected, to: Math.max(selected.to, good.to_ns) } : selected;
	const [width, setWidth] = useState(0);
	const [mark, setMark] = useState<Range>();
	const halves: [Half, Half] = [useHalf('good', good, range, width), useHalf('bad', bad, range, width, stall?.tid)];
	const navigation = useNavigation(range, LABEL_WIDTH, width, { wheelZooms: true, onMark: setMark });
	const draw: Draw = (context, { height }, theme) => {
		const { scale, lower } = paintPair(context, theme, range, width, height, halves);
		const place = lower.places.get(bad.threads.find(({ tid }) => tid === stall?.tid)?.number ?? 0);
		if (stall && place && stall.to_ns > range.from && stall.from_ns < range.to) {
			const [left, right] = [Math.max(scale(stall.from_ns), LABEL_WIDTH), Math.min(scale(stall.to_ns), LABEL_WIDTH + width)];
			context.strokeStyle = theme.slower;
			context.lineWidth = 2;
			context.strokeRect(left - 1, place.top - 1, right - left + 2, place.height + 2);
		}
		if (mark) paintMark(context, theme, mark, height);
	};
	return (
		<Canvas
			label="The timeline of the good run, and that of the bad one beneath it"
			draw={draw}
			onSize={(size) => setWidth(Math.max(size.width - LABEL_WIDTH - RIGHT_MARGIN, 0))}
			{...navigation}
		/>
	);
}
