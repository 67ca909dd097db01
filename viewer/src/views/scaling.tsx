import { useRef } from 'preact/hooks';
import { type Answer, rowsOf, type TableData, useAnalysis, useData, useTrace } from '../data';
import * as format from '../format';
import { ticks, useSize } from '../parts/canvas';
import { Await, Choice, Legend, Warnings } from '../parts/controls';
import { Table } from '../parts/table';
import { select, useSelection, useSetting } from '../state';
import type { View } from '../view';
import './scaling.css';
import { knee, type Point, regimes, targetOf } from './scaling_ceiling';
import type { Levers } from './whatif/question';

const MARGIN = { left: 44, right: 22, top: 26, bottom: 38 };
const times = (speedup: number) => `${format.number(speedup)}×`;

function Chart({ points, recorded, isLogarithmic }: { points: Point[]; recorded?: number; isLogarithmic: boolean }) {
	const room = useRef<HTMLDivElement>(null);
	const { width, height } = useSize(room);
	const most = points[points.length - 1].cores;
	// A very wide range runs off the top, so that the curve itself stays readable.
	const highest = 1.12 * Math.max(1.7, ...points.map((point) => Math.max(Math.min(point.high, 1.4 * point.speedup), point.speedup_with_workers ?? 0)));
	const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
	const x = (cores: number) => MARGIN.left + (Math.log2(cores) / Math.log2(most)) * (right - MARGIN.left);
	const y = (speedup: number) => bottom - (isLogarithmic ? Math.log2(Math.max(speedup, 0.8) / 0.8) / Math.log2(highest / 0.8) : speedup / highest) * (bottom - MARGIN.top);
	const line = (some: Point[], value: (point: Point) => number) => some.map((point) => `${x(point.cores)},${y(value(point))}`).join(' ');
	const ideal = Array.from({ length: 41 }, (_, i) => Math.min(highest, most) ** (i / 40));
	const levels = isLogarithmic ? points.map((point) => point.cores).filter((cores) => cores <= highest && !(cores & (cores - 1))) : ticks(0, highest, 6).values;
	const between = (point: Point, step: number) => x(Math.sqrt(point.cores * (points[points.indexOf(point) + step] ?? point).cores));
	return (
		<div class="scaling-chart" ref={room}>
			{width > 0 && (
				<svg width={width} height={height} role="img" aria-label="Speed-up against cores">
					{regimes(points).map((group, i) => {
						const [from, to] = [between(group[0], -1), between(group[group.length - 1], 1)];
						const letters = Math.floor((to - from - 8) / 6.6);
						return (
							<g>
								<title>{group[0].limit}</title>
								<rect x={from} width={to - from} height={bottom} fill="var(--dim)" opacity={i % 2 ? 0.13 : 0.05} />
								{letters > 3 && <text class="limit" x={(from + to) / 2} y={13}>{group[0].limit.length > letters ? `${group[0].limit.slice(0, letters - 1)}…` : group[0].limit}</text>}
							</g>
						);
					})}
					{levels.map((level) => (
						<g><path d={`M${MARGIN.left},${y(level)}H${right}`} stroke="var(--line)" /><text x={MARGIN.left - 8} y={y(level)} text-anchor="end">{times(level)}</text></g>
					))}
					{points.map(({ cores }) => <text x={x(cores)} y={bottom + 12} text-anchor="middle" font-weight={cores === recorded ? 700 : undefined}>{cores}</text>)}
					<text x={right} y={bottom + 28} text-anchor="end">cores</text>
					{recorded !== undefined && <text x={x(Math.max(recorded, 1))} y={bottom + 28} text-anchor="middle" font-weight={700}>recorded</text>}
					<polyline points={ideal.map((cores) => `${x(cores)},${y(cores)}`).join(' ')} stroke="var(--dim)" stroke-dasharray="4 4" />
					<polygon points={`${line(points, (point) => Math.min(point.high, highest))} ${line([...points].reverse(), (point) => point.low)}`} fill="var(--running)" opacity={0.18} />
					{points[0].speedup_with_workers && <polyline points={line(points, (point) => point.speedup_with_workers ?? 0)} stroke="var(--lock)" stroke-width={2} stroke-dasharray="7 3" />}
					<polyline points={line(points, (point) => point.speedup)} stroke="var(--running)" stroke-width={2.5} />
					{points.map((point) => (
						<circle cx={x(point.cores)} cy={y(point.speedup)} r={point.cores === recorded ? 6 : 4} fill={point.cores === recorded ? 'var(--background)' : 'var(--running)'} stroke="var(--running)" stroke-width={2}>
							<title>{`${format.plural(point.cores, 'core')}: ${times(point.speedup)}, limited by ${point.limit}`}</title>
						</circle>
					))}
				</svg>
			)}
		</div>
	);
}

function verdict(enough: Point, last: Point) {
	if (enough === last) return `It still gains at ${last.cores} cores: ${times(last.speedup)}.`;
	return enough.cores === 1 ? 'More cores than one hardly help.' : `It levels off near ${times(last.speedup)}, from ${enough.cores} cores on.`;
}

function Scaled({ answer }: { answer: Answer }) {
	const selection = useSelection();
	const { threads } = useTrace();
	const isServer = useData<Levers>('levers').data?.is_server;
	const points = rowsOf<Point>(answer, 'points');
	const last = points[points.length - 1];
	const grown = last.speedup_with_workers ?? 0;
	const [axis, setAxis] = useSetting<'linear' | 'log'>('scaling.axis', Math.max(grown, last.speedup) > 12 ? 'log' : 'linear');
	const table = answer.tables.points as unknown as TableData<Point>;
	const limit = (point: Point) => (targetOf(point, threads) ? <button class="link" onClick={() => select({ function: targetOf(point, threads) })}>{point.limit}</button> : point.limit);
	return (
		<div class="page scaling">
			<h1>
				{verdict(knee(points), last)} The limit: {limit(last)}.
			</h1>
			<p>
				On {last.cores} cores, between {times(last.low)} and {times(last.high)} the speed on one.
				{grown > 1.05 * last.speedup && ` With a worker for each core it would reach ${times(grown)}; the limit then: ${last.limit_with_workers}.`}
			</p>
			{isServer && <p class="notice">This is a server, whose clients set its run time. For its latency and capacity on other cores, use the what-if view.</p>}
			<Warnings warnings={answer.warnings} />
			<div class="split">
				<div class="column">
					<div class="scaling-keys">
						<Legend entries={[['var(--running)', 'Speed-up, with its range'], ...(grown ? [['var(--lock)', 'A worker a core'] as const] : []), ['var(--dim)', 'Ideal']]} />
						<Choice label="Axis" value={axis} options={[['linear', 'Linear'], ['log', 'Logarithmic']]} onChange={setAxis} />
					</div>
					<Chart points={points} recorded={answer.figures.recorded_cores as number | undefined} isLogarithmic={axis === 'log'} />
				</div>
				<Table
					table={{ ...table, columns: table.columns.filter(({ key }) => !['low', 'high', 'limit_with_workers'].includes(key)) }}
					label="Speed-ups"
					isPicked={(point) => !!selection.function && targetOf(point, threads) === selection.function}
					cells={{ limit, speedup: (point) => <>{times(point.speedup)} <span class="dim">({point.low.toFixed(1)} to {point.high.toFixed(1)})</span></> }}
				/>
			</div>
			<p class="dim">
				A replay of the whole run{selection.from !== undefined || selection.threads ? ', whatever is selected; for a part of it, use taut scale --from and --to' : ''}. It leaves out {answer.figures.leaves_out}.
			</p>
		</div>
	);
}

function Scaling() {
	return <Await loaded={useAnalysis('scale')}>{(answer) => <Scaled answer={answer} />}</Await>;
}

export const scaling: View = { id: 'scaling', title: 'Scaling', summary: 'How far will it scale, and what stops it?', component: Scaling, analyses: ['scale'] };
