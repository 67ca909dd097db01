import { type Answer, isExported, rowsOf, type TableData, useAnalysis, useData, useTrace } from '../data';
import * as format from '../format';
import { Await, Choice } from '../parts/controls';
import { Table } from '../parts/table';
import { select, useSelection, useSetting } from '../state';
import type { View } from '../view';
import { ActivityChart, FEW_THREADS } from './activity_chart';
import './parallelism.css';
import { ShareBar } from './share_bar';

interface Frame {
	share: number;
	/** Absent in the row that sums up the rarest. */
	running?: number;
	runnable?: number;
	waiting?: number;
}

interface Finding {
	kind: string;
	cost_ns: number;
	share: number;
	function?: string;
	text: string;
}

function Findings() {
	const { data } = useAnalysis('frames');
	const findings = data ? rowsOf<Finding>(data, 'findings') : [];
	if (!findings.length) return null;
	return (
		<aside class="side">
			<h2>Findings <span class="dim">in the whole run</span></h2>
			{findings.map((finding) => (
				<p>
					<b>{format.capital(finding.kind)}, {format.duration(finding.cost_ns)} ({format.percent(finding.share)}).</b> {format.unbroken(finding.text)}{' '}
					{finding.function && <button class="link" onClick={() => select({ function: finding.function })}>{finding.function}</button>}
				</p>
			))}
		</aside>
	);
}

const conditionOf = (frame: Frame) => (['running', 'runnable', 'waiting'] as const).map((state) => `threads('${state}') = ${frame[state]}`).join(' and ');

function Frames({ answer, where, setWhere }: { answer: Answer; where: string; setWhere: (where: string) => void }) {
	const { matched_ns, matched_share, interval_count } = answer.figures as Record<string, number>;
	const marked = answer.tables.intervals?.rows.length ?? 0;
	return (
		<>
			{where && (
				<p role="status">
					True for {answer.figures.is_estimate ? 'about ' : ''}<b>{format.duration(matched_ns)}</b>, {format.percent(matched_share)} of the time, in {format.plural(interval_count, 'interval')}.
					{marked > 0 && (marked < interval_count ? ` The longest ${format.count(marked)} are marked above the chart.` : ' See the marks above the chart.')}
				</p>
			)}
			<Table
				table={answer.tables.states as unknown as TableData<Frame>}
				label="Frames"
				limit={40}
				onPick={isExported ? undefined : (frame) => frame.running !== undefined && setWhere(conditionOf(frame))}
				cells={{ share: (frame) => <ShareBar part={frame.share} whole={1} /> }}
			/>
		</>
	);
}

function Parallelism() {
	const selection = useSelection();
	const [stack, setStack] = useSetting<'all' | 'active'>('parallelism.stack', useTrace().threads.length > FEW_THREADS ? 'active' : 'all');
	const [where, setWhere] = useSetting('parallelism.where', '');
	const frames = useData<{ answer: Answer }>('frames', { ...selection, function: undefined, where: where || undefined }, true);
	const marks = where && frames.data && !frames.isLoading ? rowsOf<{ from_ns: number; to_ns: number }>(frames.data.answer, 'intervals') : undefined;
	return (
		<>
			<div class="toolbar">
				<Choice label="Threads shown" value={stack} options={[['all', 'All threads'], ['active', 'Those that want a core']]} onChange={setStack} />
				<span class="dim">Drag to select a time; double-click for the whole run.</span>
			</div>
			<ActivityChart showsAll={stack === 'all'} height={270} marks={marks} />
			<div class="split frames">
				<div class="column">
					<form onSubmit={(event) => (event.preventDefault(), setWhere((event.currentTarget.elements[0] as HTMLInputElement).value.trim()))}>
						<h2>Frames</h2>
						<input key={where} type="search" class="code" aria-label="Condition" defaultValue={where} disabled={isExported} placeholder={isExported ? 'An exported page cannot test a condition.' : "Where, such as: threads('running') = 1 and threads('waiting') >= 3"} />
						{selection.function && !isExported && <button type="button" onClick={() => setWhere(`threads('${selection.function?.replace(/'/g, "''")}') >= 1`)}>In the selected function</button>}
						{where && <button type="button" onClick={() => setWhere('')}>All frames</button>}
					</form>
					<Await loaded={frames}>{({ answer }) => <Frames answer={answer} where={frames.isLoading ? '' : where} setWhere={setWhere} />}</Await>
				</div>
				<Findings />
			</div>
		</>
	);
}

export const parallelism: View = {
	id: 'parallelism',
	title: 'Parallelism',
	summary: 'How many threads were at work over time, and for how long in each combination of states?',
	component: Parallelism,
	analyses: ['frames'],
	keys: [['Drag', 'Select a time'], ['Double-click', 'Back to the whole run']],
};
