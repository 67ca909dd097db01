import { useState } from 'preact/hooks';
import { type Answer, rowsOf, type TableData, useAnalysis } from '../data';
import * as format from '../format';
import { Await, Choice, Shortfall, Warnings } from '../parts/controls';
import { Table } from '../parts/table';
import { select, useSetting } from '../state';
import type { View } from '../view';
import './sharing.css';

interface Pair { from_tid: number; to_tid: number; transfers: number; false_transfers: number }
interface Sharer { name: string; tid: number }
interface Step { from_ns: number; to_ns: number; true_transfers: number; false_transfers: number }
interface Phase { from_ns: number; to_ns: number; object: string; pairs: TableData<Pair> }
interface Shared { name: string; advice?: string; share: number; fields: TableData; places: TableData }
type Kind = 'all' | 'true' | 'false';

const [SIZE, MARGIN, LABELS, LONGEST_LABEL] = [260, 96, 16, 15];
const [WIDTH, HEIGHT] = [1000, 60];

function Matrix({ threads, pairs, kind }: { threads: Sharer[]; pairs: Pair[]; kind: Kind }) {
	const rows = new Map(threads.map(({ tid }, i) => [tid, i]));
	const count = (pair: Pair) => ({ all: pair.transfers, true: pair.transfers - pair.false_transfers, false: pair.false_transfers })[kind];
	const most = pairs.reduce((greatest, pair) => Math.max(greatest, count(pair)), 1);
	const pitch = SIZE / threads.length;
	return (
		<svg class="matrix" viewBox={`${-MARGIN} -16 ${SIZE + MARGIN + 1} ${SIZE + 17}`} role="img" aria-label="Writers by row, takers by column">
			<rect class="frame" width={SIZE} height={SIZE} />
			{threads.map(({ name }, i) => i % Math.ceil(threads.length / LABELS) === 0 && (
				<>
					<text x={(i + 0.5) * pitch} y={-5} text-anchor="middle">{i + 1}</text>
					<text x={-5} y={(i + 0.5) * pitch + 4} text-anchor="end">{`${name.slice(-LONGEST_LABEL + 3)} · ${i + 1}`}</text>
				</>
			))}
			{pairs.map((pair) => {
				const [from, to] = [rows.get(pair.from_tid), rows.get(pair.to_tid)];
				const isFalse = kind === 'all' ? 2 * pair.false_transfers > pair.transfers : kind === 'false';
				return from !== undefined && to !== undefined && count(pair) > 0 && (
					<rect class={isFalse ? 'cell false' : 'cell'} x={to * pitch} y={from * pitch} width={pitch} height={pitch} opacity={0.08 + (0.92 * count(pair)) / most}>
						<title>{`From ${threads[from].name} to ${threads[to].name}: ${format.plural(pair.transfers, 'transfer')}, ${format.count(pair.false_transfers)} false`}</title>
					</rect>
				);
			})}
		</svg>
	);
}

function Course({ steps, phases, picked, onPick }: { steps: Step[]; phases: Phase[]; picked?: Phase; onPick: (phase?: Phase) => void }) {
	const [from, to] = [steps[0].from_ns, steps[steps.length - 1].to_ns];
	const span = (part: Step | Phase) => ({ x: (WIDTH * (part.from_ns - from)) / (to - from), width: (WIDTH * (part.to_ns - part.from_ns)) / (to - from) });
	const scale = HEIGHT / Math.max(...steps.map((step) => step.true_transfers + step.false_transfers), 1);
	return (
		<>
			<svg class="course" viewBox={`0 0 ${WIDTH} ${HEIGHT}`} preserveAspectRatio="none" role="img" aria-label="Transfers over time">
				{steps.map((step) => (
					<>
						<rect class="true" {...span(step)} y={HEIGHT - scale * step.true_transfers} height={scale * step.true_transfers} />
						<rect class="false" {...span(step)} y={HEIGHT - scale * (step.true_transfers + step.false_transfers)} height={scale * step.false_transfers} />
					</>
				))}
			</svg>
			<div class="phases">
				{phases.map((phase) => (
					<button style={{ width: `${(100 * span(phase).width) / WIDTH}%` }} aria-pressed={phase === picked} title={phase.object} onClick={() => onPick(phase === picked ? undefined : phase)}>
						{`${format.duration(phase.from_ns)} to ${format.duration(phase.to_ns)}: ${phase.object}`}
					</button>
				))}
			</div>
		</>
	);
}

function Detail({ object }: { object: Shared }) {
	return (
		<section class="detail">
			<h2>{object.name}</h2>
			{object.advice && <p>{object.advice}</p>}
			{object.fields.rows.length > 0 && <Table table={object.fields} label="Fields" limit={8} />}
			<Table table={object.places} label="Lines of code" limit={5} onPick={(row) => select({ function: row.function as string | undefined })} />
		</section>
	);
}

function Findings({ answer }: { answer: Answer }) {
	const { figures, tables, warnings } = answer;
	const [kind, setKind] = useSetting<Kind>('sharing.kind', 'all');
	const [phase, setPhase] = useState<Phase>();
	const objects = tables.objects as unknown as TableData<Shared>;
	const [object, setObject] = useState<Shared | undefined>(objects.rows[0]);
	const steps = rowsOf<Step>(answer, 'timeline');
	return (
		<>
			<h1>{format.unbroken(String(figures.verdict))}</h1>
			<Warnings warnings={warnings} />
			{steps.length > 0 && <Course steps={steps} phases={rowsOf<Phase>(answer, 'phases')} picked={phase} onPick={setPhase} />}
			<div class="beside">
				<div>
					{objects.rows.length > 0 && <h2>Objects</h2>}
					{objects.rows.length > 0 && <Table table={{ ...objects, columns: objects.columns.filter(({ unit }) => unit !== 'table') }} label="Objects" limit={8} onPick={setObject} isPicked={(row) => row === object} />}
					{object && <Detail object={object} />}
					{[['homes', 'Where data stays'], ['threads', 'Threads']].map(([key, caption]) => {
						const table = tables[key];
						return !!table?.rows.length && <section key={key}><h2>{caption}</h2><Table table={table} label={caption} limit={8} /></section>;
					})}
				</div>
				<aside>
					<h2>{phase ? 'Transfers in this phase' : 'Transfers'}</h2>
					<Choice label="Sharing" value={kind} onChange={setKind} options={[['all', 'All'], ['true', 'True'], ['false', 'False']]} />
					<Matrix threads={rowsOf<Sharer>(answer, 'threads')} pairs={phase?.pairs.rows ?? rowsOf<Pair>(answer, 'pairs')} kind={kind} />
					<Shortfall table={phase?.pairs ?? tables.pairs} what="pairs of threads, the busiest" />
					<p class="dim">Cache lines written by the row’s thread, then taken by the column’s: <span class="true">true</span> or <span class="false">false</span> sharing.</p>
					{figures['placement.advice'] && <p>{String(figures['placement.advice'])}</p>}
				</aside>
			</div>
		</>
	);
}

function Sharing() {
	return <div class="page sharing"><Await loaded={useAnalysis('sharing')}>{(answer) => <Findings answer={answer} />}</Await></div>;
}

export const sharing: View = {
	id: 'sharing',
	title: 'Sharing',
	summary: 'Which threads share which data, truly or falsely?',
	component: Sharing,
	analyses: ['sharing'],
	appliesTo: (trace) => trace.has_sharing,
	keys: [['Click a phase', 'Show its matrix alone']],
};
