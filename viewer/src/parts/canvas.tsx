import type { JSX, RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { type Theme, useTheme } from '../theme';

export interface Size {
	width: number;
	height: number;
}

/** The element's inner size in CSS pixels, kept up to date; zeros at the first render. */
export function useSize(element: RefObject<HTMLElement>): Size {
	const [size, setSize] = useState({ width: 0, height: 0 });
	useLayoutEffect(() => {
		const target = element.current;
		if (!target) return undefined;
		const measure = () => {
			const { clientWidth: width, clientHeight: height } = target;
			setSize((old) => (old.width === width && old.height === height ? old : { width, height }));
		};
		const observer = new ResizeObserver(() => requestAnimationFrame(measure));
		observer.observe(target);
		measure();
		return () => observer.disconnect();
	}, [element]);
	return size;
}

export type Draw = (context: CanvasRenderingContext2D, size: Size, theme: Theme) => void;

interface Props extends Omit<JSX.HTMLAttributes<HTMLDivElement>, 'ref'> {
	/** Called whenever it, the size or the theme changes: on a clear canvas, in CSS pixels, with the theme's font. */
	draw: Draw;
	/** What it shows, for those who cannot see it. */
	label: string;
	/** Without one, it takes the room that is left in its column. */
	height?: number;
	onSize?: (size: Size) => void;
}

/** A canvas as wide as its parent, sharp at any pixel ratio. In pointer events, offsetX and offsetY are its pixels. */
export function Canvas({ draw, label, height, onSize, ...rest }: Props) {
	const box = useRef<HTMLDivElement>(null);
	const canvas = useRef<HTMLCanvasElement>(null);
	const size = useSize(box);
	const theme = useTheme();
	useLayoutEffect(() => onSize?.(size), [size]);
	useLayoutEffect(() => {
		const context = canvas.current?.getContext('2d');
		if (!context || !size.width || !size.height) return;
		context.canvas.width = Math.round(size.width * devicePixelRatio);
		context.canvas.height = Math.round(size.height * devicePixelRatio);
		context.scale(devicePixelRatio, devicePixelRatio);
		context.font = theme.font;
		context.textBaseline = 'middle';
		draw(context, size, theme);
	}, [draw, size, theme]);
	return (
		<div ref={box} class="canvas" style={height === undefined ? undefined : { height, flex: 'none' }} {...rest}>
			<canvas ref={canvas} role="img" aria-label={label} />
		</div>
	);
}

/** Draws as much of the text as fits, with an ellipsis. */
export function fillFitted(context: CanvasRenderingContext2D, text: string, x: number, y: number, width: number) {
	if (width < 16) return;
	let fitted = text.slice(0, Math.ceil(width / 3));
	for (let length = fitted.length, measured; (measured = context.measureText(fitted).width) > width; ) {
		length = Math.min(length - 1, Math.floor((length * width) / measured));
		if (length < 4) return;
		fitted = text.slice(0, length) + '…';
	}
	context.fillText(fitted, x, y);
}

/** About `wanted` round values from `low` to `high`, for an axis. */
export function ticks(low: number, high: number, wanted: number): { step: number; values: number[] } {
	const rough = (high - low) / Math.max(wanted, 1);
	const power = 10 ** Math.floor(Math.log10(rough));
	const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
	const first = Math.ceil(low / step);
	const length = step > 0 ? Math.floor(high / step + 1e-9) - first + 1 : 0;
	return { step, values: Array.from({ length }, (_, i) => (first + i) * step) };
}
