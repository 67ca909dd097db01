// Paints the landscape from back to front, so that it needs no depth buffer and no WebGL.
import * as format from '../format';
import { ticks } from '../parts/canvas';
import type { Theme } from '../theme';
import { farToNear, project, type Projection, rowExtent, type Vector } from './landscape_projection';

export interface Scene {
	/** By row and bin, from 0 to 1. */
	heights: number[][];
	names: string[];
	from: number;
	to: number;
	/** What a height of 1 stands for. */
	top: string;
	pointedRow?: number;
}

// Each ramp grows steadily in contrast with its background, so that it reads without any sense of hue.
const RAMPS = {
	light: [[232, 238, 244], [158, 213, 208], [66, 168, 196], [33, 104, 176], [38, 46, 124]],
	dark: [[36, 42, 56], [58, 82, 139], [33, 145, 140], [110, 204, 98], [250, 230, 70]],
};
const LEVELS = 32;

export function rampColour(isDark: boolean, height: number, light = 1): string {
	const ramp = RAMPS[isDark ? 'dark' : 'light'];
	const place = Math.min(height, 0.9999) * (ramp.length - 1);
	const [low, high] = [ramp[Math.floor(place)], ramp[Math.floor(place) + 1]];
	return `rgb(${low.map((part, i) => Math.round(light * (part + (high[i] - part) * (place % 1)))).join(' ')})`;
}

function trace(context: CanvasRenderingContext2D, points: Vector[]) {
	context.beginPath();
	for (const [x, y] of points) context.lineTo(x, y);
}

function paintFrame(context: CanvasRenderingContext2D, view: Projection, scene: Scene, theme: Theme) {
	const [farX, farY] = [+view.isFromStart, +view.isFromFirst];
	context.strokeStyle = theme.line;
	context.fillStyle = theme.panel;
	trace(context, [project(view, 0, 0, 0), project(view, 1, 0, 0), project(view, 1, 1, 0), project(view, 0, 1, 0)]);
	context.fill();
	for (const z of [0, 0.5, 1]) {
		trace(context, [project(view, 1 - farX, farY, z), project(view, farX, farY, z), project(view, farX, 1 - farY, z)]);
		context.stroke();
	}
	trace(context, [project(view, farX, 1 - farY, 0), project(view, farX, 1 - farY, 1)]);
	context.stroke();
	for (const time of ticks(scene.from, scene.to, 11).values) {
		const x = (time - scene.from) / (scene.to - scene.from);
		trace(context, [project(view, x, 1 - farY, 0), project(view, x, farY, 0), project(view, x, farY, 1)]);
		context.stroke();
	}
}

/** Writes labels along an edge of the floor, pushed outwards, leaving out those that would touch the one before. */
function paintLabels(context: CanvasRenderingContext2D, outwards: Vector, labels: [Vector, string][]) {
	const length = Math.hypot(...outwards) || 1;
	const [dx, dy] = [outwards[0] / length, outwards[1] / length];
	context.textAlign = Math.abs(dx) < 0.3 ? 'center' : dx > 0 ? 'left' : 'right';
	let last: Vector | undefined;
	for (const [[x, y], text] of labels) {
		if (last && Math.abs(y - last[1]) < 14 && Math.abs(x - last[0]) < context.measureText(text).width + 10) continue;
		context.fillText(text, x + dx * 10, y + dy * 14);
		last = [x, y];
	}
}

function paintAxes(context: CanvasRenderingContext2D, view: Projection, scene: Scene, theme: Theme) {
	const [nearX, nearY] = [+!view.isFromStart, +!view.isFromFirst];
	const away = (axis: Vector, near: number): Vector => (near ? axis : [-axis[0], -axis[1]]);
	const { step, values } = ticks(scene.from, scene.to, 11);
	context.fillStyle = theme.dim;
	paintLabels(context, away(view.y, nearY), values.map((time) => [project(view, (time - scene.from) / (scene.to - scene.from), nearY, 0), format.moment(time, step)]));
	paintLabels(context, away(view.x, nearX), scene.names.map((name, row) => [project(view, nearX, (row + 0.5) / scene.names.length, 0), name.length > 22 ? `…${name.slice(-21)}` : name]));
	if (view.z[1] < -20) paintLabels(context, away(view.x, 1 - nearX), [[project(view, 1 - nearX, nearY, 1), scene.top]]);
}

interface Paints {
	tops: string[];
	ends: string[];
	wall: CanvasGradient;
}

// A row is a line of blocks. Neighbours of the same level are one block, which makes idle stretches cheap.
function paintRow(context: CanvasRenderingContext2D, view: Projection, heights: number[], [low, high]: Vector, paints: Paints, outline?: string) {
	const blocks: { from: number; to: number; z: number }[] = [];
	heights.forEach((height, bin) => {
		const z = Math.round(height * 100) / 100;
		if (blocks.at(-1)?.z === z) blocks[blocks.length - 1].to = (bin + 1) / heights.length;
		else blocks.push({ from: bin / heights.length, to: (bin + 1) / heights.length, z });
	});
	for (const i of farToNear(blocks.length, view.isFromStart)) {
		const { from, to, z } = blocks[i];
		const level = Math.round(z * LEVELS);
		const [end, below] = view.isFromStart ? [from, blocks[i - 1]?.z ?? 0] : [to, blocks[i + 1]?.z ?? 0];
		if (z > below) {
			context.fillStyle = paints.ends[Math.round(((z + below) / 2) * LEVELS)];
			trace(context, [project(view, end, low, below), project(view, end, high, below), project(view, end, high, z), project(view, end, low, z)]);
			context.fill();
		}
		context.fillStyle = paints.tops[level];
		trace(context, [project(view, from, low, z), project(view, to, low, z), project(view, to, high, z), project(view, from, high, z)]);
		context.fill();
	}
	const side = view.isFromFirst ? low : high;
	trace(context, [project(view, 0, side, 0), ...blocks.flatMap(({ from, to, z }) => [project(view, from, side, z), project(view, to, side, z)]), project(view, 1, side, 0)]);
	// The gradient is in the wall's own coordinates, so that its colours follow the height.
	context.save();
	context.transform(...view.x, ...view.z, ...project(view, 0, side, 0));
	context.fillStyle = paints.wall;
	context.fill();
	context.restore();
	if (!outline) return;
	context.strokeStyle = outline;
	context.stroke();
}

export function paintLandscape(context: CanvasRenderingContext2D, view: Projection, scene: Scene, theme: Theme) {
	const shades = (light: number) => Array.from({ length: LEVELS + 1 }, (_, level) => rampColour(theme.isDark, level / LEVELS, light));
	const paints = { tops: shades(1), ends: shades(0.74), wall: context.createLinearGradient(0, 0, 0, 1) };
	shades(0.88).forEach((colour, level) => paints.wall.addColorStop(level / LEVELS, colour));
	paintFrame(context, view, scene, theme);
	const count = scene.heights.length;
	for (const row of farToNear(count, view.isFromFirst))
		paintRow(context, view, scene.heights[row], rowExtent(row, count), paints, row === scene.pointedRow ? theme.lock : undefined);
	paintAxes(context, view, scene, theme);
}
