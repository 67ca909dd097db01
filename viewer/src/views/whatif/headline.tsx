// The prediction in figures: run time or, for a server, latency and capacity.
import { type Answer, rowsOf } from '../../data';
import * as format from '../../format';
import type { Forecast } from './comparison';

interface Props {
	/** That of `taut whatif`, perhaps still for an earlier question. */
	answer?: Answer;
	isCurrent: boolean;
	isChanged: boolean;
}

export function RunHeadline({ forecast, answer, isCurrent, isChanged }: Props & { forecast: Forecast }) {
	const { baseline_ns, predicted_ns, is_sketch } = forecast;
	const figures = isCurrent ? answer?.figures : undefined;
	const range = figures && !is_sketch ? format.range(Number(figures.low), Number(figures.high)) : '…';
	return (
		<dl class={is_sketch && isChanged ? 'figures unsure' : 'figures'}>
			<div><dt>Gain</dt><dd><b>{is_sketch && isChanged && '≈'}{format.percent(1 - predicted_ns / baseline_ns)}</b> <small>{isChanged ? range : 'drag a slider'}</small></dd></div>
			<div><dt>Run time</dt><dd>{format.duration(baseline_ns)} → {format.duration(predicted_ns)}</dd></div>
			<div><dt>Speed</dt><dd>{format.number(baseline_ns / predicted_ns)}×</dd></div>
			<div><dt>{isChanged ? 'The limit then' : 'The limit'}</dt><dd>{figures?.limit ?? '…'}</dd></div>
		</dl>
	);
}

interface Prediction {
	name: string;
	measure: string;
	baseline: number;
	predicted: number;
	low?: number;
	high?: number;
}

const MEASURES = [
	['median_ns', 'Median latency', format.duration],
	['p99_ns', '99th percentile', format.duration],
	['capacity', 'Capacity a second', format.number],
] as const;

export function ServerHeadline({ answer, isCurrent, isChanged }: Props) {
	const all = answer ? rowsOf<Prediction>(answer, 'latency.predictions') : [];
	return (
		<dl class={isCurrent ? 'figures server' : 'figures server unsure'}>
			{MEASURES.map(([measure, caption, text]) => {
				const row = all.find((each) => each.name === all[0].name && each.measure === measure);
				if (!row) return null;
				const range = row.high === undefined ? `${text(row.low ?? 0)} or more` : `${text(row.low ?? 0)} to ${text(row.high)}`;
				return (
					<div>
						<dt>{caption}{isChanged && isCurrent && `: ${range}`}</dt>
						<dd>{text(row.baseline)}{isChanged && <> → {isCurrent ? <b>{text(row.predicted)}</b> : '…'}</>}</dd>
					</div>
				);
			})}
		</dl>
	);
}
