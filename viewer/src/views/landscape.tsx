import { useCallback, useMemo, useRef, useState } from 'preact/hooks';
import { useData, useTrace } from '../data';
import * as format from '../format';
import { useKeys } from '../keys';
import { Canvas, type Draw, type Size } from '../parts/canvas';
import { Await, Tooltip } from '../parts/controls';
import { select, useSelection, useSetting } from '../state';
import { useTheme } from '../theme';
import type { View } from '../view';
import { paintLandscape, rampColour } from './landscape_paint';
import { type Camera, pick, projectionOf, scaleOf } from './landscape_projection';
import { type Measure, MEASURES } from './measures';

interface Surface {
	measure: Measure;
	from_ns: number;
	to_ns: number;
	is_estimate: boolean;
	rows: { first: number; last: number; threads: number; values: number[] }[];
}

const CAMERAS: Record<string, Camera> = {
	Corner: { turn: 0.3, tilt: 0.68, zoom: 1 },
	Above: { turn: 0, tilt: Math.PI / 2, zoom: 1 },
	Front: { turn: 0, tilt: 0.3, zoom: 1 },
};
const clamp = (value: number, low: number, high: number) => Math.min(Math.max(value, low), high);

function useCamera(): [Camera, (camera: Camera) => void] {
	const [text, setText] = useSetting('landscape.camera', '');
	const [turn, tilt, zoom] = text.split(',').map(parseFloat);
	const camera = useMemo(() => (isFinite(turn + tilt + zoom) ? { turn, tilt, zoom } : CAMERAS.Corner), [text]);
	return [camera, (next) => setText([next.turn % (2 * Math.PI), clamp(next.tilt, 0.08, Math.PI / 2), clamp(next.zoom, 0.5, 4)].map((each) => each.toFixed(3)).join(','))];
}

function amount({ measure }: Surface, value: number) {
	return measure === 'waits' ? `${format.number(value)}/s` : `${format.number(100 * value)}%`;
}

function topOf(surface: Surface) {
	const { top, isCut } = scaleOf(surface.rows.flatMap((row) => row.values), surface.measure !== 'waits');
	return { top, caption: amount(surface, top) + (isCut ? ' or more' : '') };
}

function Terrain({ surface }: { surface: Surface }) {
	const trace = useTrace();
	const selection = useSelection();
	const [camera, setCamera] = useCamera();
	const [size, setSize] = useState<Size>({ width: 0, height: 0 });
	const [hover, setHover] = useState<{ surface: Surface; row: number; bin: number; x: number; y: number }>();
	const drag = useRef<{ x: number; y: number; camera: Camera; hasMoved: boolean }>();
	const pointed = hover?.surface === surface ? hover : undefined;
	const scene = useMemo(() => {
		const { top, caption } = topOf(surface);
		return {
			heights: surface.rows.map((row) => row.values.map((value) => Math.min(value / top, 1))),
			names: surface.rows.map((row) => format.threadName(trace.threads[row.first - 1]) + (row.threads > 1 ? ` +${row.threads - 1}` : '')),
			from: surface.from_ns,
			to: surface.to_ns,
			top: caption,
		};
	}, [surface]);
	const draw: Draw = useCallback(
		(context, { width, height }, theme) => paintLandscape(context, projectionOf(camera, width, height), { ...scene, pointedRow: pointed?.row }, theme),
		[scene, camera, pointed?.row],
	);
	const move = (turn: number, tilt: number, zoom = 1, from = camera) => setCamera({ turn: from.turn + turn, tilt: from.tilt + tilt, zoom: from.zoom * zoom });
	useKeys({ a: () => move(-0.1, 0), d: () => move(0.1, 0), w: () => move(0, 0.1), s: () => move(0, -0.1) });
	if (!surface.rows.length) return <p class="empty">No thread lives within the selection.</p>;

	const binTime = (bin: number) => scene.from + ((scene.to - scene.from) * bin) / scene.heights[0].length;
	const cellAt = (event: PointerEvent) => pick(projectionOf(camera, size.width, size.height), scene.heights, [event.offsetX, event.offsetY]);
	const choose = (event: PointerEvent) => {
		const cell = cellAt(event);
		if (!cell) return;
		const { first, last } = surface.rows[cell.row];
		const reach = scene.heights[0].length / 10;
		if (event.shiftKey) select({ from: Math.max(binTime(cell.bin - reach), scene.from), to: Math.min(binTime(cell.bin + 1 + reach), scene.to) });
		else select({ threads: (selection.threads ?? trace.threads.map((thread) => thread.number)).filter((number) => number >= first && number <= last) });
	};
	return (
		<>
			<Canvas
				draw={draw}
				label={`${MEASURES[surface.measure].caption}, by thread and time`}
				onSize={setSize}
				onPointerDown={(event) => {
					event.currentTarget.setPointerCapture(event.pointerId);
					drag.current = { x: event.clientX, y: event.clientY, camera, hasMoved: false };
				}}
				onPointerMove={(event) => {
					const start = drag.current;
					const cell = start ? undefined : cellAt(event);
					setHover(cell && { surface, ...cell, x: event.clientX, y: event.clientY });
					if (!start) return;
					const [dx, dy] = [event.clientX - start.x, event.clientY - start.y];
					start.hasMoved ||= Math.hypot(dx, dy) > 3;
					if (start.hasMoved) move(dx / 220, dy / 220, 1, start.camera);
				}}
				onPointerUp={(event) => {
					if (drag.current && !drag.current.hasMoved) choose(event);
					drag.current = undefined;
				}}
				onPointerLeave={() => setHover(undefined)}
				onWheel={(event) => move(0, 0, Math.exp(-event.deltaY / 900))}
			/>
			{pointed && (
				<Tooltip x={pointed.x} y={pointed.y}>
					<b>{scene.names[pointed.row]}</b> at {format.moment(binTime(pointed.bin), binTime(1) - binTime(0))}
					<div>{MEASURES[surface.measure].caption}: {amount(surface, surface.rows[pointed.row].values[pointed.bin])}</div>
					<div class="dim">Click to select the thread, Shift-click for the time</div>
				</Tooltip>
			)}
		</>
	);
}

function Landscape() {
	const selection = useSelection();
	const { isDark } = useTheme();
	const [wanted, setMeasure] = useSetting<Measure>('landscape.measure', 'running');
	const [, setCamera] = useCamera();
	const measure = wanted === 'function' && !selection.function ? 'running' : wanted;
	const loaded = useData<Surface>('landscape', { ...selection, function: measure === 'function' ? selection.function : undefined, measure });
	const surface = loaded.data;
	const caption = useMemo(() => surface && topOf(surface).caption, [surface]);
	const ramp = [0, 0.25, 0.5, 0.75, 1].map((height) => rampColour(isDark, height)).join(',');
	return (
		<>
			<div class="toolbar">
				<label>
					Height:{' '}
					<select value={measure} onChange={(event) => setMeasure(event.currentTarget.value as Measure)}>
						{Object.entries(MEASURES).map(([name, { caption }]) => <option value={name} disabled={name === 'function' && !selection.function}>{caption}</option>)}
					</select>
				</label>
				<span class="choice" role="group" aria-label="Look from">
					{Object.entries(CAMERAS).map(([name, camera]) => <button onClick={() => setCamera(camera)}>{name}</button>)}
				</span>
				<span class="dim">Drag to turn, scroll to zoom.</span>
				<span class="spacer" />
				{surface && (
					<span class="dim" role="status">
						{format.plural(surface.rows.reduce((sum, row) => sum + row.threads, 0), 'thread')}
						{(surface.rows.at(0)?.threads ?? 1) > 1 && `, the mean of ${surface.rows[0].threads} a row`}
						{surface.is_estimate && measure !== 'running' && ', estimated'}
						<span style={{ margin: '0 5px 0 20px' }}>0</span>
						<i style={{ display: 'inline-block', width: 110, height: 10, borderRadius: 2, background: `linear-gradient(to right, ${ramp})` }} /> {caption}
					</span>
				)}
			</div>
			<Await loaded={loaded}>{(data) => <Terrain surface={data} />}</Await>
		</>
	);
}

export const landscape: View = {
	id: 'landscape',
	title: 'Landscape',
	summary: 'What do hundreds of threads do over time, seen all at once?',
	component: Landscape,
	keys: [['Drag, W A S D', 'Turn the surface'], ['Click', 'Select a thread'], ['Shift-click', 'Select the time around a point']],
};
