// The lanes above the threads that show a JVM's own work: collections, compilations and deoptimisations.
import { useState } from 'preact/hooks';
import { useData } from '../../data';
import * as format from '../../format';
import { Canvas } from '../../parts/canvas';
import { Tooltip } from '../../parts/controls';
import type { Range, useNavigation } from '../../parts/navigation';
import { scaleOf } from '../../parts/strips';

interface Span {
	from_ns: number;
	to_ns: number;
	count: number;
	longest_ns: number;
	method?: string;
	remark?: string;
}

interface Lane {
	name: string;
	spans: Span[];
}

interface Props {
	range: Range;
	width: number;
	navigation: ReturnType<typeof useNavigation>;
}

const LANE_HEIGHT = 16;
const REACH_PIXELS = 3;
// Among the theme's series.
const COLOURS: Record<string, number> = { Collections: 3, 'C1 compiles': 4, 'C2 compiles': 2, Deoptimisations: 5 };

export function JvmLanes({ range, width, navigation }: Props) {
	const { data } = useData<{ lanes: Lane[] }>('jvm', width ? { ...range, width } : null, true);
	const [hover, setHover] = useState<{ event: PointerEvent; span?: Span }>();
	const scale = scaleOf(range, 0, width);
	const spanAt = ({ spans }: Lane, x: number) => {
		const distance = (span: Span) => Math.max(scale(span.from_ns) - x, x - scale(span.to_ns), 0);
		return spans.filter((span) => distance(span) <= REACH_PIXELS).sort((a, b) => distance(a) - distance(b))[0] as Span | undefined;
	};
	const span = hover?.span;
	return (
		<div class="jvm">
			{data?.lanes.map((lane) => (
				<div class="lane">
					<small>{lane.name}</small>
					<div style={{ width }}>
						<Canvas
							label={lane.name}
							height={LANE_HEIGHT}
							draw={(context, _, theme) => {
								context.fillStyle = theme.series[COLOURS[lane.name]];
								for (const { from_ns, to_ns } of lane.spans) {
									const [left, right] = [Math.max(scale(from_ns), -1), Math.min(scale(to_ns), width)];
									if (right >= left) context.fillRect(left, 2, Math.max(right - left - 0.5, 1), LANE_HEIGHT - 4);
								}
							}}
							{...navigation}
							onPointerMove={(event) => (navigation.onPointerMove(event), setHover({ event, span: spanAt(lane, event.offsetX) }))}
							onPointerLeave={() => setHover(undefined)}
						/>
					</div>
				</div>
			))}
			{hover && span && (
				<Tooltip x={hover.event.clientX} y={hover.event.clientY}>
					<b>{span.method ?? 'Collection'}</b>
					<div>{[span.remark, span.longest_ns && format.duration(span.longest_ns), span.count > 1 && `and ${format.count(span.count - 1)} more here`].filter(Boolean).join(', ')}</div>
				</Tooltip>
			)}
		</div>
	);
}
