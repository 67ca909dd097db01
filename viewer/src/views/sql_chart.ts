// Decides how to draw the result of a query, and what a click on one of its rows selects.
import type { Column, Row, TableData } from '../data';

export interface ChartPlan {
	/** Bars against the first column's text, or lines against its numbers. */
	kind: 'bars' | 'lines';
	along: Column;
	series: Column[];
	low: number;
	high: number;
}

const MAX_SERIES = 6;
const NAMES_SOMETHING = /^(id|pid|tid|thread|waker|parent|stack|object|cpu|from_ns|to_ns)$/;

export const isTime = (column: Column) => /_ns\)?$/.test(column.heading ?? '');

/** Only the columns of the same unit as the first measure are drawn, since they share an axis. */
export function planChart({ columns, rows }: TableData): ChartPlan | undefined {
	const isNumeric = ({ key }: Column) => rows.some((row) => row[key] !== undefined) && rows.every((row) => typeof row[key] !== 'string');
	const [along, ...others] = columns;
	const measures = others.filter((column) => isNumeric(column) && !NAMES_SOMETHING.test(column.heading ?? ''));
	const series = measures.filter((column) => isTime(column) === isTime(measures[0])).slice(0, MAX_SERIES);
	if (!series.length) return undefined;
	const values = rows.flatMap((row) => series.map(({ key }) => (row[key] as number | undefined) ?? 0));
	const [low, high] = [values.reduce((a, b) => Math.min(a, b), 0), values.reduce((a, b) => Math.max(a, b), 0)];
	const isOrdered = isNumeric(along) && rows.length > 1 && (isTime(along) || !NAMES_SOMETHING.test(along.heading ?? ''));
	return { kind: isOrdered ? 'lines' : 'bars', along, series, low, high: high > low ? high : low + 1 };
}

/** From the columns called thread, function, from_ns and to_ns; undefined if the row has none of them. */
export function selectionOf({ columns }: TableData, row: Row) {
	const [thread, name, from, to] = ['thread', 'function', 'from_ns', 'to_ns'].map((heading) => row[columns.find((column) => column.heading === heading)?.key ?? '']);
	const selection = {
		...(typeof thread === 'number' && { threads: [thread] }),
		...(typeof name === 'string' && { function: name }),
		...(typeof from === 'number' && typeof to === 'number' && { from, to }),
	};
	return Object.keys(selection).length ? selection : undefined;
}
