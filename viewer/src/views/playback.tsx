import { useCallback, useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { type Answer, isCutAt, isExported, rowsOf, useData, useTrace } from '../data';
import * as format from '../format';
import { useKeys } from '../keys';
import { Canvas, type Draw, useSize } from '../parts/canvas';
import { Await, Choice } from '../parts/controls';
import { select, useSelection, useSetting } from '../state';
import { useTheme } from '../theme';
import type { View } from '../view';
import { curvedArrow } from './arrows';
import { cssColour, MEASURES } from './measures';
import './playback.css';
import { type Place, type Rectangle, stageOf } from './playback_stage';
import { busiestLocks, contendedHolds, functionRun, type Lock, momentAt, type Step, stepAt, stepsOf, type Stretch, withOwnNames } from './playback_story';

const SHOWN_LOCKS = 4;
const TOLD_STEPS = 40;
const SPEEDS = [['1', 'Slow'], ['3', 'Normal'], ['10', 'Fast'], ['40', 'Very fast']] as const;
const box = ({ x, y, width, height }: Rectangle) => ({ transform: `translate(${x}px, ${y}px)`, width, height });

function useThreadName() {
	const { threads } = useTrace();
	return (thread: number) => (threads[thread - 1] ? format.threadName(threads[thread - 1]) : 'a thread');
}

function arrowAcross(from: Rectangle, to: Rectangle) {
	const way = Math.abs(to.x - from.x) < from.width ? 0 : Math.sign(to.x - from.x);
	const start = { x: from.x + (way < 0 ? 0 : from.width), y: from.y + Math.min(from.height / 2, 20) };
	const tip = { x: to.x + (way > 0 ? 0 : to.width), y: to.y + Math.min(to.height / 2, 20) };
	return curvedArrow(start, { x: start.x + 30 * (way || 1), y: start.y }, { x: tip.x - 30 * (way || -1), y: tip.y }, tip, 2);
}

interface StageProps {
	stretch: Stretch;
	locks: Lock[];
	step: Step;
	/** When the next step comes. */
	until: number;
	stepsPerSecond: number;
	/** Some threads are not shown. */
	isPartial: boolean;
}

function Stage({ stretch, locks, step, until, stepsPerSecond, isPartial }: StageProps) {
	const trace = useTrace();
	const selection = useSelection();
	const name = useThreadName();
	const theme = useTheme();
	const room = useRef<HTMLDivElement>(null);
	const { width, height } = useSize(room);
	const { cpus, areNumbered } = useMemo(() => {
		const seen = [...new Set(stretch.spans.flatMap((span) => span.cpu ?? []))].sort((a, b) => a - b);
		const count = Math.min(Math.ceil(trace.cores) || 1, Math.max(stretch.threads.length, 4));
		// Negative numbers stand for cores that the stretch never names.
		return { cpus: [...seen, ...Array.from({ length: Math.max(count - seen.length, 0) }, (_, i) => -1 - i)], areNumbered: seen.length > 0 };
	}, [stretch]);
	const moment = momentAt(stretch, step.time);
	const { places, chips } = stageOf(moment, cpus, locks.map(({ id }) => id), { width, height }, stretch.threads.length);
	const heading = ({ kind, id = 0 }: Place) => {
		if (kind === 'core') return id >= 0 ? `Core ${id}` : areNumbered ? 'Another core' : 'A core';
		if (kind === 'lock') return `Lock ${locks.find((lock) => lock.id === id)?.name}`;
		return { ready: 'Ready, waiting for a core', thread: 'Waiting for another thread', outside: 'Waiting for the outside' }[kind];
	};
	const holdersOf = (lock?: number) => moment.holds.filter((hold) => hold.lock === lock).map((hold) => hold.thread);
	const vacancy = (id?: number) => (locks.find((lock) => lock.id === id)?.is_counted ? 'free, or held too briefly to record' : isPartial ? 'not held by a thread shown' : 'free');
	const link = (from: Rectangle | undefined, to: Rectangle | undefined, kind: string) => {
		const arrow = from && to && arrowAcross(from, to);
		const isWake = kind === 'wakes';
		// A new key starts the animation again.
		return arrow && (
			<g class={kind} key={`${arrow.line} ${isWake && step.time}`}>
				<path class="line" d={arrow.line} pathLength={isWake ? 1 : undefined} />
				<path d={arrow.head} />
			</g>
		);
	};
	return (
		<div class="stage" ref={room} style={{ '--move': `${Math.min(450, 800 / stepsPerSecond)}ms` }}>
			{width > 0 && places.map((place) => {
				const holders = place.kind === 'lock' ? holdersOf(place.id) : [];
				return (
					<section class={`place ${place.kind}${holders.length ? ' held' : ''}`} style={box(place)}>
						<h3 title={heading(place)}>{heading(place)}</h3>
						{place.kind === 'core' && place.height > 60 && <p class="vacant">idle, or used by others</p>}
						{place.kind === 'lock' && <p>{holders.length ? `held by ${holders.map(name).join(', ')}` : vacancy(place.id)}</p>}
					</section>
				);
			})}
			{width > 0 && [...moment.spans].sort((a, b) => a.thread - b.thread).map((each) => {
				const span = each.state === 'running' ? { ...each, function: functionRun(stretch, each.thread, step.time, until) } : each;
				const chip = chips.get(span.thread) as Rectangle;
				const isQueued = locks.some(({ id }) => id === span.lock);
				const detail = (isQueued ? `waits${span.function ? ` in ${span.function}` : ''}` : span.reason) ?? span.function ?? (span.state === 'running' ? 'running' : 'ready');
				const heldCount = moment.holds.filter((hold) => hold.thread === span.thread).length;
				const isChosen = !!span.function && selection.function === span.function;
				return (
					<button
						key={span.thread}
						class={`actor${step.changes.some((change) => change.thread === span.thread) ? ' changed' : ''}${isChosen ? ' chosen' : ''}${chip.width < 120 ? ' narrow' : chip.height > 48 ? ' large' : ''}`}
						style={{ ...box(chip), '--state': cssColour(span.state), '--own': theme.series[span.thread % theme.series.length] }}
						title={`${name(span.thread)}: ${MEASURES[span.state].caption.toLowerCase()}${span.reason ? `, ${span.reason}` : ''}${span.function ? `, in ${span.function}` : ''}`}
						onClick={() => select({ function: isChosen ? undefined : span.function })}
					>
						<b><span>{chip.width < 120 ? trace.threads[span.thread - 1].tid : name(span.thread)}</span>{heldCount > 0 && <i>{heldCount > 1 ? `${heldCount} locks` : 'lock'}</i>}</b>
						{chip.height > 34 && <span>{detail}</span>}
					</button>
				);
			})}
			<svg width={width} height={height} aria-hidden="true">
				{places.filter(({ kind }) => kind === 'lock').flatMap((place) => holdersOf(place.id).map((thread) => link(chips.get(thread), place, 'holds')))}
				{moment.messages.map(({ from, to }) => from !== to && link(chips.get(from), chips.get(to), 'message'))}
				{step.changes.map(({ by, thread }) => by !== undefined && link(chips.get(by), chips.get(thread), 'wakes'))}
			</svg>
		</div>
	);
}

/** The stretch as a small timeline with one column for each step, so that a burst of steps is as wide as a long wait. */
function Score({ stretch, steps, index, onSeek }: { stretch: Stretch; steps: Step[]; index: number; onSeek: (time: number) => void }) {
	const draw: Draw = useCallback((context, { width, height }, theme) => {
		const indices = new Map(steps.map((step, i) => [step.time, i]));
		const x = (time: number) => ((indices.get(time) ?? (time < stretch.from_ns ? 0 : steps.length)) / steps.length) * width;
		const pitch = height / stretch.threads.length;
		for (const span of stretch.spans) {
			context.fillStyle = theme[MEASURES[span.state].colour];
			context.fillRect(x(span.from_ns), stretch.threads.findIndex(({ id }) => id === span.thread) * pitch, x(span.to_ns) - x(span.from_ns), pitch - (pitch > 4 ? 1 : 0));
		}
	}, [steps]);
	const seek = (event: PointerEvent & { currentTarget: HTMLElement }) => {
		if (event.buttons) onSeek((steps[Math.floor((event.offsetX / event.currentTarget.clientWidth) * steps.length)] ?? steps[index]).time);
	};
	return (
		<div class="score">
			<Canvas draw={draw} label="The threads' states, step by step" height={Math.min(14 * stretch.threads.length, 72)} onPointerDown={seek} onPointerMove={seek} />
			<i style={{ left: `${(100 * (index + 0.5)) / steps.length}%` }} />
			<p class="dim"><span>{format.duration(stretch.from_ns)}</span><span>A row for each thread, a column for each step</span><span>{format.duration(stretch.to_ns)}</span></p>
		</div>
	);
}

function Story({ steps, index, onSeek }: { steps: Step[]; index: number; onSeek: (time: number) => void }) {
	const first = Math.max(index - TOLD_STEPS, 0);
	return (
		<ol class="story" aria-label="What happened, the latest first">
			{steps.slice(first, index + 1).map(({ time, changes }, i) => (
				<li key={time} onClick={() => onSeek(time)}>
					<time>{first + i ? `+${format.duration(time - steps[first + i - 1].time)}` : format.duration(time)}</time>
					<span>{changes.map((change) => change.text).join(' ') || 'The threads stand as shown.'}</span>
				</li>
			)).reverse()}
		</ol>
	);
}

function readStretch(answer: Answer): Stretch {
	const { from_ns, to_ns } = answer.figures as Record<string, number>;
	return { from_ns, to_ns, spans: rowsOf(answer, 'spans'), work: rowsOf(answer, 'work'), holds: rowsOf(answer, 'holds'), locks: withOwnNames(rowsOf(answer, 'locks')), messages: rowsOf(answer, 'messages'), threads: rowsOf(answer, 'threads') };
}

interface PlayerProps {
	answer: Answer;
	isLoading: boolean;
	begin: number;
	end: number;
	time: number;
	setTime: (time: number) => void;
	/** Asks for the stretch around that time. */
	load: (time: number) => void;
}

function Player({ answer, isLoading, begin, end, time, setTime, load }: PlayerProps) {
	const trace = useTrace();
	const name = useThreadName();
	const { threads } = useSelection();
	const [isPlaying, setPlaying] = useState(false);
	const [speed, setSpeed] = useSetting<(typeof SPEEDS)[number][0]>('playback.speed', '3');
	const stretch = useMemo(() => readStretch(answer), [answer]);
	const [everyLock, setEveryLock] = useSetting('playback.locks', '');
	const { steps, locks } = useMemo(() => {
		const holds = everyLock ? stretch.holds : contendedHolds(stretch);
		return { steps: stepsOf(stretch, holds, name, (ns) => isCutAt(trace, ns)), locks: busiestLocks(stretch, holds, SHOWN_LOCKS) };
	}, [stretch, everyLock]);
	const index = stepAt(steps, time);
	const [first, last] = isExported ? [stretch.from_ns, stretch.to_ns] : [begin, end];
	const hasNext = index + 1 < steps.length || stretch.to_ns < last;
	const hasPrevious = steps[index].time > first;
	useLayoutEffect(() => {
		if (isLoading || isExported) return;
		if (time < stretch.from_ns || (time >= stretch.to_ns && stretch.to_ns < last)) load(time);
	}, [time, stretch, isLoading]);
	const forward = () => hasNext && !isLoading && setTime(steps[index + 1]?.time ?? stretch.to_ns);
	const back = () => hasPrevious && !isLoading && setTime(steps[index - 1]?.time ?? stretch.from_ns - 1);
	const toggle = () => {
		if (!hasNext) setTime(first);
		setPlaying(!isPlaying);
	};
	useEffect(() => {
		if (!isPlaying || isLoading) return undefined;
		const timer = setTimeout(() => (hasNext ? forward() : setPlaying(false)), 1000 / +speed);
		return () => clearTimeout(timer);
	}, [isPlaying, isLoading, time, speed]);
	useKeys({ ' ': toggle, ArrowRight: forward, d: forward, ArrowLeft: back, a: back });
	const leftOut = answer.figures.threads_left_out as number;
	if (!stretch.threads.length && !hasNext) return <p class="empty">No thread lives within the selection.</p>;
	return (
		<>
			<div class="toolbar">
				<span class="choice">
					<button onClick={() => setTime(first)} disabled={!hasPrevious}>Restart</button>
					<button onClick={back} disabled={!hasPrevious}>Back</button>
					<button class="play" onClick={toggle}>{isPlaying ? 'Pause' : 'Play'}</button>
					<button onClick={forward} disabled={!hasNext}>Step</button>
				</span>
				<Choice label="Speed" value={speed} options={SPEEDS} onChange={setSpeed} />
				<label title="Otherwise a lock makes a step only when someone waits for it"><input type="checkbox" checked={!!everyLock} onChange={() => setEveryLock(everyLock ? '' : 'all')} /> Every lock</label>
				<input class="spacer" type="range" aria-label="Time" min={first} max={last} value={time} onInput={(event) => setTime(+event.currentTarget.value)} />
				<output class="clock" aria-label="Now">{format.moment(time, 1000)}</output>
				<button onClick={() => select({ from: steps[Math.max(index - 12, 0)].time, to: steps[index + 12]?.time ?? stretch.to_ns }, 'timeline')}>Show in the timeline</button>
			</div>
			{isExported && stretch.to_ns < end && <p class="notice">This exported page holds the first {format.duration(stretch.to_ns - stretch.from_ns)} of the run.</p>}
			<div class="split">
				<div class="column">
					<Stage stretch={stretch} locks={locks} step={steps[index]} until={steps[index + 1]?.time ?? stretch.to_ns} stepsPerSecond={isPlaying ? +speed : 1} isPartial={leftOut > 0 || (!!threads && !isExported)} />
					<Score stretch={stretch} steps={steps} index={index} onSeek={setTime} />
				</div>
				<aside class="side">
					{leftOut > 0 && <p class="notice">Not shown: {format.plural(leftOut, 'thread')} that ran less. Select the threads that you want to follow.</p>}
					<Story steps={steps} index={index} onSeek={setTime} />
				</aside>
			</div>
		</>
	);
}

function Playback() {
	const trace = useTrace();
	const { from = trace.from_ns, to = trace.to_ns, threads } = useSelection();
	const [begin, end] = [Math.min(Math.max(from, trace.from_ns), trace.to_ns), Math.min(to, trace.to_ns)];
	const [timeText, setTimeText] = useSetting('playback.at', '');
	const time = timeText && +timeText >= begin && +timeText <= end ? +timeText : begin;
	const [anchor, setAnchor] = useState(time);
	const at = anchor >= begin && anchor <= end ? anchor : time;
	useLayoutEffect(() => setAnchor(at), [begin, end]);
	const loaded = useData<{ answer: Answer }>('playback', isExported ? {} : { from: begin, to: end, threads, at }, true);
	return (
		<Await loaded={loaded}>
			{({ answer }) => (
				<Player answer={answer} isLoading={loaded.isLoading} begin={begin} end={end} time={time} setTime={(next) => setTimeText(String(Math.round(next)))} load={setAnchor} />
			)}
		</Await>
	);
}

export const playback: View = {
	id: 'playback',
	title: 'Playback',
	summary: 'What happened, one step at a time?',
	component: Playback,
	keys: [['Space', 'Play or pause'], ['→, D', 'One step on'], ['←, A', 'One step back']],
};
