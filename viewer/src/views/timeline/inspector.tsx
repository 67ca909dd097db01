// The panel that tells what a thread was doing at the moment that was clicked.
import { isExported, type Loaded, useData, useTrace } from '../../data';
import * as format from '../../format';
import { Await } from '../../parts/controls';
import { ACTIVITIES } from '../../parts/strips';
import { select } from '../../state';

interface Frame {
	function: string;
	place?: string;
	is_standard: boolean;
}

export interface Moment {
	thread: number;
	from_ns: number;
	to_ns: number;
	activity: number;
	cpu?: number;
	is_critical: boolean;
	stack: Frame[];
	/** The regions that it is in and the locks that it holds, as targets. */
	within: string[];
	wait?: string;
	lock?: string;
	then_runnable_ns?: number;
	waker?: { thread: number; time_ns: number; is_inferred: boolean; stack: Frame[] };
}

export interface Pick {
	thread: number;
	at: number;
}

/** The data is null where nothing is known of that moment. */
export function useMoment(pick?: Pick): Loaded<Moment | null> {
	const loaded = useData<{ moments: Moment[] }>('moment', pick ? (isExported ? {} : { ...pick }) : null);
	const isPicked = (each: Moment) => each.thread === pick?.thread && each.from_ns <= pick.at && pick.at < each.to_ns;
	return { ...loaded, data: loaded.data?.moments.find(isPicked) ?? (loaded.isLoading ? undefined : null) };
}

function Stack({ frames }: { frames: Frame[] }) {
	return (
		<ol class="stack code">
			{frames.map((frame) => (
				<li class={frame.is_standard ? 'standard' : ''}>
					<button class="link" title="Select this function" onClick={() => select({ function: frame.function })}>{frame.function}</button>
					{frame.place && <span class="dim"> {frame.place}</span>}
				</li>
			))}
		</ol>
	);
}

function Details({ moment, onJump }: { moment: Moment; onJump: () => void }) {
	const { threads } = useTrace();
	const { waker, lock } = moment;
	const [colour, state] = ACTIVITIES[moment.activity];
	const length = moment.to_ns - moment.from_ns;
	return (
		<>
			<p class="state">
				<i style={{ background: `var(--${colour})` }} />
				<b>{moment.wait ?? state}</b> for {format.duration(length)}{moment.cpu !== undefined && `, on core ${moment.cpu}`}
			</p>
			<p class="dim">
				From {format.moment(moment.from_ns, length / 100)}.
				{!!moment.then_runnable_ns && ` Then it waited ${format.duration(moment.then_runnable_ns)} for a core.`}
				{moment.is_critical && ' On the critical path.'}
			</p>
			{moment.within.map((target) => (
				<p>{target.startsWith('lock:') ? 'Holding' : 'Inside'} <button class="link" onClick={() => select({ function: target })}>{target}</button></p>
			))}
			{lock && !isExported && <p><button class="link" onClick={() => select({ function: lock })}>Show who holds this lock</button></p>}
			<h2>{moment.wait ? 'Stack' : 'Stack at the nearest sample'}</h2>
			{moment.stack.length ? <Stack frames={moment.stack} /> : <p class="dim">None was recorded here.</p>}
			{waker && (
				<>
					<h2>{waker.is_inferred ? 'Probably ended' : 'Ended'} by {format.threadName(threads[waker.thread - 1])}</h2>
					<Stack frames={waker.stack} />
					<button onClick={onJump}>Jump to the waker <kbd>J</kbd></button>
				</>
			)}
		</>
	);
}

interface Props {
	pick: Pick;
	loaded: Loaded<Moment | null>;
	onJump: () => void;
	onClose: () => void;
}

export function Inspector({ pick, loaded, onJump, onClose }: Props) {
	const nothing = isExported ? 'An exported page holds details only for the longest waits.' : 'The thread did not exist then.';
	return (
		<aside class="side inspector" aria-label="Details">
			<button class="close" aria-label="Close the details" onClick={onClose}>×</button>
			<h2>{format.threadName(useTrace().threads[pick.thread - 1])}</h2>
			<Await loaded={loaded}>{(moment) => (moment ? <Details moment={moment} onJump={onJump} /> : <p class="dim">{nothing}</p>)}</Await>
		</aside>
	);
}
