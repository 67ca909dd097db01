import { type Answer, rowsOf, type TableData, useAnalysis, useTrace } from '../data';
import * as format from '../format';
import { ticks } from '../parts/canvas';
import { Await, Legend, Warnings } from '../parts/controls';
import { Table } from '../parts/table';
import { select, useSelection } from '../state';
import type { View } from '../view';
import './live.css';

/** A row of the "causal" table. */
interface Finding {
	target: string;
	point?: string;
	measure?: string;
	by: number;
	gain?: number;
	low?: number;
	high?: number;
	experiments: number;
	predicted?: number;
	predicted_low?: number;
	predicted_high?: number;
	/** Absent in a profile from Coz, which has no replay to judge. */
	verdict?: keyof typeof COLOURS;
	remark?: string;
}

/** The least and the most that an axis shows. */
type Extent = [number, number];

const COLOURS = { confirmed: 'var(--text)', contradicted: 'var(--lock)', undecided: 'var(--dim)' };
const [WIDTH, HEIGHT] = [300, 190];
const MARGIN = { left: 46, right: 18, top: 10, bottom: 36 };
// A very wide interval runs off the chart, so that the others stay readable.
const REACH = 0.15;

function interval(gain?: number, low?: number, high?: number) {
	if (gain === undefined) return '';
	return format.percent(gain) + (low === undefined || high === undefined ? '' : ` (${Math.round(100 * low) || 0} to ${Math.round(100 * high) || 0})`);
}

function groupBy(findings: Finding[], key: (finding: Finding) => string) {
	const groups = new Map<string, Finding[]>();
	for (const finding of findings) groups.set(key(finding), [...(groups.get(key(finding)) ?? []), finding]);
	return [...groups];
}

function heading({ measure, point }: Finding) {
	if (!measure) return 'Not measured';
	if (measure === 'run time') return 'Gain in the time of whole runs';
	return measure === 'latency' ? `Gain in the mean latency of “${point}”` : `Gain in the time for each “${point}”`;
}

function gainExtent(findings: Finding[]): Extent {
	const values = findings.flatMap(({ gain = 0, low = gain, high = gain, predicted = 0 }) => [Math.max(low, gain - REACH), Math.min(high, gain + REACH), predicted]);
	return [Math.min(0, ...values) - 0.02, Math.max(0.1, ...values) + 0.02];
}

function Curve({ findings, gains: [lowest, highest] }: { findings: Finding[]; gains: Extent }) {
	const [right, bottom] = [WIDTH - MARGIN.right, HEIGHT - MARGIN.bottom];
	const slowest = Math.min(0, findings[0].by);
	const x = (by: number) => MARGIN.left + ((by - slowest) / (1 - slowest)) * (right - MARGIN.left);
	const y = (gain: number) => bottom - Math.min(Math.max((gain - lowest) / (highest - lowest), 0), 1) * (bottom - MARGIN.top);
	// No change gains nothing, so every curve passes through the origin.
	const line = (key: 'gain' | 'predicted' | 'predicted_low' | 'predicted_high') =>
		[[0, 0], ...findings.flatMap((finding) => (finding[key] === undefined ? [] : [[finding.by, finding[key]]]))].sort(([a], [b]) => a - b).map(([by, gain]) => `${x(by)},${y(gain)}`);
	return (
		<svg width={WIDTH} height={HEIGHT} role="img" aria-label={`Gain against the speed-up of ${findings[0].target}`}>
			{ticks(lowest, highest, 5).values.map((level) => (
				<g><path d={`M${MARGIN.left},${y(level)}H${right}`} stroke={level ? 'var(--line)' : 'var(--dim)'} /><text x={MARGIN.left - 6} y={y(level)} text-anchor="end">{format.percent(level)}</text></g>
			))}
			{(slowest ? [slowest, 0, 1] : [0, 0.25, 0.5, 0.75, 1]).map((by) => <text x={x(by)} y={bottom + 11} text-anchor="middle">{format.percent(by)}</text>)}
			<text x={right} y={bottom + 27} text-anchor="end">faster by</text>
			<polygon points={[...line('predicted_high'), ...line('predicted_low').reverse()].join(' ')} fill="var(--accent)" opacity={0.15} />
			<polyline points={line('predicted').join(' ')} stroke="var(--accent)" stroke-width={1.5} stroke-dasharray="5 3" />
			<polyline points={line('gain').join(' ')} stroke="var(--text)" stroke-width={1.2} />
			{findings.map(({ by, gain, low, high, verdict }) => gain !== undefined && (
				<g class={verdict} stroke={COLOURS[verdict ?? 'confirmed']} stroke-width={2}>
					<title>{`${format.percent(by)} faster: ${interval(gain, low, high)}${verdict ? `, ${verdict}` : ''}`}</title>
					{low !== undefined && high !== undefined && <path d={`M${x(by)},${y(low)}V${y(high)}m-4,0h8M${x(by) - 4},${y(low)}h8`} />}
					<circle cx={x(by)} cy={y(gain)} r={3.5} fill={verdict === 'undecided' ? 'var(--background)' : COLOURS[verdict ?? 'confirmed']} />
				</g>
			))}
		</svg>
	);
}

function Curves({ findings }: { findings: Finding[] }) {
	const selection = useSelection();
	const gains = gainExtent(findings);
	return (
		<div class="live-curves">
			{groupBy(findings, ({ target }) => target).map(([target, own]) => (
				<figure key={target} class={selection.function === target ? 'picked' : undefined}>
					<figcaption><button class="link" onClick={() => select({ function: target })}>{target}</button></figcaption>
					<Curve findings={own} gains={gains} />
					<p class="dim">{groupBy(own.filter(({ verdict }) => verdict), ({ verdict = '' }) => verdict).map(([verdict, some]) => `${verdict} at ${some.map(({ by }) => format.percent(by)).join(', ')}`).join('; ')}</p>
				</figure>
			))}
		</div>
	);
}

function Findings({ answer }: { answer: Answer }) {
	const findings = rowsOf<Finding>(answer, 'causal');
	if (!findings.length) return <p class="empty">This trace holds no live experiments. To test the predictions in the running program: <code>taut causal -- COMMAND</code></p>;
	const columns = (answer.tables.causal as TableData).columns.filter(({ key }) => !['point', 'measure', 'low', 'high'].includes(key));
	return (
		<div class="page live">
			<Warnings warnings={answer.warnings} />
			{!useTrace().source && <Legend entries={[['var(--accent)', 'The replay, with its range'], [COLOURS.confirmed, 'Live: confirmed'], [COLOURS.contradicted, 'contradicted'], [COLOURS.undecided, 'undecided']]} />}
			{groupBy(findings, heading).map(([title, rows]) => (
				<section key={title}>
					<h2>{title}</h2>
					{rows[0].measure && <Curves findings={rows} />}
					<Table
						table={{ columns, rows }}
						label={title}
						cells={{ gain: (row) => interval(row.gain, row.low, row.high), predicted: (row) => interval(row.predicted, row.predicted_low, row.predicted_high) }}
					/>
				</section>
			))}
		</div>
	);
}

function Live() {
	return <Await loaded={useAnalysis('causal')}>{(answer) => <Findings answer={answer} />}</Await>;
}

export const live: View = { id: 'live', title: 'Live', summary: 'Does the gain hold in the living program?', component: Live, analyses: ['causal'] };
