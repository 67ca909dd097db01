// The calls of both sides in one flame graph: red where the bad side takes longer, blue where it takes less.
import { useMemo, useState } from 'preact/hooks';
import { type Answer, rowsOf } from '../../data';
import * as format from '../../format';
import { Tooltip } from '../../parts/controls';
import { ancestry, type Box, descendants, followPath, placeBoxes } from '../flame_layout';

const ROW_HEIGHT = 21;
// At this ratio of the two times the colour is at its strongest.
const FULL_RATIO = 3;

interface Call {
	depth: number;
	name: string;
	good_ns: number;
	bad_ns: number;
	/** The good side's time at the bad side's speed. */
	due_ns: number;
}

export function changeColour({ bad_ns, due_ns }: Pick<Call, 'bad_ns' | 'due_ns'>) {
	const strength = Math.min(Math.abs(Math.log((bad_ns + 1) / (due_ns + 1))) / Math.log(FULL_RATIO), 1);
	return `color-mix(in srgb, var(${bad_ns > due_ns ? '--slower' : '--faster'}) ${Math.round(70 * strength)}%, var(--line))`;
}

interface Props {
	answer: Answer;
	width: number;
	chosen: string;
	onChoose: (name: string) => void;
	/** The numbers of the functions down to the call that is zoomed to. */
	path: number[];
	onZoom: (path: number[]) => void;
}

export function ChangeFlame({ answer, width, chosen, onChoose, path, onZoom }: Props) {
	const [hover, setHover] = useState<{ call: Call; x: number; y: number }>();
	const boxes = useMemo(() => {
		const numbers = new Map<string, number>();
		const numberOf = (name: string) => numbers.get(name) ?? numbers.set(name, numbers.size).size - 1;
		return placeBoxes(rowsOf<Call>(answer, 'nodes').map((call) => ({ ...call, function: numberOf(call.name), total_ns: call.good_ns + call.bad_ns, self_ns: 0 })));
	}, [answer]);
	const { good_ns: good, bad_ns: bad } = answer.figures as Record<string, number>;
	const focus = followPath(boxes, path);
	const [start, length] = focus ? [focus.start_ns, focus.total_ns] : [0, good + bad];
	const zoom = (box?: Box) => onZoom(ancestry(box).map((each) => each.function));

	const graph = useMemo(() => {
		const shown = [...ancestry(focus), ...descendants(boxes, focus).filter((box) => (box.total_ns / length) * width >= 1.5)] as (Box & Call)[];
		const depth = shown.reduce((most, box) => Math.max(most, box.depth), 0);
		return (
			<div class="flame" style={{ height: (depth + 2) * ROW_HEIGHT }} onPointerLeave={() => setHover(undefined)}>
				<button class="all" onClick={() => zoom()} onPointerEnter={() => setHover(undefined)}>All: {format.duration(bad)}, was {format.duration(good)}</button>
				{shown.map((box) => {
					const part = Math.min(box.total_ns / length, 1);
					return (
						<button
							class={box.name === chosen ? 'chosen' : ''}
							style={{ top: (box.depth + 1) * ROW_HEIGHT, left: `${(100 * Math.max(box.start_ns - start, 0)) / length}%`, width: `${100 * part}%`, background: changeColour(box) }}
							onClick={(event) => event.detail < 2 && onChoose(box.name === chosen ? '' : box.name)}
							onDblClick={() => zoom(box)}
							onKeyDown={(event) => event.key === 'z' && zoom(box)}
							onPointerMove={(event) => setHover({ call: box, x: event.clientX, y: event.clientY })}
						>
							{part * width > 24 && <span>{box.name}</span>}
							{part * width > 7.5 * box.name.length + 70 && <small>{format.signedDuration(box.bad_ns - box.good_ns)}</small>}
						</button>
					);
				})}
			</div>
		);
	}, [boxes, focus, width, chosen]);

	if (!boxes.length) return <p class="empty">Neither side has time of this kind.</p>;
	return (
		<>
			{graph}
			{hover && (
				<Tooltip x={hover.x} y={hover.y}>
					<b>{hover.call.name}</b>
					<div>{format.duration(hover.call.bad_ns)}, was {format.duration(hover.call.good_ns)}</div>
					{Math.abs(hover.call.due_ns - hover.call.good_ns) > 0.02 * hover.call.good_ns && <div>At the speed of the other work, {format.duration(hover.call.due_ns)} were due</div>}
					<div class="dim">Click to mark, double-click to zoom</div>
				</Tooltip>
			)}
		</>
	);
}
