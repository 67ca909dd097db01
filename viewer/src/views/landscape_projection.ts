// Looks at a box from any side, without perspective. In the box x is time, y the threads and z the measure, each from
// 0 to 1.
export interface Camera {
	/** Radians around the vertical axis; at 0, time runs to the right and y towards the eye. */
	turn: number;
	/** Radians above the horizon. */
	tilt: number;
	zoom: number;
}

export type Vector = readonly [number, number];

/** A point's place on the screen is `origin` plus its coordinates times the axes. */
export interface Projection {
	origin: Vector;
	x: Vector;
	y: Vector;
	z: Vector;
	/** Whether the eye is on the side of x = 0, and of y = 0. */
	isFromStart: boolean;
	isFromFirst: boolean;
}

const SIDES = { x: 2.3, y: 1.3, z: 0.36 };
const MARGIN: Vector = [130, 34];

export function project({ origin, x, y, z }: Projection, atX: number, atY: number, atZ: number): Vector {
	return [origin[0] + atX * x[0] + atY * y[0] + atZ * z[0], origin[1] + atX * x[1] + atY * y[1] + atZ * z[1]];
}

/** Fits the box into the room at a zoom of 1. */
export function projectionOf({ turn, tilt, zoom }: Camera, width: number, height: number): Projection {
	const [sin, cos] = [Math.sin(turn), Math.cos(turn)];
	const axes: Vector[] = [
		[SIDES.x * cos, -SIDES.x * sin * Math.sin(tilt)],
		[SIDES.y * sin, SIDES.y * cos * Math.sin(tilt)],
		[0, -SIDES.z * Math.cos(tilt)],
	];
	const extent = (k: number) => axes.reduce((sum, axis) => sum + Math.abs(axis[k]), 0);
	const scale = zoom * Math.max(10, Math.min((width - 2 * MARGIN[0]) / extent(0), (height - 2 * MARGIN[1]) / extent(1)));
	const [x, y, z] = axes.map(([across, down]): Vector => [across * scale, down * scale]);
	return {
		origin: [(width - x[0] - y[0]) / 2, (height - x[1] - y[1] - z[1]) / 2],
		x, y, z,
		isFromStart: sin > 0,
		isFromFirst: cos < 0,
	};
}

/** 0 to `count - 1` in the order of painting: the farthest first. */
export function farToNear(count: number, isFromLowEnd: boolean): number[] {
	return Array.from({ length: count }, (_, i) => (isFromLowEnd ? count - 1 - i : i));
}

/** Where a row lies along y. Rows stand apart while there are few, and join into one surface when there are many. */
export function rowExtent(row: number, count: number): Vector {
	const gap = count > 48 ? 0 : count > 12 ? 0.15 : 0.25;
	return [(row + gap) / count, (row + 1 - gap) / count];
}

/** The row and bin that the eye meets first at a point of the screen. Heights are from 0 to 1. */
export function pick(projection: Projection, heights: readonly (readonly number[])[], [pointX, pointY]: Vector): { row: number; bin: number } | undefined {
	const { origin, x, y, z } = projection;
	const determinant = x[0] * y[1] - x[1] * y[0];
	const steps = 600;
	for (let step = steps; step >= 0; step--) {
		const [across, down] = [pointX - origin[0], pointY - origin[1] - (z[1] * step) / steps];
		const [atX, atY] = [(across * y[1] - down * y[0]) / determinant, (down * x[0] - across * x[1]) / determinant];
		if (!(atX >= 0 && atX < 1 && atY >= 0 && atY < 1)) continue;
		const row = Math.floor(atY * heights.length);
		const bin = Math.floor(atX * heights[row].length);
		const [near, far] = rowExtent(row, heights.length);
		if (!step || (atY >= near && atY <= far && heights[row][bin] >= step / steps)) return { row, bin };
	}
	return undefined;
}

/** The value that a height of 1 stands for. Shares keep their natural scale unless that would leave the surface flat. */
export function scaleOf(values: readonly number[], areShares: boolean): { top: number; isCut: boolean } {
	const raised = values.filter((value) => value > 0).sort((a, b) => a - b);
	const highest = raised.at(-1) ?? 1;
	const top = Math.min(highest, 1.5 * (raised[Math.floor(0.97 * raised.length)] ?? 1));
	return areShares && top > 0.5 ? { top: 1, isCut: false } : { top, isCut: top < highest };
}
