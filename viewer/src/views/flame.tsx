import { useMemo, useRef, useState } from 'preact/hooks';
import { type Answer, isExported, rowsOf, type TableData, useData, useTrace } from '../data';
import * as format from '../format';
import { useSize } from '../parts/canvas';
import { Await, Choice, Legend, Tooltip } from '../parts/controls';
import { Table } from '../parts/table';
import { changeSettings, select, type Selection, useSelection, useSetting } from '../state';
import type { View } from '../view';
import './flame.css';
import { ancestry, type Box, descendants, type FlameNode, followPath, matchedTime, placeBoxes } from './flame_layout';
import { share, useWeights, type Weight } from './measures';
import { ShareBar } from './share_bar';

interface FlameFunction {
	id: number;
	name: string;
	short_name: string;
	module?: string;
	is_standard: boolean;
	self_ns: number;
	total_ns: number;
}

const ROW_HEIGHT = 21;
const CAPTIONS = { calls: 'Beneath each function is what it calls.', callers: 'The innermost functions come first; beneath each are its callers.' };
const HUES: Record<Weight, string> = { running: 'var(--running)', waiting: 'var(--lock)', critical: '#009e73' };

// Neighbours differ a little in strength, so that the eye can follow a function from one place to another.
function fill(weight: Weight, { id, is_standard }: Pick<FlameFunction, 'id' | 'is_standard'>) {
	return `color-mix(in srgb, ${is_standard ? 'var(--dim)' : HUES[weight]} ${(is_standard ? 18 : 30) + ((id * 7) % 5) * 4}%, var(--background))`;
}

// Hatches a call from the left, as far as it is inferred.
const HATCHING = 'repeating-linear-gradient(135deg, color-mix(in srgb, var(--text) 22%, transparent) 0 1.5px, transparent 1.5px 6px)';
const inferredPart = ({ inferred_ns = 0, total_ns }: FlameNode) => (inferred_ns ? `${HATCHING} 0 / ${(100 * inferred_ns) / total_ns}% no-repeat, ` : '');

const fits = (own: FlameFunction, search: string) => own.name.toLowerCase().includes(search.trim().toLowerCase());
const isChosen = (own: FlameFunction, selection: Selection) => selection.function === own.name || selection.function === own.short_name;
const toggle = (own: FlameFunction, selection: Selection) => select({ function: isChosen(own, selection) || !own.id ? undefined : own.name });

interface GraphProps {
	answer: Answer;
	weight: Weight;
	path: number[];
	search: string;
	caption: string;
	width: number;
	onZoom: (box?: Box) => void;
}

function Graph({ answer, weight, path, search, caption, width, onZoom }: GraphProps) {
	const selection = useSelection();
	const { source } = useTrace();
	const [hover, setHover] = useState<{ box: Box; x: number; y: number }>();
	const boxes = useMemo(() => placeBoxes(rowsOf<FlameNode>(answer, 'nodes')), [answer]);
	const functions = useMemo(() => new Map(rowsOf<FlameFunction>(answer, 'functions').map((each) => [each.id, each])), [answer]);
	const functionOf = (box: Box) => functions.get(box.function) as FlameFunction;
	const total = answer.figures.total_ns as number;
	const focus = followPath(boxes, path);
	const [start, length] = focus ? [focus.start_ns, focus.total_ns] : [0, total];
	const matches = (box: Box) => fits(functionOf(box), search);
	const inner = descendants(boxes, focus);

	const graph = useMemo(() => {
		const shown = [...ancestry(focus), ...inner.filter((box) => (box.total_ns / length) * width >= 1.5)];
		const depth = shown.reduce((most, box) => Math.max(most, box.depth), 0);
		return (
			<div class={search ? 'flame searched' : 'flame'} style={{ height: (depth + 2) * ROW_HEIGHT }} onPointerLeave={() => setHover(undefined)}>
				<button class="all" onClick={() => onZoom()} onPointerEnter={() => setHover(undefined)}>All: {format.weight(total, source)}</button>
				{shown.map((box) => {
					const own = functionOf(box);
					const part = Math.min(box.total_ns / length, 1);
					return (
						<button
							class={[isChosen(own, selection) && 'chosen', search && matches(box) && 'match', focus && box.depth < focus.depth && 'above'].filter(Boolean).join(' ')}
							style={{
								top: (box.depth + 1) * ROW_HEIGHT,
								left: `${(100 * Math.max(box.start_ns - start, 0)) / length}%`,
								width: `${100 * part}%`,
								background: inferredPart(box) + fill(weight, own),
							}}
							onClick={(event) => event.detail < 2 && toggle(own, selection)}
							onDblClick={() => onZoom(box)}
							onKeyDown={(event) => event.key === 'z' && onZoom(box)}
							onPointerMove={(event) => setHover({ box, x: event.clientX, y: event.clientY })}
						>
							{part * width > 24 && <span>{own.short_name}</span>}
							{part * width > 7.5 * own.short_name.length + 50 && <small>{share(box.total_ns, total)}</small>}
						</button>
					);
				})}
			</div>
		);
	}, [boxes, focus, search, width, weight, selection.function]);

	if (!total) return <p class="empty">The selection has no time of this kind.</p>;
	const matched = search ? matchedTime(focus ? [focus, ...inner] : boxes, matches) : 0;
	return (
		<>
			<p class="flame-caption" role="status">
				{search ? <>Matches, of what is wide enough to draw: <b>{format.weight(matched, source)}</b>, {share(matched, total)} of all.</> : <span class="dim">{caption}</span>}
			</p>
			{graph}
			{hover && functions.has(hover.box.function) && (
				<Tooltip x={hover.x} y={hover.y}>
					<b>{functionOf(hover.box).name}</b> <span class="dim">{functionOf(hover.box).module}</span>
					<div>{format.weight(hover.box.total_ns, source)}, {share(hover.box.total_ns, total)} of all; {format.weight(hover.box.self_ns, source)} ends here</div>
					{hover.box.inferred_ns !== undefined && <div>{share(hover.box.inferred_ns, hover.box.total_ns)} of it is inferred from other stacks</div>}
					<div class="dim">Click to select, double-click to zoom</div>
				</Tooltip>
			)}
		</>
	);
}

function Functions({ answer, search }: { answer: Answer; search: string }) {
	const selection = useSelection();
	const { source } = useTrace();
	const table = useMemo(() => {
		const all = answer.tables.functions as unknown as TableData<FlameFunction>;
		const rows = all.rows.filter((each) => fits(each, search)).sort((a, b) => b.self_ns - a.self_ns || b.total_ns - a.total_ns);
		return { columns: [...all.columns.slice(-2), ...all.columns.slice(0, -2)], rows };
	}, [answer, search]);
	const total = answer.figures.total_ns as number;
	const cost = (time: number) => <ShareBar part={time} whole={total}><span class="dim">{format.weight(time, source)}</span></ShareBar>;
	return (
		<div class="flame-functions">
			<Table
				table={table}
				label="Functions"
				limit={40}
				onPick={(own) => toggle(own, selection)}
				isPicked={(own) => isChosen(own, selection)}
				cells={{ self_ns: (own) => cost(own.self_ns), total_ns: (own) => cost(own.total_ns) }}
			/>
		</div>
	);
}

function Flame() {
	const selection = useSelection();
	const [weight, setWeight] = useSetting<Weight>('weight', 'running');
	const [order] = useSetting<'calls' | 'callers'>('flame.order', 'calls');
	const [only, setOnly] = useSetting('flame.only', '');
	const [zoom, setZoom] = useSetting('flame.zoom', '');
	const [search, setSearch] = useSetting('flame.search', '');
	const room = useRef<HTMLDivElement>(null);
	const { width } = useSize(room);
	const path = zoom.split(',').filter(Boolean).map(Number);
	const loaded = useData<{ answer: Answer }>(
		'flame',
		width ? { ...selection, function: only ? selection.function : undefined, weight, order, width, focus: isExported || !zoom ? undefined : zoom } : null,
	);
	const legend: [string, string][] = [[fill(weight, { id: 2, is_standard: false }), 'Program'], [fill(weight, { id: 2, is_standard: true }), 'System']];
	if (loaded.data && rowsOf<FlameNode>(loaded.data.answer, 'nodes').some((node) => node.inferred_ns)) legend.push([`${HATCHING}, ${legend[0][0]}`, 'Inferred']);
	return (
		<>
			<div class="toolbar">
				<Choice label="Weight" value={weight} options={useWeights()} onChange={setWeight} />
				<Choice
					label="Order"
					value={order}
					options={[['calls', 'Top down'], ['callers', 'Inverted']]}
					onChange={(next) => changeSettings({ 'flame.order': next, 'flame.zoom': undefined })}
				/>
				<input type="search" placeholder="Search functions" aria-label="Search functions" value={search} onInput={(event) => setSearch(event.currentTarget.value)} />
				{zoom && <button onClick={() => setZoom('')}>Zoom out</button>}
				{selection.function && !isExported && (
					<label><input type="checkbox" checked={!!only} onChange={() => setOnly(only ? '' : '1')} /> Only stacks through the selected function</label>
				)}
				{selection.function && <button onClick={() => select({}, 'source')}>Show its source</button>}
				<span class="spacer" />
				<Legend entries={legend} />
			</div>
			<div class="flame-room" ref={room}>
				<Await loaded={loaded}>
					{({ answer }) => (
						<Graph answer={answer} weight={weight} path={path} search={search} caption={CAPTIONS[order]} width={width} onZoom={(box) => setZoom(ancestry(box).map((each) => each.function).join(','))} />
					)}
				</Await>
			</div>
			{!!loaded.data?.answer.figures.total_ns && <Functions answer={loaded.data.answer} search={search} />}
		</>
	);
}

export const flame: View = {
	id: 'flame',
	title: 'Flame graph',
	summary: 'Which calls took the time: on a core, waiting, or on the critical path?',
	component: Flame,
	keys: [['Click', 'Select a function'], ['Double-click, Z', 'Zoom to a call']],
};
