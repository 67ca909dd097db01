import { type TableData, useData } from '../data';
import * as format from '../format';
import { Await, Choice } from '../parts/controls';
import { changeSettings, select, useSelection, useSetting } from '../state';
import type { View } from '../view';
import { share, useWeights, type Weight } from './measures';
import './source.css';
import { Listing, type SourceFile, useSource } from './source_listing';

interface Line {
	file?: string;
	line?: number;
	place?: string;
	function: string;
	self_ns: number;
	total_ns: number;
}

interface Lines {
	total_ns: number;
	lines: TableData<Line>;
	/** The full names that the selected function stands for. */
	chosen?: string[];
}

const LISTED_LINES = 60;

function Cost({ time, total, kind }: { time: number; total: number; kind: string }) {
	return <td class={`cost ${kind}`} style={{ backgroundSize: `${(100 * time) / total}% 100%` }} title={time ? format.duration(time) : undefined}>{time ? share(time, total) : ''}</td>;
}

function CostListing({ source, lines, total, current }: { source: SourceFile; lines: Line[]; total: number; current?: number }) {
	// Several functions can share a line, as the instances of a template do.
	const costs = new Map<number, Line>();
	for (const each of lines) {
		const old = costs.get(each.line ?? 0);
		costs.set(each.line ?? 0, old ? { ...old, self_ns: old.self_ns + each.self_ns, total_ns: Math.min(old.total_ns + each.total_ns, total) } : each);
	}
	const cells = (cost?: Line) => <><Cost time={cost?.self_ns ?? 0} total={total} kind="self" /><Cost time={cost?.total_ns ?? 0} total={total} kind="total" /></>;
	return <Listing source={source} costs={costs} headings={['Self', 'With calls']} cells={cells} current={current} onPick={pickLine} />;
}

function pickLine(line: Line) {
	select({ function: line.function });
	changeSettings({ 'source.place': line.place });
}

function Annotated({ data, weight }: { data: Lines; weight: Weight }) {
	const selection = useSelection();
	const [place] = useSetting('source.place', '');
	// A wait's own line is in a library, so the lines that call it say more.
	const time = (line: Line) => (weight === 'waiting' ? line.total_ns : line.self_ns);
	const lines = data.lines.rows.filter((line) => line.file && line.line).sort((a, b) => time(b) - time(a) || b.total_ns - a.total_ns);
	const chosen = lines.filter((line) => (data.chosen ?? [selection.function]).includes(line.function));
	const candidates = chosen.length ? chosen : lines;
	const current = candidates.find((line) => line.place === place) ?? candidates.at(0);
	const shown = useSource(current?.file);
	if (!data.total_ns) return <p class="empty">The selection has no time of this kind.</p>;
	if (!current) return <p class="empty">None of this time is in code whose lines are known.<br />Build the program with -g, or install its debug symbols, and record again.</p>;
	return (
		<div class="split">
			<div class="column">
				{selection.function && !chosen.length && <p class="notice">{selection.function} has no known lines with time of this kind. These are the costliest of all.</p>}
				{shown && <CostListing key={shown.file} source={shown} lines={lines.filter((line) => line.file === shown.file)} total={data.total_ns} current={current.line} />}
			</div>
			<aside class="side">
				<h2>Costliest lines <span class="dim">{weight === 'waiting' ? 'with their calls' : 'by themselves'}</span></h2>
				<ol class="hot-lines" aria-label="Costliest lines">
					{lines.filter((line, rank) => line === current || (rank < LISTED_LINES && time(line))).map((line) => (
						<li>
							<button aria-pressed={line === current} onClick={() => pickLine(line)}>
								<b>{share(time(line), data.total_ns)}</b><span>{line.function}</span><span class="dim">{line.place}</span>
							</button>
						</li>
					))}
				</ol>
				{(data.lines.row_count ?? 0) > data.lines.rows.length && <p class="dim">Only the {format.count(data.lines.rows.length)} costliest lines have figures.</p>}
			</aside>
		</div>
	);
}

function Source() {
	const selection = useSelection();
	const [weight, setWeight] = useSetting<Weight>('weight', 'running');
	const loaded = useData<Lines>('lines', { ...selection, weight });
	return (
		<>
			<div class="toolbar">
				<Choice label="Weight" value={weight} options={useWeights()} onChange={setWeight} />
				{loaded.data && <span class="dim">Shares are of {format.duration(loaded.data.total_ns)}.</span>}
			</div>
			<Await loaded={loaded}>{(data) => <Annotated data={data} weight={weight} />}</Await>
		</>
	);
}

export const source: View = { id: 'source', title: 'Source', summary: 'Which lines took the time?', component: Source };
