// What the server's pictures measure, in words and colours.
import { useTrace } from '../data';
import type { Colours } from '../theme';

/** The ways in which a thread spends its life, in the order in which they are stacked. */
export const STATES = ['running', 'runnable', 'lock', 'thread', 'outside', 'unexplained'] as const;
export type State = (typeof STATES)[number];
export type Measure = State | 'critical' | 'function' | 'waits';

export const MEASURES: Record<Measure, { caption: string; colour: keyof Colours }> = {
	running: { caption: 'Running', colour: 'running' },
	runnable: { caption: 'Waiting for a core', colour: 'runnable' },
	lock: { caption: 'Waiting for a lock', colour: 'lock' },
	thread: { caption: 'Waiting for a thread', colour: 'waiting' },
	outside: { caption: 'Waiting for the outside', colour: 'outside' },
	unexplained: { caption: 'Unexplained', colour: 'unexplained' },
	critical: { caption: 'On the critical path', colour: 'critical' },
	function: { caption: 'In the selected function', colour: 'chosen' },
	waits: { caption: 'Waits a second', colour: 'lock' },
};

export function cssColour(measure: Measure): string {
	return `var(--${MEASURES[measure].colour})`;
}

export const WEIGHTS = [['running', 'On a core'], ['waiting', 'Waiting'], ['critical', 'Critical path']] as const;
export type Weight = (typeof WEIGHTS)[number][0];

/** Those that the trace has. */
export function useWeights(): [Weight, string][] {
	const refusals = useTrace().source?.refusals ?? {};
	const running = refusals.timeline ? 'Weight' : refusals.cores ? 'Busy' : undefined;
	return WEIGHTS.filter(([weight]) => !refusals[`--time ${weight}`]).map(([weight, caption]) => [weight, (weight === 'running' && running) || caption]);
}

/** A share, with a decimal where it is small. */
export function share(part: number, whole: number): string {
	const percent = whole ? (100 * part) / whole : 0;
	if (percent > 0 && percent < 0.05) return '<0.1%';
	return `${percent.toFixed(percent > 0 && percent < 9.95 ? 1 : 0)}%`;
}
