import { hasRanks, isExported, useAnalysis, useData } from '../data';
import * as format from '../format';
import { Await, Choice, Warnings } from '../parts/controls';
import { Table } from '../parts/table';
import { select, useSelection, useSetting } from '../state';
import type { View } from '../view';
import './messages.css';

/** Two squares, a row for each sender. A cell stands for `step` ranks each way. */
interface Matrix {
	ranks: number;
	step: number;
	side: number;
	bytes: number[];
	messages: number[];
}

const EFFICIENCIES = [
	['parallel_efficiency', 'Parallel efficiency', 'The mean share of a rank’s time that is spent outside MPI'],
	['load_balance', 'Load balance', 'The mean time outside MPI, over the longest'],
	['communication_efficiency', 'Communication efficiency', 'The longest time outside MPI, over the length of the run'],
];
const TABLES = [['waits', 'Where ranks wait'], ['causes', 'What they wait for'], ['ranks', 'Ranks'], ['routines', 'Routines']];
const [SIZE, MARGIN] = [300, 34];
const MOST_LABELS = 8;

function Square({ matrix, measure }: { matrix: Matrix; measure: 'bytes' | 'messages' }) {
	const { ranks, step, side, bytes, messages } = matrix;
	const most = Math.max(...matrix[measure], 1);
	const pitch = SIZE / side;
	const name = (i: number) => (step === 1 ? `rank ${i}` : `ranks ${i * step} to ${Math.min((i + 1) * step, ranks) - 1}`);
	const labelled = Array.from({ length: side }, (_, i) => i).filter((i) => i % Math.ceil(side / MOST_LABELS) === 0);
	if (!messages.some(Boolean)) return <p class="dim">No message is sent from one rank to another here.</p>;
	return (
		<svg class="matrix" viewBox={`${-MARGIN} ${-MARGIN / 2} ${SIZE + MARGIN + 1} ${SIZE + MARGIN / 2 + 1}`} role="img" aria-label="Senders by row, receivers by column">
			<rect class="frame" width={SIZE} height={SIZE} />
			{labelled.map((i) => <text x={(i + 0.5) * pitch} y={-5} text-anchor="middle">{i * step}</text>)}
			{labelled.map((i) => <text x={-5} y={(i + 0.5) * pitch + 4} text-anchor="end">{i * step}</text>)}
			{messages.map((count, i) => {
				const [from, to] = [Math.floor(i / side), i % side];
				return count > 0 && (
					<rect class="cell" x={to * pitch} y={from * pitch} width={pitch} height={pitch} opacity={0.12 + (0.88 * matrix[measure][i]) / most}>
						<title>{`From ${name(from)} to ${name(to)}: ${format.plural(bytes[i], 'byte')} in ${format.plural(count, 'message')}`}</title>
					</rect>
				);
			})}
		</svg>
	);
}

function Traffic() {
	const { from, to } = useSelection();
	const [measure, setMeasure] = useSetting<'bytes' | 'messages'>('messages.measure', 'bytes');
	return (
		<aside>
			<h2>Who sends to whom</h2>
			<Choice label="Measure" value={measure} onChange={setMeasure} options={[['bytes', 'Bytes'], ['messages', 'Messages']]} />
			<Await loaded={useData<Matrix>('matrix', isExported ? {} : { from, to }, true)}>{(matrix) => <Square matrix={matrix} measure={measure} />}</Await>
			<p class="dim">Senders by row, receivers by column. Only this picture follows the selected time.</p>
		</aside>
	);
}

function Messages() {
	const selection = useSelection();
	return (
		<div class="page messages">
			<Await loaded={useAnalysis('messages')}>
				{({ figures, tables, warnings }) => (
					<>
						<h1>{format.unbroken(String(figures.verdict))}</h1>
						<Warnings warnings={warnings} />
						<dl class="figures">
							{EFFICIENCIES.map(([key, caption, meaning]) => <div title={meaning}><dt>{caption}</dt><dd>{format.cell(figures[key], 'fraction')}</dd></div>)}
						</dl>
						<div class="beside">
							<div>
								{TABLES.map(([key, caption]) => {
									const table = tables[key];
									return !!table?.rows.length && (
										<section key={key}>
											<h2>{caption}</h2>
											<Table
												table={table}
												label={caption}
												limit={8}
												onPick={key === 'causes' ? (row) => select({ function: row.function as string }) : undefined}
												isPicked={(row) => key === 'causes' && row.function === selection.function}
											/>
										</section>
									);
								})}
							</div>
							<Traffic />
						</div>
					</>
				)}
			</Await>
		</div>
	);
}

export const messages: View = {
	id: 'messages',
	title: 'Messages',
	summary: 'Which ranks wait for which, and because of what code?',
	component: Messages,
	analyses: ['messages'],
	appliesTo: hasRanks,
};
