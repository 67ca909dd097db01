// What `taut diff` prints: the parts of the change, the suspects, and the chains from cause to symptom.
import { type Answer, rowsOf, type TableData, useTrace } from '../../data';
import * as format from '../../format';
import { Warnings } from '../../parts/controls';
import { selectRange } from '../../parts/navigation';
import { Table } from '../../parts/table';
import { select } from '../../state';
import type { Stall } from './timelines';

const PARTS = [['work_ns', 'More work'], ['waits_ns', 'New or longer waits'], ['parallelism_ns', 'Lost parallelism'], ['machine_ns', 'The machine, or like it']];

interface Suspect {
	function: string;
	place?: string;
	delta_ns: number;
	reason: string;
}

interface Link {
	thread: string;
	state: string;
	function?: string;
	waiting_for?: string;
	time_ns: number;
	usual_ns?: number;
	edge?: string;
	/** The link of which the chain's `departure` speaks: where none departs, the longest. */
	departs: boolean;
}

export interface Chain extends Stall {
	thread: string;
	function?: string;
	/** These are sums over all the waits in that function, by all threads of that role. */
	good_ns: number;
	bad_ns: number;
	departure?: string;
	links: TableData<Link>;
}

function Parts({ figures }: Pick<Answer, 'figures'>) {
	const times = PARTS.map(([key]) => (figures[`parts.${key}`] ?? 0) as number);
	const most = Math.max(...times.map(Math.abs), 1);
	return (
		<dl class="parts">
			{PARTS.map(([, caption], i) => (
				<>
					<dt>{caption}</dt>
					<dd><i style={{ width: `${(100 * Math.abs(times[i])) / most}%`, background: `var(${times[i] > 0 ? '--slower' : '--faster'})` }} /></dd>
					<dd>{format.signedDuration(times[i])}</dd>
				</>
			))}
		</dl>
	);
}

function Suspects({ suspects, chosen, onChoose }: { suspects: Suspect[]; chosen: string; onChoose: (name: string) => void }) {
	return (
		<ol class="suspects">
			{suspects.map(({ function: name, place, delta_ns, reason }) => (
				<li class={name === chosen ? 'picked' : ''}>
					<span class="delta">{format.signedDuration(delta_ns)}</span>
					<button class="link name" onClick={() => onChoose(name === chosen ? '' : name)}>{name}</button>{' '}
					{place && <button class="link dim" title="Show its source" onClick={() => select({ function: name }, 'source')}>{place}</button>}
					<div>{format.unbroken(reason)}</div>
				</li>
			))}
		</ol>
	);
}

function ChainStory({ chain }: { chain: Chain }) {
	const trace = useTrace();
	const length = chain.to_ns - chain.from_ns;
	const doing = (link: Link) => (link.waiting_for ?? (link.state === 'runnable' ? 'waiting for a core' : link.state)) + (link.function ? ` in ${link.function}` : '');
	return (
		<>
			<p class="dim">One of these waits:</p>
			<ol class="chain">
				{chain.links.rows.map((link) => (
					<li class={link.departs ? 'departs' : ''}>
						<span class="dim">{link.thread}</span> {link.state === 'stalled' && 'stalled: '}{doing(link)}, {format.unbroken(format.duration(link.time_ns))}
						{link.usual_ns !== undefined && <span class="dim">, was {format.unbroken(format.duration(link.usual_ns))}</span>}
						{link.edge === 'weak' && <span class="dim"> (the hand-over is inferred)</span>}
					</li>
				))}
			</ol>
			{chain.departure && <p class="departure">{format.unbroken(chain.departure)}</p>}
			<button onClick={() => selectRange(trace, { from: chain.from_ns - 2 * length, to: chain.to_ns + 2 * length })}>Zoom to this wait</button>
		</>
	);
}

interface Props {
	answer: Answer;
	chosen: string;
	onChoose: (name: string) => void;
	chain?: Chain;
	onChain: (index: number) => void;
}

export function Findings({ answer, chosen, onChoose, chain, onChain }: Props) {
	const { figures, tables } = answer;
	const [chains, harmless] = [rowsOf<Chain>(answer, 'chains'), rowsOf<Suspect>(answer, 'harmless')];
	const side = (name: string) => format.duration(figures[`${name}_ns`] as number) + (figures[`${name}_runs`] === 1 ? '' : ` (${figures[`${name}_runs`] as number} runs)`);
	return (
		<aside class="side">
			<Warnings warnings={answer.warnings} />
			<h2>{side('bad')}, was {side('good')}: {format.change(figures.change as number)}</h2>
			<Parts figures={figures} />
			<h2>{figures.verdict as string}</h2>
			<Suspects suspects={rowsOf(answer, 'suspects')} chosen={chosen} onChoose={onChoose} />
			{chains.length > 0 && <h2>Longer waits, from cause to symptom</h2>}
			{chains.map((each, i) => (
				<section>
					<button class="link" aria-expanded={each === chain} onClick={() => onChain(i)}>
						Threads like {each.thread} wait {each.function && `in ${each.function} `}for {format.unbroken(`${format.duration(each.bad_ns)} in all, was ${format.duration(each.good_ns)}`)}
					</button>
					{each === chain && <ChainStory chain={each} />}
				</section>
			))}
			{harmless.length > 0 && <h2>Changed, but without making the run longer</h2>}
			<Suspects suspects={harmless} chosen={chosen} onChoose={onChoose} />
			{!!tables.variables?.rows.length && <><h2>Variables</h2><Table table={tables.variables} label="Variables" limit={12} /></>}
		</aside>
	);
}
