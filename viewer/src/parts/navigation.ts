// Moving through time. What a timeline shows is the selected time, so panning and zooming hold in every view.
import { useRef } from 'preact/hooks';
import { type Trace, useTrace } from '../data';
import { useKeys } from '../keys';
import { select, useSelection } from '../state';

export interface Range {
	from: number;
	to: number;
}

const SHORTEST_NS = 1000;
const KEY_ZOOM = 1.4;
const KEY_PAN = 0.15;
const DRAG_PIXELS = 4;

export const NAVIGATION_KEYS: [string, string][] = [
	['W  S', 'Zoom in and out, around the pointer; so does Ctrl with the wheel'],
	['A  D', 'Pan; so does dragging'],
	['Shift, drag', 'Zoom to a stretch of time'],
];

function within(trace: Trace, { from, to }: Range): Range {
	const length = Math.min(Math.max(to - from, SHORTEST_NS), Math.max(trace.to_ns - trace.from_ns, 1));
	const start = Math.max(Math.min(from, trace.to_ns - length), trace.from_ns);
	return { from: start, to: start + length };
}

/** Selects the time, kept inside the run. */
export function selectRange(trace: Trace, wanted: Range) {
	const range = within(trace, wanted);
	select(range.to - range.from >= trace.to_ns - trace.from_ns ? { from: undefined, to: undefined } : range);
}

/** The selected time, or the whole run. */
export function useRange(): Range {
	const trace = useTrace();
	const { from = trace.from_ns, to = trace.to_ns } = useSelection();
	return within(trace, { from, to });
}

interface Gestures {
	/** A press that did not move. */
	onClick?: (x: number, y: number) => void;
	/** While a stretch is being marked, and undefined afterwards. */
	onMark?: (pixels: Range | undefined) => void;
	/** Whether the wheel zooms without Ctrl, as it may where there is nothing to scroll. */
	wheelZooms: boolean;
}

/** Handles WASD, and gives the handlers for a Canvas in which time runs from `left` over `width` pixels. */
export function useNavigation(shown: Range, left: number, width: number, gestures: Gestures) {
	const trace = useTrace();
	const pointer = useRef(0.5);
	const press = useRef<{ x: number; range: Range; marks: boolean; hasMoved: boolean }>();
	// Several events may come between two renders.
	const latest = useRef(shown);
	latest.current = shown;
	const share = (event: MouseEvent) => (event.offsetX - left) / width;
	const go = (range: Range) => selectRange(trace, (latest.current = within(trace, range)));
	const pan = (by: number, { from, to } = latest.current) => go({ from: from + by * (to - from), to: to + by * (to - from) });
	const zoom = (factor: number) => {
		const { from, to } = latest.current;
		const length = Math.max((to - from) * factor, SHORTEST_NS);
		const start = from + pointer.current * (to - from - length);
		go({ from: start, to: start + length });
	};
	useKeys({ w: () => zoom(1 / KEY_ZOOM), s: () => zoom(KEY_ZOOM), a: () => pan(-KEY_PAN), d: () => pan(KEY_PAN) });
	return {
		onWheel(event: WheelEvent) {
			const isSideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
			if (!isSideways && !event.ctrlKey && !gestures.wheelZooms) return;
			event.preventDefault();
			if (isSideways) pan(event.deltaX / width);
			else zoom(Math.exp(Math.max(Math.min(event.deltaY * (event.ctrlKey ? 0.01 : 0.003), 0.4), -0.4)));
		},
		onPointerDown(event: PointerEvent, marks = event.shiftKey) {
			if (event.button) return;
			(event.target as Element).setPointerCapture(event.pointerId);
			press.current = { x: event.offsetX, range: shown, marks, hasMoved: false };
		},
		onPointerMove(event: PointerEvent) {
			pointer.current = Math.max(Math.min(share(event), 1), 0);
			const now = press.current;
			if (!now || !(now.hasMoved ||= Math.abs(event.offsetX - now.x) >= DRAG_PIXELS)) return;
			if (now.marks) gestures.onMark?.({ from: Math.min(now.x, event.offsetX), to: Math.max(now.x, event.offsetX) });
			else pan((now.x - event.offsetX) / width, now.range);
		},
		onPointerUp(event: PointerEvent) {
			const now = press.current;
			press.current = undefined;
			if (now && !now.hasMoved) gestures.onClick?.(event.offsetX, event.offsetY);
			if (!now?.hasMoved || !now.marks) return;
			gestures.onMark?.(undefined);
			const [from, to] = [now.x, event.offsetX].sort((a, b) => a - b).map((x) => shown.from + ((x - left) / width) * (shown.to - shown.from));
			go({ from, to });
		},
	};
}
