import { useMemo, useRef } from 'preact/hooks';
import { type Answer, type Row, rowsOf, type TableData, useAnalysis, useData } from '../data';
import * as format from '../format';
import { AnswerTables } from '../parts/answer';
import { useSize } from '../parts/canvas';
import { Await } from '../parts/controls';
import { select, useSelection, useSetting } from '../state';
import type { View } from '../view';
import './locks.css';
import { type Band, bandsOf, LABEL_HEIGHT, mergeMinor, type Party } from './locks_flow';
import { share } from './measures';
import { type Plot, TimeChart } from './time_chart';

type Owners = TableData<{ function?: string; place?: string; time_ns: number }>;

interface Lock {
	id: string;
	wait_ns: number;
	contended: number;
	blocked_ns: number;
	preempted_ns: number;
	hand_over_ns: number;
	waiters: Owners;
	holders?: Owners;
	queue: TableData<{ '': number }>;
}

const THICKNESS = 110;
const MAX_BANDS = 6;
const partiesOf = (owners?: Owners): Party[] => owners?.rows.map((owner) => ({ ...owner, name: owner.function ?? 'unknown code' })) ?? [];

function Flow({ lock }: { lock: Lock }) {
	const room = useRef<HTMLDivElement>(null);
	const { width } = useSize(room);
	const waiters = bandsOf(mergeMinor(partiesOf(lock.waiters), MAX_BANDS), THICKNESS);
	const rest = lock.holders ? { name: 'no recorded holder', place: 'the next one was waking up', time_ns: lock.hand_over_ns } : { name: 'unknown', place: 'a futex shows only its waits', time_ns: lock.wait_ns };
	const holders = bandsOf(mergeMinor([...partiesOf(lock.holders), rest], MAX_BANDS), THICKNESS);
	const height = Math.max(waiters.height, holders.height) + 12;
	const reach = width * 0.19;
	const ribbon = ({ outer, inner, thickness, function: name }: Band, side: number, colour: string) => {
		const [far, middle, near] = [side * reach, (side * reach) / 2, side * 7];
		const thick = Math.max(thickness - 1, 1);
		return (
			<g fill={name ? colour : 'var(--dim)'}>
				<path opacity={0.38} d={`M${far},${outer}C${middle},${outer} ${middle},${inner} ${near},${inner}v${thick}C${middle},${inner + thick} ${middle},${outer + thick} ${far},${outer + thick}Z`} />
				<rect x={far - 3} y={outer} width={6} height={thick} />
			</g>
		);
	};
	const labels = (bands: Band[], side: 'left' | 'right', label: string) => (
		<ul class={side} aria-label={label} style={{ width: width / 2 - reach - 12 }}>
			{bands.map((band) => (
				<li style={{ top: (height + band.thickness - LABEL_HEIGHT) / 2 + band.outer }}>
					{band.function ? <button class="link" title="Show its source" onClick={() => select({ function: band.function }, 'source')}>{band.name}</button> : <span>{band.name}</span>}
					<span class="dim"><b>{share(band.time_ns, lock.wait_ns)}</b> {format.duration(band.time_ns)}{band.place && `, ${band.place}`}</span>
				</li>
			))}
		</ul>
	);
	return (
		<>
			<div class="flow-headings"><h2>Where threads wait for it</h2><h2>What its holder does meanwhile</h2></div>
			<div class="flow" ref={room} style={{ height }}>
				<svg width={width} height={height} aria-hidden="true">
					<g transform={`translate(${width / 2} ${height / 2})`}>
						{waiters.bands.map((band) => ribbon(band, -1, 'var(--lock)'))}
						{holders.bands.map((band) => ribbon(band, 1, 'var(--running)'))}
						<rect x={-7} y={-THICKNESS / 2 - 5} width={14} height={THICKNESS + 9} rx={4} fill="var(--text)" />
					</g>
				</svg>
				{labels(waiters.bands, 'left', 'Waiters')}
				{labels(holders.bands, 'right', 'Holders')}
			</div>
		</>
	);
}

function Details({ lock, answer, whole }: { lock: Lock; answer: Answer; whole?: Row }) {
	const plot = useMemo((): Plot => {
		const { from_ns, to_ns } = answer.figures as Record<string, number>;
		return { from: from_ns, to: to_ns, layers: [{ colour: 'lock', values: lock.queue.rows.map((row) => row['']) }] };
	}, [lock]);
	const { held_share, gain, by, low, high } = (whole ?? {}) as Record<string, number | undefined>;
	const figures = [
		['Waited', format.duration(lock.wait_ns)],
		['Waits', format.count(lock.contended)],
		['Holder had no core', lock.holders && share(lock.preempted_ns, lock.wait_ns)],
		['Holder was blocked', lock.holders && share(lock.blocked_ns, lock.wait_ns)],
		['Held, of the whole run', held_share !== undefined && format.percent(held_share)],
		[`Gain if held ${format.percent(by ?? 0)} less`, gain !== undefined && `${format.percent(gain)} (${format.percent(low ?? gain)} to ${format.percent(high ?? gain)})`],
	];
	return (
		<>
			<h1>{lock.id}</h1>
			<dl class="figures">{figures.map(([name, value]) => value && <div><dt>{name}</dt><dd>{value}</dd></div>)}</dl>
			<Flow lock={lock} />
			<h2>Threads in its queue</h2>
			<TimeChart plot={plot} label={`Threads waiting for ${lock.id} over time`} height={140} describe={(bin) => <div>{format.number(plot.layers[0].values[bin])} waiting</div>} />
		</>
	);
}

function Locks() {
	const selection = useSelection();
	const [wanted, setWanted] = useSetting('locks.lock', '');
	const selectedLock = selection.function?.match(/^lock:(.*)/s)?.[1];
	const loaded = useData<{ answer: Answer }>('contention', { ...selection, function: selectedLock ? undefined : selection.function }, true);
	const whole = useAnalysis('locks').data;
	const locks = loaded.data ? rowsOf<Lock>(loaded.data.answer, 'locks') : [];
	const lock = locks.find(({ id }) => id === (selectedLock ?? wanted)) ?? locks.at(0);
	const choose = (id: string) => (selectedLock ? select({ function: `lock:${id}` }) : setWanted(id));
	return (
		<Await loaded={loaded}>
			{({ answer }) => (
				<div class="split locks">
					<div class="page column">
						{whole?.figures.deadlock && <p class="notice">The run ended in a deadlock: see the table of stuck threads below.</p>}
						{lock ? (
							<Details lock={lock} answer={answer} whole={whole && rowsOf<Row>(whole, 'locks').find(({ id }) => id === lock.id)} />
						) : (
							<p class="empty">No thread waits for a lock{selection.function && !selectedLock ? ` in ${selection.function}` : ''} within the selection.</p>
						)}
						{whole && <section><h2>Every lock and wake-up <span class="dim">of the whole run</span></h2><AnswerTables answer={whole} /></section>}
					</div>
					{lock && (
						<aside class="side">
							<h2>Waited for longest</h2>
							<ol aria-label="Locks">
								{locks.map((each) => (
									<li>
										<button aria-pressed={each === lock} onClick={() => choose(each.id)}>
											<span>{each.id}</span><b>{format.duration(each.wait_ns)}</b>
											<i style={{ width: `${(100 * each.wait_ns) / locks[0].wait_ns}%` }} />
										</button>
									</li>
								))}
							</ol>
							{(answer.figures.lock_count as number) > locks.length && <p class="dim">And {format.count((answer.figures.lock_count as number) - locks.length)} more.</p>}
							<p><button onClick={() => select({ function: `lock:${lock.id}` })}>Select this lock in all views</button></p>
						</aside>
					)}
				</div>
			)}
		</Await>
	);
}

export const locks: View = {
	id: 'locks',
	title: 'Locks',
	summary: 'Who waits for which lock, and what was its holder doing?',
	component: Locks,
	analyses: ['locks'],
};
