// What the timeline shows as text: the rows' labels, and the tip beside the pointer.
import { useTrace } from '../../data';
import * as format from '../../format';
import { Tooltip } from '../../parts/controls';
import { ACTIVITIES, eachRun, type Picture } from '../../parts/strips';
import { select, useSelection } from '../../state';
import { LANE_HEIGHT, type Row } from './layout';
import { type TimelineRow, triples } from './paint';

const MAX_INDENT = 6;
const LABEL_HEIGHT = 14;

export function Labels({ rows, visible }: { rows: Row[]; visible: Row[] }) {
	const { threads = [] } = useSelection();
	const selected = new Set(threads);
	const isSelected = (row: Row) => row.threads.length > 0 && row.threads.every((thread) => selected.has(thread));
	const choose = (row: Row, event: MouseEvent) => {
		const anchor = rows.find(isSelected);
		if (event.shiftKey && anchor) {
			const [top, bottom] = [Math.min(anchor.top, row.top), Math.max(anchor.top, row.top)];
			select({ threads: rows.filter((each) => each.id > 0 && each.top >= top && each.top <= bottom).map(({ id }) => id) });
		} else {
			const others = threads.filter((thread) => !row.threads.includes(thread));
			select({ threads: isSelected(row) ? others : [...others, ...row.threads] });
		}
	};
	// Thin rows have room for a label only now and then.
	const hasRoom = ({ top, bottom }: Row) => Math.floor(top / LABEL_HEIGHT) !== Math.floor(bottom / LABEL_HEIGHT);
	return (
		<>
			{visible.filter(hasRoom).map((row) => (
				<button
					key={row.id}
					class={row.id < 0 ? 'label heading' : 'label'}
					style={{ top: row.top, height: row.height, paddingLeft: 12 + 8 * Math.min(row.indent, MAX_INDENT) }}
					title={row.title}
					aria-pressed={isSelected(row)}
					onClick={(event) => choose(row, event)}
				>
					<span>{row.label}</span> <small>{row.note}</small>
				</button>
			))}
		</>
	);
}

export function threadOnCore(picture: Picture<TimelineRow>, core: number, ns: number): number {
	let found = 0;
	eachRun(picture.strips, picture.row(core)?.threads ?? [], (thread, from, to) => {
		if (from <= ns && ns < to) found = thread;
	});
	return found;
}

interface TipProps {
	event: MouseEvent;
	picture: Picture<TimelineRow>;
	names: string[];
	row: Row;
	/** Below the row's top. */
	y: number;
	ns: number;
}

export function Tip({ event, picture, names, row, y, ns }: TipProps) {
	const { threads } = useTrace();
	const data = picture.row(row.id);
	const shares = picture.sharesAt(row.id, ns);
	if (!data || !shares.some(Boolean)) return null;
	const lane = Math.floor((y - row.height - 3) / LANE_HEIGHT);
	const box = triples(data.lanes?.[lane] ?? data.captions).find(([from, to]) => from <= ns && ns < to);
	const isRegion = !!data.lanes?.[lane];
	const thread = threads[threadOnCore(picture, row.id, ns) - 1];
	const pixelNs = (picture.strips.to_ns - picture.strips.from_ns) / picture.strips.width;
	return (
		<Tooltip x={event.clientX} y={event.clientY}>
			<div class="dim">{thread ? format.threadName(thread) : `${row.label} ${row.note}`} at {format.moment(ns, pixelNs)}</div>
			{box && <div><b>{names[box[2]] || 'Many short regions'}</b>{(isRegion || !shares[0]) && `, ${format.duration(box[1] - box[0])}`}</div>}
			{ACTIVITIES.map(([, meaning], i) => shares[i] > 0 && <div>{shares[i] < 1 && `about ${format.percent(shares[i])} `}{meaning}</div>)}
		</Tooltip>
	);
}
