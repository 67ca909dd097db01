import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { type Answer, type Column, isExported, type Row, type TableData, useData } from '../data';
import * as format from '../format';
import { ticks, useSize } from '../parts/canvas';
import { Await, Choice, Legend } from '../parts/controls';
import { Table } from '../parts/table';
import { select, useSelection, useSetting } from '../state';
import { useTheme } from '../theme';
import type { View } from '../view';
import './sql.css';
import { type ChartPlan, isTime, planChart, selectionOf } from './sql_chart';

interface Help {
	tables: TableData<{ name: string; columns?: string; summary: string }>;
	examples: { title: string; query: string }[];
}

const MAX_BARS = 100;
const amount = (column: Column, value: number) => (isTime(column) ? format.duration(value) : format.number(value));

function Bars({ rows, plan, onPick }: { rows: Row[]; plan: ChartPlan; onPick: (row: Row) => void }) {
	const theme = useTheme();
	const percent = (length: number) => `${(88 * length) / (plan.high - plan.low)}%`;
	return (
		<>
			<ol class="bars" aria-label="Chart">
				{rows.slice(0, MAX_BARS).map((row) => (
					<li onClick={() => onPick(row)}>
						<span>{format.cell(row[plan.along.key], 'any')}</span>
						<div>
							{plan.series.map((column, i) => {
								const value = row[column.key] as number | undefined;
								return value !== undefined && <p><i style={{ marginLeft: percent(Math.min(value, 0) - plan.low), width: percent(Math.abs(value)), background: theme.series[i] }} />{amount(column, value)}</p>;
							})}
						</div>
					</li>
				))}
			</ol>
			{rows.length > MAX_BARS && <p class="dim">The first {MAX_BARS} rows.</p>}
		</>
	);
}

function Lines({ rows, plan }: { rows: Row[]; plan: ChartPlan }) {
	const theme = useTheme();
	const room = useRef<HTMLDivElement>(null);
	const { width, height } = useSize(room);
	const along = (row: Row) => row[plan.along.key] as number;
	const sorted = rows.filter((row) => along(row) !== undefined).sort((a, b) => along(a) - along(b));
	const [first, last] = [along(sorted[0]), along(sorted[sorted.length - 1])];
	const x = (value: number) => 64 + ((value - first) / (last - first || 1)) * (width - 100);
	const y = (value: number) => height - 40 - ((value - plan.low) / (plan.high - plan.low)) * (height - 52);
	const across = ticks(first, last, width / 130);
	return (
		<div class="lines" ref={room}>
			{width > 0 && (
				<svg width={width} height={height} role="img" aria-label="Chart">
					{ticks(plan.low, plan.high, 6).values.map((value) => (
						<g><path d={`M64,${y(value)}H${width - 36}`} stroke="var(--line)" /><text x={56} y={y(value)} text-anchor="end">{amount(plan.series[0], value)}</text></g>
					))}
					{across.values.map((value) => <text x={x(value)} y={height - 28} text-anchor="middle">{isTime(plan.along) ? format.moment(value, across.step) : +value.toPrecision(12)}</text>)}
					<text x={width - 36} y={height - 10} text-anchor="end">{plan.along.heading}</text>
					{plan.series.map(({ key }, i) => {
						const points = sorted.filter((row) => row[key] !== undefined).map((row) => [x(along(row)), y(row[key] as number)]);
						return (
							<g fill={theme.series[i]}>
								<polyline points={points.join(' ')} fill="none" stroke={theme.series[i]} stroke-width={1.5} />
								{points.length <= 200 && points.map(([cx, cy]) => <circle cx={cx} cy={cy} r={2.5} />)}
							</g>
						);
					})}
				</svg>
			)}
		</div>
	);
}

function Result({ table, isChart }: { table: TableData; isChart: boolean }) {
	const theme = useTheme();
	const pick = (row: Row) => select(selectionOf(table, row) ?? {});
	if (!isChart) {
		const columns = table.columns.map((column): Column => (isTime(column) ? { ...column, unit: 'count' } : column));
		return <Table table={{ ...table, columns }} label="Result" onPick={table.rows.some((row) => selectionOf(table, row)) ? pick : undefined} />;
	}
	const plan = planChart(table);
	if (!plan) return <p class="empty">A chart needs a first column to draw along, and another with numbers.</p>;
	return (
		<>
			<Legend entries={plan.series.map((column, i) => [theme.series[i], column.heading ?? ''])} />
			{plan.kind === 'bars' ? <Bars rows={table.rows} plan={plan} onPick={pick} /> : <Lines rows={table.rows} plan={plan} />}
		</>
	);
}

function Console({ help }: { help: Help }) {
	const selection = useSelection();
	const [query, setQuery] = useSetting('sql.query', help.examples[0].query);
	const [form, setForm] = useSetting<'table' | 'chart'>('sql.form', 'table');
	const [draft, setDraft] = useState(query);
	const [isCancelled, setCancelled] = useState(false);
	useLayoutEffect(() => setDraft(query), [query]);
	// A query runs again when the selection changes, but only if it asks for that part of it.
	const used = Object.entries(selection).filter(([name]) => new RegExp(name === 'from' || name === 'to' ? '\\$(from|to)' : `\\$${name}`, 'i').test(query));
	const loaded = useData<{ answer: Answer }>('sql', isCancelled ? null : { ...Object.fromEntries(used), query });
	const run = (text: string) => (setCancelled(false), setDraft(text), setQuery(text));
	const answer = loaded.isLoading ? undefined : loaded.data?.answer;
	return (
		<div class="split sql">
			<div class="column">
				<textarea
					aria-label="Query"
					rows={6}
					spellcheck={false}
					readOnly={isExported}
					value={draft}
					onInput={(event) => setDraft(event.currentTarget.value)}
					onKeyDown={(event) => event.key === 'Enter' && (event.ctrlKey || event.metaKey) && run(draft)}
				/>
				<div class="toolbar">
					<button disabled={isExported} onClick={() => run(draft)}><b>Run</b> <span class="dim">Ctrl+Enter</span></button>
					<button disabled={!loaded.isLoading} onClick={() => setCancelled(true)}>Cancel</button>
					<span class="dim" role="status">
						{isCancelled ? 'Cancelled.' : loaded.isLoading ? 'Running…' : answer && `${answer.figures.is_truncated ? 'Only the first ' : ''}${format.plural(answer.tables.rows?.rows.length ?? 0, 'row')}.`}
						{isExported && ' An exported page holds only the examples.'}
					</span>
					<span class="spacer" />
					<Choice label="Form" value={form} options={[['table', 'Table'], ['chart', 'Chart']]} onChange={setForm} />
				</div>
				<div class="result">
					{!isCancelled && <Await loaded={loaded.isLoading ? { isLoading: true } : loaded}>{({ answer }) => <Result table={answer.tables.rows as TableData} isChart={form === 'chart'} />}</Await>}
				</div>
			</div>
			<aside class="side">
				<h2>Examples</h2>
				<ul>{help.examples.map((example) => <li><button class="link" onClick={() => run(example.query)}>{example.title}</button></li>)}</ul>
				<h2>The selection</h2>
				<p><code>$from</code>, <code>$to</code>, <code>$threads</code> and <code>$function</code> stand for it. A click on a row selects its <code>thread</code>, <code>function</code>, <code>from_ns</code> and <code>to_ns</code>.</p>
				<h2>Tables</h2>
				{help.tables.rows.map(({ name, columns, summary }) => (
					<details><summary><code>{name}</code></summary><p class="dim">{summary}</p>{columns && <p class="code">{columns}</p>}</details>
				))}
			</aside>
		</div>
	);
}

function Sql() {
	return <Await loaded={useData<Help>('sql')}>{(help) => <Console help={help} />}</Await>;
}

export const sql: View = { id: 'sql', title: 'SQL', summary: 'Anything else.', component: Sql, keys: [['Ctrl+Enter', 'Run the query']] };
