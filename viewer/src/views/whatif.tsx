import { useLayoutEffect, useMemo, useState } from 'preact/hooks';
import { type Answer, isExported, useData, useTrace } from '../data';
import * as format from '../format';
import { Legend, Warnings } from '../parts/controls';
import { NAVIGATION_KEYS } from '../parts/navigation';
import { ACTIVITY_LEGEND } from '../parts/strips';
import { useSelection } from '../state';
import type { View } from '../view';
import { Comparison, type Forecast } from './whatif/comparison';
import { optionsOf, parametersOf, type Question, useQuestion } from './whatif/question';
import { Sliders } from './whatif/sliders';
import './whatif/whatif.css';

const MAX_ROWS = 48;
// The range takes six simulations, so it waits until the slider rests.
const REST_MS = 150;

/** The answer of `taut whatif`, once it is there for just this question; and the last warnings. */
function useFigures(question: Question) {
	const options = optionsOf(question);
	const [rested, setRested] = useState(question);
	useLayoutEffect(() => {
		const timer = setTimeout(() => setRested(question), isExported ? 0 : REST_MS);
		return () => clearTimeout(timer);
	}, [options]);
	const { data, isLoading } = useData<{ answer: Answer }>('whatif', { ...parametersOf(rested), part: 'figures' }, true);
	const isCurrent = !isLoading && optionsOf(rested) === options;
	return { figures: isCurrent ? data?.answer.figures : undefined, warnings: data?.answer.warnings ?? [] };
}

function Headline({ forecast, figures, isChanged }: { forecast: Forecast; figures?: Answer['figures']; isChanged: boolean }) {
	const { baseline_ns, predicted_ns } = forecast;
	const gain = 1 - predicted_ns / baseline_ns;
	const range = figures && `${format.percent(Number(figures.low))} to ${format.percent(Number(figures.high))}`;
	return (
		<dl class="figures">
			<div><dt>Gain</dt><dd><b>{format.percent(gain)}</b> <small>{isChanged ? (range ?? '…') : 'drag a slider'}</small></dd></div>
			<div><dt>Run time</dt><dd>{format.duration(baseline_ns)} → {format.duration(predicted_ns)}</dd></div>
			<div><dt>Speed</dt><dd>{(baseline_ns / predicted_ns).toFixed(2)}×</dd></div>
			<div><dt>{isChanged ? 'The limit then' : 'The limit'}</dt><dd>{figures?.limit ?? '…'}</dd></div>
		</dl>
	);
}

function WhatIf() {
	const trace = useTrace();
	const { from, to, threads } = useSelection();
	const question = useQuestion();
	const [width, setWidth] = useState(0);
	const selected = useMemo(() => (threads && !isExported ? trace.threads.filter(({ number }) => threads.includes(number)) : trace.threads), [threads]);
	const rows = useMemo(
		() => [...selected].sort((a, b) => b.running_ns - a.running_ns).slice(0, MAX_ROWS).map(({ number }) => number).sort((a, b) => a - b),
		[selected],
	);
	const picture = { part: 'picture', from, to, width, rows: isExported ? undefined : rows };
	const forecast = useData<Forecast>('whatif', width ? { ...parametersOf(question), ...picture } : null, true);
	const { figures, warnings } = useFigures(question);
	const options = optionsOf(question);
	const shown = forecast.data?.rows.filter(({ id, thread }) => id === thread).length ?? selected.length;
	return (
		<div class="split whatif">
			<Sliders question={question} />
			<div class="column">
				<div class="headline" role="status">
					{forecast.data && forecast.isLoading && <span class="stale late">Replaying; this is still the last answer</span>}
					{forecast.data ? <Headline forecast={forecast.data} figures={figures} isChanged={!!options} /> : !forecast.error && <p class="dim late">Replaying…</p>}
				</div>
				{forecast.error && <p class="notice" role="alert">{forecast.error}</p>}
				<Comparison forecast={forecast.data} width={width} onWidth={setWidth} />
				<div class="warnings"><Warnings warnings={warnings} /></div>
				<div class="toolbar">
					<Legend entries={[...ACTIVITY_LEGEND, ['var(--critical)', 'critical path']]} />
					{shown < selected.length && <span class="dim">The {shown} busiest of {format.plural(selected.length, 'thread')}.</span>}
					<code class="dim">taut whatif {options}</code>
				</div>
			</div>
		</div>
	);
}

export const whatif: View = {
	id: 'whatif',
	title: 'What-if',
	summary: 'What would that change gain?',
	component: WhatIf,
	keys: NAVIGATION_KEYS,
};
