import { useLayoutEffect, useMemo, useState } from 'preact/hooks';
import { type Answer, isExported, useData, useTrace } from '../data';
import * as format from '../format';
import { Await, Legend, Warnings } from '../parts/controls';
import { NAVIGATION_KEYS } from '../parts/navigation';
import { ACTIVITY_LEGEND, PATH_LEGEND } from '../parts/strips';
import { useSelection } from '../state';
import type { View } from '../view';
import { Comparison, type Forecast } from './whatif/comparison';
import { RunHeadline, ServerHeadline } from './whatif/headline';
import { commandOf, type Levers, optionsOf, parametersOf, type Question, useQuestion } from './whatif/question';
import { Sliders } from './whatif/sliders';
import './whatif/whatif.css';

const MAX_ROWS = 48;
const REST_MS = 150;

/** The question at which the sliders last rested, for whatever takes too long to follow them. */
function useRested(question: Question): Question {
	const [rested, setRested] = useState(question);
	useLayoutEffect(() => {
		const timer = setTimeout(() => setRested(question), REST_MS);
		return () => clearTimeout(timer);
	}, [optionsOf(question)]);
	return isExported ? question : rested;
}

function Prediction({ levers }: { levers: Levers }) {
	const trace = useTrace();
	const { from, to, threads } = useSelection();
	const question = useQuestion();
	const rested = useRested(question);
	const isChanged = !!optionsOf(question);
	const isResting = optionsOf(rested) === optionsOf(question);
	const [width, setWidth] = useState(0);
	const selected = useMemo(() => (threads && !isExported ? trace.threads.filter(({ number }) => threads.includes(number)) : trace.threads), [threads]);
	const rows = useMemo(
		() => [...selected].sort((a, b) => b.running_ns - a.running_ns).slice(0, MAX_ROWS).map(({ number }) => number).sort((a, b) => a - b),
		[selected],
	);
	const drawing = (asked: Question, part: string) => (width ? { ...parametersOf(asked), part, from, to, width, rows: isExported ? undefined : rows } : null);
	// On a large trace a sketch follows the sliders, and the replay takes its place once they rest.
	const sketches = levers.is_large && !isExported;
	const replayed = useData<Forecast>('whatif', drawing(sketches ? rested : question, 'picture'), true);
	const sketched = useData<Forecast>('whatif', sketches ? drawing(question, 'sketch') : null, true);
	const forecast = sketched.data && (replayed.isLoading || !isResting) ? sketched : replayed;
	const figures = useData<{ answer: Answer }>('whatif', { ...parametersOf(rested), part: 'figures' }, true);
	const headline = { answer: figures.data?.answer, isCurrent: isResting && !figures.isLoading, isChanged };
	const shown = forecast.data?.rows.filter(({ id, thread }) => id === thread).length ?? selected.length;
	return (
		<div class="split whatif">
			<Sliders question={question} levers={levers} />
			<div class="column">
				<div class="headline" role="status">
					{forecast.data?.is_sketch && <span class="stale">A rough sketch, until the replay is done</span>}
					{forecast.data && !forecast.data.is_sketch && forecast.isLoading && <span class="stale late">Replaying; this is still the last answer</span>}
					{!forecast.data && !forecast.error && <p class="dim late">Replaying…</p>}
					{forecast.data && (levers.is_server ? <ServerHeadline {...headline} /> : <RunHeadline forecast={forecast.data} {...headline} />)}
				</div>
				{forecast.error && <p class="notice" role="alert">{forecast.error}</p>}
				<Comparison forecast={forecast.data} width={width} onWidth={setWidth} />
				<div class="warnings"><Warnings warnings={headline.answer?.warnings ?? []} /></div>
				<div class="toolbar">
					<Legend entries={[...ACTIVITY_LEGEND, PATH_LEGEND]} />
					{shown < selected.length && <span class="dim">The {shown} busiest of {format.plural(selected.length, 'thread')}.</span>}
					<code class="dim">{commandOf(trace, question)}</code>
				</div>
			</div>
		</div>
	);
}

function WhatIf() {
	return <Await loaded={useData<Levers>('levers')}>{(levers) => <Prediction levers={levers} />}</Await>;
}

export const whatif: View = {
	id: 'whatif',
	title: 'What-if',
	summary: 'What would that change gain?',
	component: WhatIf,
	keys: NAVIGATION_KEYS,
};
