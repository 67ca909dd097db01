import { type Answer, isExported, rowsOf, type TableData, useData } from '../data';
import * as format from '../format';
import { Await, Warnings } from '../parts/controls';
import { changeSettings, useSelection, useSetting } from '../state';
import type { View } from '../view';
import './fold.css';
import { Listing, useSource } from './source_listing';

interface Line {
	function: string;
	place?: string;
	file?: string;
	line?: number;
	self: number;
	total: number;
}

interface Phase {
	from: number;
	to: number;
	length_ns: number;
	label: string;
	waiting?: number;
	kernel?: number;
	stack: TableData<{ '': string }>;
	lines: TableData<Line>;
	counters: TableData<{ name: string; per_instance: number; per_second: number }>;
}

/** A line, with its share of each phase. */
interface Use {
	function: string;
	place?: string;
	shares: number[];
}

// Okabe and Ito's colours, which stay apart for colour-blind readers.
const COLOURS = ['#0072b2', '#e69f00', '#009e73', '#cc79a7', '#56b4e9', '#d55e00', '#8c8c3c'];

function placed({ from, to }: Phase, index: number) {
	return { left: `${100 * from}%`, width: `${100 * (to - from)}%`, '--phase': COLOURS[index % COLOURS.length] };
}

function pick(index: number, place?: string) {
	changeSettings({ 'fold.phase': index + 1, 'fold.place': place });
}

function Rates({ phases, counter }: { phases: Phase[]; counter: number }) {
	const rates = phases.map(({ counters }) => counters.rows[counter].per_second);
	return (
		<div class="fold-rates" role="img" aria-label={`${phases[0].counters.rows[counter].name} a second`}>
			{phases.map((phase, i) => <i style={{ ...placed(phase, i), height: `${(100 * rates[i]) / (Math.max(...rates) || 1)}%` }} title={format.number(rates[i])} />)}
			<span class="dim">{phases[0].counters.rows[counter].name}, up to {format.count(Math.round(Math.max(...rates)))} a second</span>
		</div>
	);
}

function Band({ phases, picked, length }: { phases: Phase[]; picked: number; length: number }) {
	return (
		<div class="fold-picture">
			<div class="fold-band" role="group" aria-label="Phases">
				{phases.map((phase, i) => (
					<button style={placed(phase, i)} aria-pressed={i === picked} title={`${phase.label}: ${format.duration(phase.length_ns)}`} onClick={() => pick(i)}>
						<b>{phase.label}</b><span>{format.duration(phase.length_ns)}</span>
					</button>
				))}
			</div>
			{phases[0].counters.rows.map((_, counter) => <Rates phases={phases} counter={counter} />)}
			<div class="fold-axis dim">{[0, 0.25, 0.5, 0.75, 1].map((share) => <span>{share ? format.duration(share * length) : 0}</span>)}</div>
		</div>
	);
}

function Lines({ phases, current }: { phases: Phase[]; current: Line }) {
	const source = useSource(current.file);
	const uses = new Map<number, Use>();
	phases.forEach((phase, i) => {
		for (const { file, line, total, ...names } of phase.lines.rows) {
			if (file !== source?.file || !line) continue;
			const use = uses.get(line) ?? { ...names, shares: phases.map(() => 0) };
			use.shares[i] = Math.min(use.shares[i] + total, 1);
			uses.set(line, use);
		}
	});
	const cells = (use?: Use) => (
		<td class="fold-when">
			{use?.shares.map((share, i) => share > 0 && <i style={{ ...placed(phases[i], i), opacity: 0.15 + 0.85 * share }} title={`${format.percent(share)} of ${phases[i].label}`} />)}
		</td>
	);
	const onPick = ({ shares, place }: Use) => pick(shares.indexOf(Math.max(...shares)), place);
	return source ? <Listing key={source.file} source={source} costs={uses} headings={['When in the instance']} cells={cells} current={current.line} onPick={onPick} /> : null;
}

function Details({ phase, index, current }: { phase: Phase; index: number; current?: Line }) {
	return (
		<aside class="side">
			<h2>{phase.label}</h2>
			<p>
				From {format.percent(phase.from)} to {format.percent(phase.to)}, {format.duration(phase.length_ns)}
				{phase.waiting && `; ${format.percent(phase.waiting)} waiting`}
				{phase.kernel && `; ${format.percent(phase.kernel)} in the kernel`}.
			</p>
			{phase.counters.rows.map(({ name, per_instance, per_second }) => <p>{name}: {format.number(per_instance)} in each instance, {format.count(Math.round(per_second))} a second.</p>)}
			<h2>Lines <span class="dim">with their calls</span></h2>
			<ol class="hot-lines" aria-label="Lines">
				{phase.lines.rows.map((line) => (
					<li>
						<button aria-pressed={line === current} disabled={!line.file} onClick={() => pick(index, line.place)}>
							<b>{format.percent(line.total)}</b><span>{line.function}</span><span class="dim">{line.place}</span>
						</button>
					</li>
				))}
			</ol>
			<h2>Stack</h2>
			<ol class="fold-stack code" aria-label="Stack">{phase.stack.rows.map((row) => <li>{row['']}</li>).reverse()}</ol>
		</aside>
	);
}

function Phases({ answer }: { answer: Answer }) {
	const [number] = useSetting('fold.phase', '');
	const [place] = useSetting('fold.place', '');
	const phases = rowsOf<Phase>(answer, 'phases');
	if (!phases.length) return <p class="empty">{format.capital(String(answer.figures.reason))}.</p>;
	const lengths = phases.map((phase) => phase.length_ns);
	const index = Number(number) - 1 in phases ? Number(number) - 1 : lengths.indexOf(Math.max(...lengths));
	const lines = phases[index].lines.rows.filter((line) => line.file);
	const current = lines.find((line) => line.place === place) ?? lines.at(0);
	return (
		<>
			<Warnings warnings={answer.warnings} />
			<Band phases={phases} picked={index} length={answer.figures.length_ns as number} />
			<div class="split">
				<div class="column">{current ? <Lines phases={phases} current={current} /> : <p class="empty">This phase has no known lines.</p>}</div>
				<Details phase={phases[index]} index={index} current={current} />
			</div>
		</>
	);
}

function Choices({ answer, target, usual }: { answer: Answer; target: string; usual: string }) {
	const { figures } = answer;
	const groups = rowsOf<{ group: number; instances: number; median_ns: number }>(answer, 'groups');
	const [group] = useSetting('fold.group', '1');
	const choose = (changes: Record<string, string | undefined>) => changeSettings({ 'fold.group': undefined, 'fold.phase': undefined, 'fold.place': undefined, ...changes });
	return (
		<div class="toolbar">
			<select aria-label="What to fold" value={target} onChange={(event) => choose({ 'fold.target': event.currentTarget.value || undefined })}>
				<option value="">{usual}</option>
				{rowsOf<{ target: string }>(answer, 'repeats').map((row) => <option value={row.target}>{row.target}</option>)}
			</select>
			{groups.length > 1 && !isExported && (
				<select aria-label="Group" value={group} onChange={(event) => choose({ 'fold.group': event.currentTarget.value })}>
					{groups.map((row) => <option value={row.group}>{format.plural(row.instances, 'instance')} of about {format.duration(row.median_ns)}</option>)}
				</select>
			)}
			{figures.instances && (
				<span class="dim">
					Inside {figures.subject}, from {format.count(figures.instances as number)} of its {format.count(figures.all_instances as number)} instances and their {format.count(figures.samples as number)} samples.
				</span>
			)}
		</div>
	);
}

function Fold() {
	const selected = useSelection().function;
	const [target] = useSetting('fold.target', '');
	const [group] = useSetting('fold.group', '');
	const loaded = useData<{ answer: Answer }>('fold', { target: target || undefined, function: target ? undefined : selected, group: group || undefined });
	const usual = selected && !isExported ? `What repeats around ${selected}` : 'What repeats most';
	return <Await loaded={loaded}>{({ answer }) => <><Choices answer={answer} target={target} usual={usual} /><Phases answer={answer} /></>}</Await>;
}

export const fold: View = { id: 'fold', title: 'Fold', summary: 'What happens inside one typical instance of a repeated region?', component: Fold, analyses: ['fold'] };
