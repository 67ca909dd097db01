// How many of the selected threads were in each state, over the selected time.
import { useMemo, useRef } from 'preact/hooks';
import { type Answer, rowsOf, useData, useTrace } from '../data';
import * as format from '../format';
import { useSize } from '../parts/canvas';
import { Await, Legend } from '../parts/controls';
import { useSelection } from '../state';
import './activity_chart.css';
import { cssColour, type Measure, MEASURES, type State, STATES } from './measures';
import { type Plot, TimeChart } from './time_chart';

/** With more, the waiting ones would dwarf those that want a core. */
export const FEW_THREADS = 32;

type Bin = Record<State, number> & { function?: number };

interface Props {
	/** Otherwise only those that want a core. */
	showsAll: boolean;
	height: number;
	marks?: Plot['marks'];
}

// A few bursts, as when a barrier lets hundreds of threads go, would flatten all the rest.
function ceilingOf(bins: Bin[], cores: number) {
	const active = bins.map((bin) => bin.running + bin.runnable).sort((a, b) => a - b);
	const ceiling = Math.ceil(Math.max(3 * cores, 1.5 * active[Math.floor(0.95 * active.length)]));
	return active[active.length - 1] > ceiling ? ceiling : undefined;
}

function Chart({ answer, showsAll, height, marks }: Props & { answer: Answer }) {
	const states = showsAll ? STATES : STATES.slice(0, 2);
	const { cores, source } = useTrace();
	const bins = rowsOf<Bin>(answer, 'bins');
	const shown: (State | 'function')[] = bins[0].function === undefined ? [...states] : [...states, 'function'];
	const plot = useMemo((): Plot => {
		const layer = (name: State | 'function') => ({ colour: MEASURES[name].colour, values: bins.map((bin) => bin[name] ?? 0) });
		return {
			from: answer.figures.from_ns as number,
			to: answer.figures.to_ns as number,
			layers: states.map(layer),
			inset: shown.includes('function') ? layer('function') : undefined,
			level: { value: cores, caption: format.plural(cores, source?.refusals.cores ? 'thread' : 'core') },
			ceiling: showsAll ? undefined : ceilingOf(bins, cores),
			marks,
		};
	}, [answer, showsAll, marks]);
	const mean = (name: State | 'function') => bins.reduce((sum, bin) => sum + (bin[name] ?? 0), 0) / bins.length;
	const entry = (name: Measure, value: number) => [cssColour(name), `${MEASURES[name].caption} ${value < 0.005 ? '<0.01' : format.number(+value.toFixed(2))}`] as const;
	return (
		<>
			<TimeChart plot={plot} label="Threads in each state over time" height={height} describe={(bin) => <div class="stacked"><Legend entries={shown.filter((name) => bins[bin][name]).map((name) => entry(name, bins[bin][name] ?? 0)).reverse()} /></div>} />
			<div class="means">
				<span class="dim">Threads, on average{answer.figures.is_estimate ? ' (all but running estimated)' : ''}:</span>
				<Legend entries={shown.filter(mean).map((name) => entry(name, mean(name)))} />
				{plot.ceiling && <span class="dim">Peaks above {plot.ceiling} are cut off.</span>}
			</div>
		</>
	);
}

export function ActivityChart(props: Props) {
	const selection = useSelection();
	const room = useRef<HTMLDivElement>(null);
	const { width } = useSize(room);
	const activity = useData<{ answer: Answer }>('parallelism', width ? { ...selection, width: Math.ceil(width / 3) } : null, true);
	return (
		<div class="activity" ref={room} style={{ minHeight: props.height + 38 }}>
			<Await loaded={activity}>{({ answer }) => <Chart answer={answer} {...props} />}</Await>
		</div>
	);
}
