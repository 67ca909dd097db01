import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { hasRanks, isExported, useData, useTrace } from '../data';
import { useKeys } from '../keys';
import { Canvas, type Draw, useSize } from '../parts/canvas';
import { Choice, Legend } from '../parts/controls';
import { NAVIGATION_KEYS, type Range, selectRange, useNavigation, useRange } from '../parts/navigation';
import { ACTIVITY_LEGEND, paintGrid, paintMark, PATH_LEGEND, Picture, scaleOf } from '../parts/strips';
import { useSelection, useSetting } from '../state';
import type { View } from '../view';
import { Inspector, type Pick, useMoment } from './timeline/inspector';
import { JvmLanes } from './timeline/jvm';
import { layOut, rowIndexAt, threadEntries } from './timeline/layout';
import { arrowsOf, fewArrows, MAX_MESSAGES, messagesOf, paintCores, paintPicked, paintThreads, type TimelineData } from './timeline/paint';
import { Labels, threadOnCore, Tip } from './timeline/rows';
import './timeline/timeline.css';

const LABEL_WIDTH = 210;
const AXIS_HEIGHT = 22;
// Rows are asked for in whole pages, so that a little scrolling needs no new answer.
const PAGE_ROWS = 8;
// In one answer. Hundreds of compact rows get coarser columns, so that they pan as quickly as a few.
const MOST_PIXELS = 150_000;
const MESSAGE_LEGEND = ['var(--message)', 'message'] as const;

function useSwitch(name: string, usual: boolean, caption: string) {
	const [value, setValue] = useSetting(`timeline.${name}`, String(+usual));
	const flip = () => setValue(String(+(value !== '1')));
	return [value === '1', <label><input type="checkbox" checked={value === '1'} onChange={flip} /> {caption}</label>, flip] as const;
}

function usePick() {
	const { threads } = useTrace();
	const [text, setText] = useSetting('timeline.pick', '');
	const [thread, at] = text.split(':').map(Number);
	const pick = threads[thread - 1] && Number.isInteger(at) ? { thread, at } : undefined;
	return [pick, (next?: Pick) => setText(next ? `${next.thread}:${Math.round(next.at)}` : '')] as const;
}

function Timeline() {
	const trace = useTrace();
	const selection = useSelection();
	const range = useRange();
	const [kind, setKind] = useSetting<'threads' | 'cores'>('timeline.rows', 'threads');
	const [showsPath, pathSwitch, flipPath] = useSwitch('path', true, 'Critical path');
	const [showsArrows, arrowsSwitch] = useSwitch('arrows', true, 'Wake-ups');
	const [wantsMessages, messagesSwitch] = useSwitch('messages', true, 'Messages');
	const isMpi = useMemo(() => hasRanks(trace), []);
	const [isCompact, compactSwitch] = useSwitch('compact', false, 'Compact');
	const [hidesOthers, othersSwitch] = useSwitch('only', false, 'Only selected');
	const [pick, setPick] = usePick();
	const [scrollTop, setScrollTop] = useState(0);
	const [hover, setHover] = useState<PointerEvent>();
	const [mark, setMark] = useState<Range>();
	const scroller = useRef<HTMLDivElement>(null);
	const size = useSize(scroller);
	const width = Math.max(size.width - LABEL_WIDTH, 0);
	const hasCores = !useTrace().source?.refusals.cores;
	const byCore = hasCores && kind === 'cores';

	const cores = useData<TimelineData>('cores', byCore && width ? { ...range, width } : null, true);
	const only = hidesOthers ? selection.threads : undefined;
	const coreIds = cores.data?.rows.map(({ id }) => id) ?? [];
	const rows = useMemo(() => {
		const coreEntries = coreIds.map((id) => ({ id, label: `Core ${id}`, title: '', note: '', threads: [], indent: 0, lanes: 0 }));
		return layOut(byCore ? coreEntries : threadEntries(trace, only), size.height, isCompact);
	}, [byCore, coreIds.length, only?.join(), size.height, isCompact]);
	const rowsById = useMemo(() => new Map(rows.map((row) => [row.id, row])), [rows]);
	const [first, end] = [rowIndexAt(rows, scrollTop), rowIndexAt(rows, scrollTop + size.height) + 1];
	const visible = rows.slice(first, end);
	const wanted = rows.slice(first - (first % PAGE_ROWS), end + PAGE_ROWS - (end % PAGE_ROWS)).map(({ id }) => id).filter((id) => id > 0);
	const detail = isExported ? {} : { rows: wanted, bare: +isCompact, width: isCompact ? Math.min(width, Math.ceil(MOST_PIXELS / wanted.length)) : width };
	const threads = useData<TimelineData>('timeline', !byCore && width ? { ...range, function: selection.function, ...detail } : null, true);
	const { data, error } = byCore ? cores : threads;
	const picture = useMemo(() => data && new Picture(data, !byCore && !isExported && !!selection.function), [data]);
	const names = data?.names ?? [];
	const allArrows = useMemo(() => (picture && !byCore ? arrowsOf(trace, picture, visible) : []), [picture, rows, first, end]);
	const arrows = showsArrows && !isCompact ? fewArrows(allArrows, range.from, range.to) : [];
	const showsMessages = isMpi && wantsMessages && !byCore && !isCompact;
	const allMessages = useMemo(() => (picture && showsMessages ? messagesOf(picture, visible) : []), [picture, rows, first, end, showsMessages]);
	const messages = fewArrows(allMessages, range.from, range.to, MAX_MESSAGES);
	const moment = useMoment(pick);

	const scale = scaleOf(range, 0, width);
	const timeAt = (x: number) => range.from + (x / width) * (range.to - range.from);
	const rowAt = (y: number) => rows[rowIndexAt(rows, y + scrollTop)] as (typeof rows)[number] | undefined;
	const navigation = useNavigation(range, 0, width, {
		wheelZooms: (rows[rows.length - 1]?.bottom ?? 0) <= size.height,
		onMark: setMark,
		onClick(x, y) {
			const [row, at] = [rowAt(y), timeAt(x)];
			const thread = row && picture && byCore ? threadOnCore(picture, row.id, at) : (row?.id ?? 0);
			setPick(thread > 0 ? { thread, at } : undefined);
		},
	});
	const jump = () => {
		const waker = moment.data?.waker;
		if (!waker) return;
		setPick({ thread: waker.thread, at: waker.time_ns - 1 });
		const half = (range.to - range.from) / 2;
		if (waker.time_ns <= range.from || waker.time_ns >= range.to) selectRange(trace, { from: waker.time_ns - half, to: waker.time_ns + half });
	};
	const focus = () => {
		if (!moment.data) return;
		const { from_ns, to_ns } = moment.data;
		selectRange(trace, { from: from_ns - (to_ns - from_ns) / 2, to: to_ns + (to_ns - from_ns) / 2 });
	};
	useKeys({ j: jump, f: focus, c: flipPath, Escape: pick && (() => setPick()) });
	useLayoutEffect(() => {
		const row = pick && !byCore ? rowsById.get(pick.thread) : undefined;
		if (row && (row.top < scrollTop || row.bottom > scrollTop + size.height)) scroller.current?.scrollTo(0, row.top - size.height / 2);
	}, [pick?.thread, size.height]);

	const draw = useMemo<Draw>(() => (context, { height }, theme) => {
		const selected = selection.threads && new Set(selection.threads);
		const isSelected = (thread: number) => !selected || selected.has(thread);
		context.translate(0, -scrollTop);
		if (!byCore) paintGrid(context, theme, scale, range, scrollTop, scrollTop + height);
		if (picture) {
			const scene = { context, theme, trace, scale, width, picture, names, visible, rowOf: (id: number) => rowsById.get(id), isSelected };
			if (byCore) paintCores(scene);
			else paintThreads(scene, showsPath, arrows, messages);
			if (moment.data && !byCore) paintPicked(scene, moment.data);
		}
		context.translate(0, scrollTop);
		if (mark) paintMark(context, theme, mark, height);
	}, [picture, rows, scrollTop, width, selection, showsPath, showsArrows, showsMessages, moment.data, mark]);

	const hovered = hover && !hover.buttons ? rowAt(hover.offsetY) : undefined;
	return (
		<>
			<div class="toolbar">
				{hasCores && <Choice label="Rows" value={kind} onChange={setKind} options={[['threads', 'Threads'], ['cores', 'Cores']]} />}
				{!byCore && pathSwitch}
				{!byCore && arrowsSwitch}
				{!byCore && isMpi && messagesSwitch}
				{compactSwitch}
				{!byCore && selection.threads && othersSwitch}
				<span class="spacer" />
				{byCore ? (
					<span class="dim">Colours tell threads apart. In a gap the core was idle, or ran another program.</span>
				) : (
					<Legend entries={[...ACTIVITY_LEGEND, ...(showsPath ? [PATH_LEGEND] : []), ...(showsMessages ? [MESSAGE_LEGEND] : [])]} />
				)}
			</div>
			{error && <p class="notice" role="alert">{error}</p>}
			{byCore && data && !rows.length && <p class="notice">This trace does not say on which cores its threads ran. The perf sampler records that.</p>}
			<div class="split timeline" style={{ '--label-width': `${LABEL_WIDTH}px` }}>
				<div class="column">
					<div class="axis" style={{ width: size.width }}>
						<small>{!messages ? 'Zoom in for messages' : !arrows && 'Zoom in for wake-ups'}</small>
						<Canvas
							label="Time axis"
							draw={(context, _, theme) => paintGrid(context, theme, scale, range, 4, AXIS_HEIGHT, AXIS_HEIGHT / 2)}
							{...navigation}
							onPointerDown={(event) => navigation.onPointerDown(event, true)}
						/>
					</div>
					{(trace.has_jit || trace.has_collections) && <JvmLanes range={range} width={width} navigation={navigation} />}
					<div class="rows" ref={scroller} onScroll={(event) => setScrollTop(event.currentTarget.scrollTop)}>
						<div style={{ height: Math.max(rows[rows.length - 1]?.bottom ?? 0, size.height) }}>
							<div class="window" style={{ height: size.height }}>
								<Canvas
									label={byCore ? 'What ran on each core over time' : 'What each thread did over time'}
									draw={draw}
									{...navigation}
									onPointerMove={(event) => (navigation.onPointerMove(event), setHover(event))}
									onPointerLeave={() => setHover(undefined)}
								/>
							</div>
							<Labels rows={rows} visible={visible} />
						</div>
					</div>
				</div>
				{pick && <Inspector pick={pick} loaded={moment} onJump={jump} onClose={() => setPick()} />}
			</div>
			{hover && hovered && picture && (
				<Tip event={hover} picture={picture} names={names} row={hovered} y={hover.offsetY + scrollTop - hovered.top} ns={timeAt(hover.offsetX)} />
			)}
		</>
	);
}

export const timeline: View = {
	id: 'timeline',
	title: 'Timeline',
	summary: 'What was each thread doing, and who woke it?',
	component: Timeline,
	keys: [
		...NAVIGATION_KEYS,
		['Click', 'On a row: its stack, and who ended the wait. On a label: select the thread; with Shift, a range'],
		['J', 'Jump to whoever ended the picked wait'],
		['F', 'Zoom to what is picked'],
		['C', 'Show or hide the critical path, the line under the rows that set the run time'],
	],
};
