// Curved arrows between things on a plane, as SVG paths.
export interface Point {
	x: number;
	y: number;
}

export interface Arrow {
	line: string;
	head: string;
	middle: Point;
}

function toward(from: Point, to: Point, distance: number): Point {
	const length = Math.hypot(to.x - from.x, to.y - from.y) || 1;
	return { x: from.x + ((to.x - from.x) * distance) / length, y: from.y + ((to.y - from.y) * distance) / length };
}

const text = ({ x, y }: Point) => `${x.toFixed(1)},${y.toFixed(1)}`;

/** A cubic curve from `start` whose head, sized for a line of that width, has its point at `tip`. */
export function curvedArrow(start: Point, first: Point, second: Point, tip: Point, width: number): Arrow {
	const size = 7 + 1.2 * width;
	const base = toward(tip, second, size);
	const [dx, dy] = [(tip.x - base.x) * 0.6, (tip.y - base.y) * 0.6];
	const mean = (axis: 'x' | 'y') => (start[axis] + 3 * first[axis] + 3 * second[axis] + base[axis]) / 8;
	return {
		line: `M${text(start)}C${text(first)} ${text(second)} ${text(base)}`,
		head: `M${text(tip)}L${text({ x: base.x - dy, y: base.y + dx })}L${text({ x: base.x + dy, y: base.y - dx })}Z`,
		middle: { x: mean('x'), y: mean('y') },
	};
}

export interface Disc extends Point {
	radius: number;
}

/** From the edge of one disc to that of another. It bends to its left, so the arrow back takes another way. */
export function arrowBetween(from: Disc, to: Disc, width: number): Arrow {
	const [dx, dy] = [to.x - from.x, to.y - from.y];
	const control = (along: number) => ({ x: from.x + dx * along + dy * 0.13, y: from.y + dy * along - dx * 0.13 });
	const [first, second] = [control(0.36), control(0.6)];
	return curvedArrow(toward(from, first, from.radius + 2), first, second, toward(to, second, to.radius + 3), width);
}

/** From a disc back to itself, on the side at that angle. */
export function loopArrow(disc: Disc, angle: number, width: number): Arrow {
	const at = (turn: number, distance: number) => ({ x: disc.x + Math.cos(angle + turn) * distance, y: disc.y + Math.sin(angle + turn) * distance });
	const reach = disc.radius + 52 + 2 * width;
	return curvedArrow(at(-0.55, disc.radius + 2), at(-0.55, reach), at(0.55, reach), at(0.55, disc.radius + 3), width);
}

/** Discs spaced evenly around an ellipse, the first on its left. Each weight, from 0 to 1, sets a disc's area. */
export function ringLayout(weights: readonly number[], centre: Point, radiusX: number, radiusY: number): (Disc & { angle: number })[] {
	const largest = Math.min(30, (Math.PI * Math.min(radiusX, radiusY)) / weights.length - 3);
	return weights.map((weight, i) => {
		const angle = Math.PI + (2 * Math.PI * i) / weights.length;
		const reach = weights.length > 1 ? 1 : 0;
		return {
			x: centre.x + reach * radiusX * Math.cos(angle),
			y: centre.y + reach * radiusY * Math.sin(angle),
			radius: Math.max(4, largest * Math.sqrt(0.16 + 0.84 * weight)),
			angle,
		};
	});
}
