// Amounts stacked over time. Dragging across it selects that time.
import type { ComponentChildren } from 'preact';
import { useCallback, useState } from 'preact/hooks';
import { useTrace } from '../data';
import * as format from '../format';
import { Canvas, type Draw, type Size, ticks } from '../parts/canvas';
import { Tooltip } from '../parts/controls';
import { select, useSelection } from '../state';
import type { Colours, Theme } from '../theme';

export interface Layer {
	colour: keyof Colours;
	values: number[];
}

export interface Plot {
	/** What the values cover, in equal parts. */
	from: number;
	to: number;
	/** From the bottom up. */
	layers: Layer[];
	/** Drawn over them, from the bottom. */
	inset?: Layer;
	level?: { value: number; caption: string };
	/** The axis ends here, even if some values are higher. */
	ceiling?: number;
	/** Stretches to mark. */
	marks?: { from_ns: number; to_ns: number }[];
}

export const CHART_MARGIN = { left: 46, right: 16, top: 16, bottom: 24 };

function paint(context: CanvasRenderingContext2D, plot: Plot, [from, to]: number[], { width, height }: Size, theme: Theme) {
	const { left, right, top, bottom } = CHART_MARGIN;
	const count = plot.layers[0].values.length;
	const stacks = plot.layers.map((_, upTo) => plot.layers[0].values.map((_, bin) => plot.layers.slice(0, upTo + 1).reduce((sum, layer) => sum + layer.values[bin], 0)));
	const peak = Math.max(1, plot.level?.value ?? 0, ...stacks[stacks.length - 1]);
	const highest = Math.ceil(Math.min(peak, plot.ceiling ?? peak) - 0.005);
	const x = (time: number) => left + ((time - from) / (to - from)) * (width - left - right);
	const y = (value: number) => height - bottom - (value / highest) * (height - top - bottom);
	const area = (values: number[], colour: string) => {
		const edge = (bin: number) => x(plot.from + ((plot.to - plot.from) * bin) / count);
		context.beginPath();
		context.moveTo(edge(0), y(0));
		values.forEach((value, bin) => [bin, bin + 1].forEach((side) => context.lineTo(edge(side), y(Math.min(value, highest)))));
		context.lineTo(edge(count), y(0));
		context.fillStyle = colour;
		context.fill();
	};

	context.textAlign = 'right';
	for (const value of ticks(0, highest, Math.min(highest, (height - top - bottom) / 36)).values) {
		context.fillStyle = theme.line;
		context.fillRect(left, Math.round(y(value)), width - left - right, 1);
		context.fillStyle = theme.dim;
		context.fillText(format.number(value), left - 8, y(value));
	}
	context.textAlign = 'center';
	const { step, values } = ticks(from, to, width / 130);
	for (const time of values) {
		context.fillRect(Math.round(x(time)), y(0), 1, 4);
		if (x(time) < width - 28) context.fillText(format.moment(time, step), x(time), y(0) + 14);
	}

	context.beginPath();
	context.rect(left, 0, width - left - right, height - bottom);
	context.clip();
	for (let i = stacks.length; i--; ) area(stacks[i], theme[plot.layers[i].colour]);
	if (plot.inset) area(plot.inset.values, theme[plot.inset.colour]);
	context.fillStyle = theme.text;
	for (const mark of plot.marks ?? []) context.fillRect(x(mark.from_ns), 2, Math.max(x(mark.to_ns) - x(mark.from_ns), 0.3), top - 7);
	if (!plot.level) return;
	const { value, caption } = plot.level;
	for (let dash = left; dash < width - right; dash += 9) context.fillRect(dash, Math.round(y(value)), 5, 1);
	const room = context.measureText(caption).width + 10;
	const tagTop = Math.min(y(value), y(0) - 17);
	context.fillRect(width - right - room, tagTop, room, 17);
	context.fillStyle = theme.background;
	context.fillText(caption, width - right - room / 2, tagTop + 9);
}

interface Props {
	plot: Plot;
	label: string;
	height: number;
	describe: (bin: number) => ComponentChildren;
}

export function TimeChart({ plot, label, height, describe }: Props) {
	const trace = useTrace();
	const { from = trace.from_ns, to = trace.to_ns } = useSelection();
	const [pointer, setPointer] = useState<{ time: number; offset: number; x: number; y: number }>();
	const [start, setStart] = useState<typeof pointer>();
	const draw: Draw = useCallback((context, size, theme) => paint(context, plot, [from, to], size, theme), [plot, from, to]);
	const locate = ({ currentTarget, offsetX, clientX, clientY }: PointerEvent & { currentTarget: HTMLElement }) => {
		const length = currentTarget.clientWidth - CHART_MARGIN.left - CHART_MARGIN.right;
		const along = Math.min(Math.max(offsetX - CHART_MARGIN.left, 0), length);
		return { time: from + ((to - from) * along) / length, offset: along + CHART_MARGIN.left, x: clientX, y: clientY };
	};
	const count = plot.layers[0].values.length;
	const bin = pointer ? Math.floor(((pointer.time - plot.from) / (plot.to - plot.from)) * count) : -1;
	const other = start ?? pointer;
	return (
		<div style={{ position: 'relative', flex: 'none', cursor: 'crosshair' }}>
			<Canvas
				draw={draw}
				label={label}
				height={height}
				onPointerDown={(event) => (event.currentTarget.setPointerCapture(event.pointerId), setStart(locate(event)))}
				onPointerMove={(event) => setPointer(locate(event))}
				onPointerLeave={() => setPointer(undefined)}
				onPointerUp={(event) => {
					const end = locate(event);
					if (start && Math.abs(end.offset - start.offset) > 3) select({ from: Math.min(start.time, end.time), to: Math.max(start.time, end.time) });
					setStart(undefined);
				}}
				onDblClick={() => select({ from: undefined, to: undefined })}
			/>
			{pointer && other && (
				<i style={{ position: 'absolute', top: 0, bottom: CHART_MARGIN.bottom, left: Math.min(pointer.offset, other.offset), width: Math.abs(pointer.offset - other.offset) + 1, background: 'var(--text)', opacity: start ? 0.2 : 0.6, pointerEvents: 'none' }} />
			)}
			{pointer && !start && bin >= 0 && bin < count && (
				<Tooltip x={pointer.x} y={pointer.y}><b>{format.moment(pointer.time, (to - from) / count)}</b>{describe(bin)}</Tooltip>
			)}
		</div>
	);
}
