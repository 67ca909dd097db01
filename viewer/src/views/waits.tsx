import { useRef, useState } from 'preact/hooks';
import { type Answer, rowsOf, type TableData, type Trace, useData, useTrace } from '../data';
import * as format from '../format';
import { useSize } from '../parts/canvas';
import { Await, Choice, Legend, Tooltip } from '../parts/controls';
import { Table } from '../parts/table';
import { select, useSelection, useSetting } from '../state';
import type { View } from '../view';
import { arrowBetween, loopArrow, ringLayout } from './arrows';
import './waits.css';

interface Party {
	label: string;
	kind: 'threads' | 'others' | 'outside' | 'unknown';
	threads: TableData<{ '': number }>;
	running_ns: number;
	waiting_ns: number;
	waited_for_ns: number;
}

interface Wait {
	from: number;
	to: number;
	wait_ns: number;
	count: number;
	inferred_ns: number;
	reason: string;
	function?: string;
	reason_ns: number;
	longest_from_ns: number;
	longest_to_ns: number;
	longest_ns: number;
}

/** What the graph and the matrix both show, and point at. */
interface Picture {
	parties: Party[];
	names: string[];
	waits: Wait[];
	/** From 0 to 1: how strongly to draw a wait. */
	strength: (wait: Wait) => number;
	pointed?: Wait;
	point: (wait?: Wait, event?: PointerEvent) => void;
}

const DRAWN_ARROWS = 80;
const LABELLED_ARROWS = 6;
const threadsOf = (party: Party) => party.threads.rows.map((row) => row['']);

function partyName(party: Party, trace: Trace) {
	const count = party.threads.row_count ?? party.threads.rows.length;
	if (party.kind === 'others') return format.plural(count, 'other thread');
	if (party.kind !== 'threads') return party.kind === 'outside' ? 'the outside' : 'unknown';
	return count > 1 ? `${party.label} ×${count}` : format.threadName(trace.threads[threadsOf(party)[0] - 1]);
}

// A thread that is not selected has no running or waiting of its own counted.
function timesOf({ running_ns, waiting_ns, waited_for_ns }: Party) {
	const times = [['ran', running_ns], ['waited', waiting_ns], ['was waited for', waited_for_ns]] as const;
	return times.filter(([, ns]) => ns).map(([verb, ns]) => `${verb} ${format.duration(ns)}`).join(', ');
}

function colourOf(wait: Wait, parties: Party[]) {
	const { kind } = parties[wait.to];
	if (kind === 'outside' || kind === 'unknown') return kind === 'outside' ? '#009e73' : 'var(--unexplained)';
	return wait.reason.startsWith('lock') ? 'var(--lock)' : 'var(--running)';
}

const short = (name: string) => (name.length > 22 ? `${name.slice(0, 12)}…${name.slice(-9)}` : name);

function showLongest(wait: Wait) {
	const margin = (wait.longest_to_ns - wait.longest_from_ns) / 4;
	select({ from: wait.longest_from_ns - margin, to: wait.longest_to_ns + margin }, 'timeline');
}

function Graph({ parties, names, waits, strength, pointed, point }: Picture) {
	const room = useRef<HTMLDivElement>(null);
	const { width, height } = useSize(room);
	const [near, setNear] = useState<number>();
	const most = Math.max(1, ...parties.map((party) => party.waited_for_ns));
	const discs = ringLayout(parties.map((party) => party.waited_for_ns / most), { x: width / 2, y: height / 2 - 8 }, Math.max(width / 2 - 165, 40), Math.max(height / 2 - 62, 40));
	const arrows = waits.slice(0, DRAWN_ARROWS).map((wait, rank) => {
		const thickness = 1 + (parties.length > 12 ? 2.5 : 8) * strength(wait);
		const from = discs[wait.from];
		const arrow = wait.from === wait.to ? loopArrow(from, from.angle + 1.7, thickness) : arrowBetween(from, discs[wait.to], thickness);
		const isLit = pointed ? pointed === wait : near === undefined || near === wait.from || near === wait.to;
		return { wait, rank, thickness, ...arrow, opacity: isLit ? 0.35 + 0.55 * (pointed ? 1 : strength(wait)) : 0.07 };
	});
	return (
		<div class="waits-graph" ref={room}>
			<svg width={width} height={height} role="img" aria-label="Graph of who waits for whom">
				{[...arrows].reverse().map(({ wait, thickness, line, head, opacity }) => (
					<g class="arrow" style={{ color: colourOf(wait, parties) }} opacity={opacity} onPointerMove={(event) => point(wait, event)} onPointerLeave={() => point()} onClick={() => showLongest(wait)}>
						<path d={line} fill="none" stroke="transparent" stroke-width={12} />
						<path d={line} fill="none" stroke="currentColor" stroke-width={thickness} stroke-dasharray={2 * wait.inferred_ns > wait.wait_ns ? '14 2' : undefined} />
						<path d={head} fill="currentColor" />
					</g>
				))}
				{parties.length <= 8 && arrows.filter(({ rank, opacity }) => rank < LABELLED_ARROWS && opacity > 0.36).map(({ wait, middle }) => (
					<text class="amount" x={middle.x} y={middle.y}>{format.duration(wait.wait_ns)}</text>
				))}
				{parties.map((party, i) => {
					const { x, y, radius, angle } = discs[i];
					const busy = party.running_ns / (party.running_ns + party.waiting_ns || 1);
					const [across, down] = [Math.cos(angle), Math.sin(angle)];
					return (
						<g class="party" transform={`translate(${x} ${y})`} onPointerEnter={() => setNear(i)} onPointerLeave={() => setNear(undefined)} onClick={() => select({ threads: threadsOf(party) })}>
							<title>{`${names[i]}: ${timesOf(party)}`}</title>
							<circle r={radius} fill={party.kind === 'outside' ? 'var(--outside)' : party.kind === 'unknown' ? 'var(--unexplained)' : 'var(--waiting)'} />
							<circle r={radius / 2} fill="none" stroke="var(--running)" stroke-width={radius} pathLength={1} stroke-dasharray={`${busy} 1`} transform="rotate(-90)" />
							<text x={across * (radius + 7)} y={down * (radius + 12)} text-anchor={Math.abs(across) < 0.05 ? 'middle' : across > 0 ? 'start' : 'end'}>{short(names[i])}</text>
						</g>
					);
				})}
			</svg>
			<p class="dim">Larger: waited for longer. Slice: running, against these waits. Dashed: inferred.{waits.length > DRAWN_ARROWS && ` The ${DRAWN_ARROWS} longest are drawn.`}</p>
		</div>
	);
}

function Matrix({ parties, names, waits, strength, pointed, point }: Picture) {
	const cells = new Map(waits.map((wait) => [wait.from * parties.length + wait.to, wait]));
	const indices = parties.map((_, i) => i);
	const columns = indices.filter((i) => parties[i].waited_for_ns);
	const isDense = columns.length > 7;
	return (
		<div class={isDense ? 'waits-matrix dense' : 'waits-matrix'}>
			<table aria-label="Matrix of who waits for whom">
				<thead>
					<tr><td class="dim">↓ waits for →</td>{columns.map((to) => <th scope="col" title={names[to]}><span>{short(names[to])}</span></th>)}</tr>
				</thead>
				<tbody>
					{indices.filter((i) => parties[i].waiting_ns).map((from) => (
						<tr>
							<th scope="row"><button class="link" title={names[from]} onClick={() => select({ threads: threadsOf(parties[from]) })}>{short(names[from])}</button></th>
							{columns.map((to) => {
								const wait = cells.get(from * parties.length + to);
								if (!wait) return <td />;
								const percent = isDense ? 22 + 78 * Math.sqrt(strength(wait)) : 10 + 50 * Math.sqrt(strength(wait));
								return (
									<td
										class={wait === pointed ? 'filled pointed' : 'filled'}
										style={{ background: `color-mix(in srgb, ${colourOf(wait, parties)} ${percent}%, var(--background))` }}
										onPointerMove={(event) => point(wait, event)}
										onPointerLeave={() => point()}
										onClick={() => showLongest(wait)}
									>
										{format.duration(wait.wait_ns)}
									</td>
								);
							})}
						</tr>
					))}
				</tbody>
			</table>
		</div>
	);
}

function Pictures({ answer }: { answer: Answer }) {
	const trace = useTrace();
	const [hover, setHover] = useState<{ wait: Wait; x: number; y: number }>();
	const parties = rowsOf<Party>(answer, 'parties');
	const waits = rowsOf<Wait>(answer, 'waits');
	if (!waits.length) return <p class="empty">No thread waits within the selection.</p>;
	const names = parties.map((party) => partyName(party, trace));
	const pointed = hover && waits.includes(hover.wait) ? hover : undefined;
	// The sum of all other threads would make every single thread's waits look faint.
	const longest = (waits.find((wait) => parties[wait.from].kind !== 'others') ?? waits[0]).wait_ns;
	const strength = (wait: Wait) => Math.min(wait.wait_ns / longest, 1);
	const picture: Picture = { parties, names, waits, strength, pointed: pointed?.wait, point: (wait, event) => setHover(wait && event && { wait, x: event.clientX, y: event.clientY }) };
	const table = answer.tables.waits as unknown as TableData<Wait>;
	return (
		<>
			<div class="waits-pictures"><Graph {...picture} /><Matrix {...picture} /></div>
			<div class="waits-list">
				<Table
					table={{ ...table, columns: table.columns.filter(({ key }) => key !== 'inferred_ns') }}
					label="Waits"
					limit={30}
					cells={{
						from: (wait) => names[wait.from],
						to: (wait) => names[wait.to],
						function: (wait) => wait.function && <button class="link" onClick={() => select({ function: wait.function })}>{wait.function}</button>,
						longest_ns: (wait) => <button class="link" title="Show it in the timeline" onClick={() => showLongest(wait)}>{format.duration(wait.longest_ns)}</button>,
					}}
				/>
			</div>
			{pointed && (
				<Tooltip x={pointed.x} y={pointed.y}>
					<b>{names[pointed.wait.from]}</b> waits for <b>{names[pointed.wait.to]}</b>
					<div>{format.duration(pointed.wait.wait_ns)} in {format.plural(pointed.wait.count, 'wait')}</div>
					<div>{format.percent(pointed.wait.reason_ns / pointed.wait.wait_ns)} of it: {pointed.wait.reason}{pointed.wait.function && `, in ${pointed.wait.function}`}</div>
					<div class="dim">Click to see the longest in the timeline</div>
				</Tooltip>
			)}
		</>
	);
}

function Waits() {
	const selection = useSelection();
	const [parties, setParties] = useSetting<'thread' | 'role'>('waits.by', useTrace().threads.length > 12 ? 'role' : 'thread');
	const loaded = useData<{ answer: Answer }>('waits', { ...selection, parties });
	return (
		<>
			<div class="toolbar">
				<Choice label="Group" value={parties} options={[['thread', 'Each thread'], ['role', 'Grouped by name']]} onChange={setParties} />
				<span class="dim">An arrow points at whoever ended the wait.</span>
				<span class="spacer" />
				<Legend entries={[['var(--lock)', 'Lock'], ['var(--running)', 'Other hand-over'], ['#009e73', 'Outside']]} />
			</div>
			<Await loaded={loaded}>{({ answer }) => <Pictures answer={answer} />}</Await>
		</>
	);
}

export const waits: View = { id: 'waits', title: 'Waits', summary: 'Who waits for whom?', component: Waits };
