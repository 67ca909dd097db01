import { isExported, rowsOf, useAnalysis, useTrace } from '../../data';
import * as format from '../../format';
import { useSelection } from '../../state';
import { amend, ask, type Levers, optionsOf, type Question } from './question';

// As many as an exported page holds.
const SHOWN_TARGETS = 6;
const SHOWN_POOLS = 2;

interface SliderProps {
	name: string;
	stops: number[];
	value: number;
	/** In the recorded run. */
	usual: number;
	caption: (value: number) => string;
	onChange: (value: number | undefined) => void;
}

function Slider({ name, stops, value, usual, caption, onChange }: SliderProps) {
	const all = [...new Set([...stops, usual, value])].sort((a, b) => a - b);
	const change = (next: number) => onChange(next === usual ? undefined : next);
	return (
		<label class={value === usual ? 'slider' : 'slider changed'}>
			<span title={name}>{name}</span>
			<output>{caption(value)}</output>
			<input
				type="range"
				aria-label={name}
				aria-valuetext={caption(value)}
				max={all.length - 1}
				value={all.indexOf(value)}
				onInput={(event) => change(all[event.currentTarget.valueAsNumber])}
			/>
		</label>
	);
}

function TargetSliders({ question, levers }: { question: Question; levers: Levers }) {
	const report = useAnalysis('report');
	const selected = useSelection().function;
	const best = report.data ? rowsOf<{ target: string }>(report.data, levers.is_server ? 'latency.fixes' : 'opportunities').slice(0, SHOWN_TARGETS) : [];
	const targets = new Set([...best.map(({ target }) => target), ...question.faster.keys(), ...(selected && !isExported ? [selected] : [])]);
	const stops = isExported ? levers.percents : Array.from({ length: 101 }, (_, percent) => percent);
	return (
		<>
			{[...targets].map((target) => (
				<Slider
					key={target}
					name={target}
					stops={stops}
					value={question.faster.get(target) ?? 0}
					usual={0}
					caption={(percent) => (percent ? `${percent}% faster` : 'as recorded')}
					onChange={(percent = 0) => amend(question, { faster: new Map([[target, percent]]) })}
				/>
			))}
			{report.isLoading && <p class="dim late">Ranking the targets…</p>}
			<p class="dim">{isExported ? 'An exported page answers for one slider at a time.' : 'Select any function, line, lock or region to give it a slider.'}</p>
		</>
	);
}

export function Sliders({ question, levers }: { question: Question; levers: Levers }) {
	const { cores } = useTrace();
	return (
		<aside class="side sliders" aria-label="Changes">
			<button disabled={!optionsOf(question)} onClick={() => ask({})}>Reset</button>
			<h2>What if this were faster?</h2>
			<TargetSliders question={question} levers={levers} />
			<h2>Or had more, or fewer?</h2>
			<Slider name="Cores" stops={levers.cores} value={question.cores ?? cores} usual={cores} caption={format.number} onChange={(cores) => amend(question, { cores })} />
			{levers.pools.slice(0, isExported ? SHOWN_POOLS : undefined).map((pool) => (
				<Slider
					name={`Workers: ${pool.name}`}
					stops={pool.stops}
					value={(question.pool === pool.number && question.workers) || pool.workers}
					usual={pool.workers}
					caption={format.number}
					onChange={(workers) => amend(question, { workers, pool: pool.number })}
				/>
			))}
		</aside>
	);
}
