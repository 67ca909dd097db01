import { useRef } from 'preact/hooks';
import { type Answer, rowsOf, type Trace, useData } from '../data';
import { useSize } from '../parts/canvas';
import { Await, Choice, Legend } from '../parts/controls';
import { NAVIGATION_KEYS } from '../parts/navigation';
import { ACTIVITY_LEGEND, PATH_LEGEND } from '../parts/strips';
import { changeSettings, useSetting } from '../state';
import type { View } from '../view';
import './diff/diff.css';
import { type Chain, Findings } from './diff/findings';
import { changeColour, ChangeFlame } from './diff/flame';
import { Timelines } from './diff/timelines';
import { type Weight, WEIGHTS } from './measures';

const CHANGE_LEGEND = ([[3, 'longer'], [1, 'as before'], [1 / 3, 'shorter']] as const).map(([ratio, meaning]) => [changeColour({ bad_ns: 1e9 * ratio, due_ns: 1e9 }), meaning] as const);

function Comparison({ answer }: { answer: Answer }) {
	const [weight] = useSetting<Weight>('diff.weight', 'critical');
	const [zoom, setZoom] = useSetting('diff.zoom', '');
	const [chosen, setChosen] = useSetting('diff.function', '');
	const [index, setIndex] = useSetting('diff.chain', '0');
	const room = useRef<HTMLDivElement>(null);
	const { width } = useSize(room);
	const flame = useData<{ answer: Answer }>('diff', { weight });
	const good = useData<Trace>('trace', { side: 'good' });
	const chain = rowsOf<Chain>(answer, 'chains')[+index] as Chain | undefined;
	return (
		<div class="split diff">
			<Findings answer={answer} chosen={chosen} onChoose={setChosen} chain={chain} onChain={(next) => setIndex(String(next))} />
			<div class="column">
				<div class="toolbar">
					<Choice label="Weight" value={weight} options={WEIGHTS} onChange={(next) => changeSettings({ 'diff.weight': next, 'diff.zoom': undefined })} />
					{zoom && <button onClick={() => setZoom('')}>Zoom out</button>}
					<span class="dim">A call is as wide as its time on both sides.</span>
					<span class="spacer" />
					<Legend entries={CHANGE_LEGEND} />
				</div>
				<div class="flame-room" ref={room}>
					<Await loaded={flame}>
						{(data) => <ChangeFlame answer={data.answer} width={width} chosen={chosen} onChoose={setChosen} path={zoom.split(',').filter(Boolean).map(Number)} onZoom={(path) => setZoom(path.join(','))} />}
					</Await>
				</div>
				<div class="toolbar lower"><Legend entries={[...ACTIVITY_LEGEND, PATH_LEGEND]} /></div>
				<Await loaded={good}>{(trace) => <Timelines good={trace} stall={chain} />}</Await>
			</div>
		</div>
	);
}

export const diff: View = {
	id: 'diff',
	title: 'Diff',
	summary: 'Why is this run slower than that one?',
	component: () => <Await loaded={useData<{ answer: Answer }>('diff')}>{({ answer }) => <Comparison answer={answer} />}</Await>,
	appliesTo: (trace) => trace.is_compared,
	keys: [['Click', 'Mark a function'], ['Double-click, Z', 'Zoom to a call'], ...NAVIGATION_KEYS],
};
