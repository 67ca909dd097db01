import { type Answer, isExported, rowsOf, type TableData, useAnalysis, useData, useTrace } from '../data';
import * as format from '../format';
import { Await, Legend, Warnings } from '../parts/controls';
import { ACTIVITIES } from '../parts/strips';
import { Table } from '../parts/table';
import { select, useSelection } from '../state';
import type { View } from '../view';
import { ActivityChart, FEW_THREADS } from './activity_chart';
import { useWeights } from './measures';
import { type Gain, GainCell, type Ranked, TargetCells, TryCell, worthwhile } from './overview/cells';
import { ImportedReport } from './overview/imported';
import './overview/overview.css';
import { ServerReport } from './overview/server';
import { ask } from './whatif/question';

// As on the first screen of `taut report`.
const MAX_HOT = 3;

interface Opportunity extends Ranked {
	cpu_share: number;
	critical_share: number;
	most_gain?: number;
	then_limit?: string;
	is_red_herring: boolean;
}

/** The gain against how much faster the target is made, with its range as a band. All curves share one `top`. */
function Curve({ opportunity, top }: { opportunity: Opportunity; top: number }) {
	const [width, height] = [150, 54];
	const { data } = useData<{ points: Gain[] }>('curve', { target: opportunity.target });
	const points = data ? [{ by: 0, gain: 0, low: 0, high: 0 }, ...data.points] : [];
	const y = (gain: number) => 3 + (height - 6) * (1 - Math.max(Math.min(gain / top, 1), 0));
	const line = (key: keyof Gain) => points.map((point) => `${point.by * width},${y(point[key])}`);
	const told = points.map(({ by, gain, low, high }) => `${format.percent(by)} faster gains ${format.percent(gain)} (${format.range(low, high)})`);
	return (
		<svg class="curve" width={width} height={height} role="img">
			<title>{told.slice(1).join('\n')}</title>
			<path class="frame" d={`M0.5,0V${y(0)}H${width}`} />
			<polygon points={[...line('high'), ...line('low').reverse()].join(' ')} />
			<polyline points={line('gain').join(' ')} />
			<circle cx={opportunity.by * width} cy={y(opportunity.gain)} r="3" />
		</svg>
	);
}

function Fix({ opportunity, rank, top }: { opportunity: Opportunity; rank?: number; top: number }) {
	const { target, most_gain, then_limit } = opportunity;
	return (
		<tr class={useSelection().function === target ? 'picked' : ''}>
			<TargetCells fix={opportunity} rank={rank} />
			<td>{format.percent(opportunity.cpu_share)}</td>
			<td>{format.percent(opportunity.critical_share)}</td>
			<GainCell fix={opportunity} />
			<td>{rank && <Curve opportunity={opportunity} top={top} />}</td>
			<td class="text">{most_gain !== undefined && <>{format.percent(most_gain)}<div class="dim">then: {then_limit}</div></>}</td>
			<TryCell fix={opportunity} />
		</tr>
	);
}

function Fixes({ report }: { report: Answer }) {
	const all = rowsOf<Opportunity>(report, 'opportunities');
	const fixes = worthwhile(all.filter((each) => !each.is_red_herring));
	const hot = all.filter((each) => each.is_red_herring).slice(0, MAX_HOT);
	const top = 1.1 * Math.max(0.05, ...fixes.map(({ most_gain = 0, high }) => Math.max(most_gain, high)));
	return (
		<table class="fixes" aria-label="Fixes">
			<thead>
				<tr><th /><th class="text">Fix first</th><th>{useTrace().source?.refusals.cores ? 'Of busy time' : 'CPU'}</th><th>On critical path</th><th>Gain if 50% faster</th><th class="text">From 0 to 100% faster</th><th class="text">At most</th><th /></tr>
			</thead>
			<tbody>
				{fixes.map((each, i) => <Fix key={each.target} opportunity={each} rank={i + 1} top={top} />)}
				{!fixes.length && <tr><td /><td class="text" colSpan={7}>{report.figures.is_blind ? 'Unknown, because most waits are unexplained. The flame graph shows what is hottest.' : 'Nothing gains 1% alone.'}</td></tr>}
				{hot.length > 0 && <tr><th /><th class="text" colSpan={7}>Hot, but not worth it</th></tr>}
				{hot.map((each) => <Fix key={each.target} opportunity={each} top={top} />)}
			</tbody>
		</table>
	);
}

function Advice({ report }: { report: Answer }) {
	const figure = (key: string) => Number(report.figures[key]);
	const together = rowsOf<{ '': string }>(report, 'together.targets').map((row) => row['']);
	const cores = figure('more_cores.cores');
	return (
		<ul class="advice">
			{together.length > 0 && (
				<li>
					Together, halving {new Intl.ListFormat('en-GB').format(together)} gains <b>{format.percent(figure('together.gain'))}</b> ({format.range(figure('together.low'), figure('together.high'))}).{' '}
					{!isExported && <button class="link" onClick={() => ask({ faster: new Map(together.map((target) => [target, 50])) })}>Try them</button>}
				</li>
			)}
			{cores > 0 && (
				<li>
					{cores} cores would gain <b>{format.percent(figure('more_cores.gain'))}</b>.{' '}
					<button class="link" onClick={() => ask({ cores })}>Try that</button>
				</li>
			)}
			{figure('own_cost') >= 0 && <li class="dim">Recording cost about {(100 * figure('own_cost')).toFixed(1)}%, which predictions leave out.</li>}
		</ul>
	);
}

function Summary() {
	const { function: chosen, ...selection } = useSelection();
	const loaded = useData<{ activities_ns: number[]; functions: TableData<{ name: string }> }>('summary', selection, true);
	const [[, caption]] = useWeights();
	const scope = !isExported && (selection.from !== undefined || selection.threads) ? ', in the selection' : '';
	return (
		<aside class="side">
			<Await loaded={loaded}>
				{({ activities_ns, functions }) => {
					const total = activities_ns.reduce((sum, ns) => sum + ns);
					const parts = ACTIVITIES.map(([name, meaning], i) => ({ colour: `var(--${name})`, meaning, share: activities_ns[i] / total })).filter(({ share }) => share >= 0.005);
					return (
						<>
							<h2>Thread time{scope}</h2>
							<div class="shares">{parts.map(({ colour, share }) => <i style={{ flex: share, background: colour }} />)}</div>
							<Legend entries={parts.map(({ colour, meaning, share }) => [colour, `${format.percent(share)} ${meaning}`])} />
							<h2>{caption}{scope}</h2>
							<Table table={functions} label="Functions" limit={14} cells={{ name: ({ name }) => <span title={name}>{name}</span> }} onPick={({ name }) => select({ function: name })} isPicked={({ name }) => name === chosen} />
						</>
					);
				}}
			</Await>
		</aside>
	);
}

function Overview() {
	const trace = useTrace();
	const { from, threads } = useSelection();
	const refusals = trace.source?.refusals ?? {};
	return (
		<div class="split overview">
			<div class="page">
				<Await loaded={useAnalysis('report')}>
					{(report) => (
						<>
							<h1>{format.unbroken(String(report.figures.verdict))}</h1>
							<p class="dim" hidden={!!refusals.timeline}>
								{format.duration(trace.to_ns - trace.from_ns)}, {format.plural(trace.threads.length, 'thread')}
								{report.figures.busy_cores !== undefined && `, ${Number(report.figures.busy_cores).toFixed(1)} of ${format.plural(trace.cores, 'core')} busy`}.
								{(from !== undefined || threads) && ' The verdict and the gains are for the whole run.'}
							</p>
							<Warnings warnings={report.warnings} />
							{refusals.whatif ? <ImportedReport report={report} /> : report.figures.is_server ? <ServerReport report={report} /> : <><Fixes report={report} /><Advice report={report} /></>}
							{rowsOf<{ module: string; advice: string }>(report, 'nameless').map(({ module, advice }) => <p class="dim">{module} lacks names: {advice}.</p>)}
							{!refusals.timeline && <><h2>Threads over time</h2><ActivityChart showsAll={trace.threads.length <= FEW_THREADS} height={170} /></>}
						</>
					)}
				</Await>
			</div>
			{!refusals.timeline && <Summary />}
		</div>
	);
}

export const overview: View = {
	id: 'overview',
	title: 'Overview',
	summary: 'What holds this program back, and what should I fix first?',
	component: Overview,
	analyses: ['report'],
};
