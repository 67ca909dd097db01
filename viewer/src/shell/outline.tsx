// The whole run in small, above every view: how many threads ran, and which time is selected.
import { useRef } from 'preact/hooks';
import { useData, useTrace } from '../data';
import { Canvas, type Draw } from '../parts/canvas';
import { selectRange, useRange } from '../parts/navigation';
import { scaleOf } from '../parts/strips';

const WIDTH = 360;

export function Outline() {
	const trace = useTrace();
	const range = useRange();
	const { data } = useData<{ running: number[]; runnable: number[] }>('outline', { width: WIDTH });
	const whole = { from: trace.from_ns, to: trace.to_ns };
	const isWhole = range.to - range.from >= whole.to - whole.from;
	const press = useRef<{ ns: number; moves?: typeof range }>();
	const timeAt = (event: PointerEvent) => whole.from + Math.max(Math.min(event.offsetX / WIDTH, 1), 0) * (whole.to - whole.from);

	const draw: Draw = (context, { height }, theme) => {
		const { running = [], runnable = [] } = data ?? {};
		const top = Math.max(...running.map((each, x) => Math.min(each + runnable[x], 2 * trace.cores)), 1);
		for (const colour of ['runnable', 'running'] as const) {
			context.fillStyle = theme[colour];
			context.beginPath();
			running.forEach((each, x) => {
				const filled = (height * (colour === 'running' ? each : each + runnable[x])) / top;
				context.rect((x * WIDTH) / running.length, height - filled, WIDTH / running.length, filled);
			});
			context.fill();
		}
		if (isWhole) return;
		const [left, right] = [range.from, range.to].map(scaleOf(whole, 0, WIDTH));
		context.fillStyle = theme.panel + 'c0';
		context.fillRect(0, 0, left, height);
		context.fillRect(right, 0, WIDTH - right, height);
		context.strokeStyle = theme.text;
		context.strokeRect(left, 0.5, right - left, height - 1);
	};
	const onPointerDown = (event: PointerEvent) => {
		const ns = timeAt(event);
		(event.target as Element).setPointerCapture(event.pointerId);
		press.current = { ns, moves: !isWhole && range.from <= ns && ns <= range.to ? range : undefined };
	};
	const onPointerMove = (event: PointerEvent) => {
		if (!press.current) return;
		const [{ ns, moves }, now] = [press.current, timeAt(event)];
		if (moves) selectRange(trace, { from: moves.from + now - ns, to: moves.to + now - ns });
		else if (now !== ns) selectRange(trace, { from: Math.min(ns, now), to: Math.max(ns, now) });
	};
	return (
		<div class="outline" style={{ width: WIDTH }} title="Threads running, and waiting for a core, over the whole run. Drag to select a time.">
			<Canvas label="Running threads over the whole run" {...{ draw, onPointerDown, onPointerMove }} onPointerUp={() => (press.current = undefined)} />
		</div>
	);
}
