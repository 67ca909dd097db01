import { type ComponentChildren, Fragment } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { Cell, Column, Row, TableData } from '../data';
import * as format from '../format';

interface Props<R> {
	table: TableData<R>;
	label: string;
	/** How many rows are shown before "Show more". */
	limit?: number;
	onPick?: (row: R) => void;
	isPicked?: (row: R) => boolean;
	/** By column: what to show instead of the plain value. */
	cells?: Record<string, ((row: R) => ComponentChildren) | undefined>;
}

function compare(a: Cell, b: Cell) {
	if (typeof a === 'number' && typeof b === 'number') return a - b;
	return format.cell(a, 'any').localeCompare(format.cell(b, 'any'), 'en', { numeric: true });
}

/** Real text, sorted by a click on a heading. A list inside a row opens beneath it. */
export function Table<R = Row>({ table, label, limit = 100, onPick, isPicked, cells }: Props<R>) {
	const [order, setOrder] = useState<{ key: string; sign: number }>();
	const [more, setMore] = useState(0);
	const [opened, setOpened] = useState<TableData>();
	const value = (row: R, key: string) => (row as Row)[key];
	const rows = useMemo(() => {
		if (!order) return table.rows;
		const isAbsent = (row: R) => +(value(row, order.key) === undefined);
		return [...table.rows].sort(
			(a, b) => isAbsent(a) - isAbsent(b) || order.sign * compare(value(a, order.key), value(b, order.key)),
		);
	}, [table, order]);
	const columns = table.columns.filter(
		({ key, heading, unit }) =>
			(heading !== undefined || unit === 'table') &&
			(!rows.length || cells?.[key] || rows.some((row) => value(row, key) !== undefined)),
	);
	const isText = ({ key, unit }: Column) => unit === 'text' || (rows.length > 0 && typeof value(rows[0], key) === 'string');
	const sortBy = (column: Column) =>
		setOrder({ key: column.key, sign: order?.key === column.key ? -order.sign : isText(column) ? 1 : -1 });
	const content = (row: R, { key, unit }: Column) => {
		const own = value(row, key);
		if (cells?.[key]) return cells[key](row);
		if (typeof own !== 'object') return format.cell(own, unit);
		return (
			<button class="link" aria-expanded={opened === own} onClick={() => setOpened(opened === own ? undefined : own)}>
				{format.cell(own, unit)}
			</button>
		);
	};
	const shown = rows.slice(0, limit + more);
	const total = table.row_count ?? rows.length;
	return (
		<div class="table">
			<table aria-label={label}>
				<thead>
					<tr>
						{columns.map((column) => (
							<th
								class={isText(column) ? 'text' : ''}
								aria-sort={order?.key !== column.key ? undefined : order.sign > 0 ? 'ascending' : 'descending'}
							>
								<button onClick={() => sortBy(column)}>{column.heading ?? format.capital(column.key)}</button>
							</th>
						))}
					</tr>
				</thead>
				<tbody>
					{shown.map((row) => (
						<Fragment>
							<tr
								class={isPicked?.(row) ? 'picked' : ''}
								tabIndex={onPick && 0}
								onClick={() => onPick?.(row)}
								onKeyDown={(event) => event.key === 'Enter' && onPick?.(row)}
							>
								{columns.map((column) => (
									<td class={isText(column) ? 'text' : ''}>{content(row, column)}</td>
								))}
							</tr>
							{opened && columns.some(({ key }) => value(row, key) === opened) && (
								<tr>
									<td class="text nested" colSpan={columns.length}>
										<Table table={opened} label={`Part of ${label}`} />
									</td>
								</tr>
							)}
						</Fragment>
					))}
				</tbody>
			</table>
			{shown.length < total && (
				<p class="dim">
					{format.count(shown.length)} of {format.plural(total, 'row')}.{' '}
					{shown.length < rows.length ? (
						<button class="link" onClick={() => setMore(more + 500)}>Show more</button>
					) : (
						'The command line gives all, with --csv.'
					)}
				</p>
			)}
		</div>
	);
}
