// What the tables of fixes share, whether they rank by run time or by latency.
import * as format from '../../format';
import { select } from '../../state';
import { ask } from '../whatif/question';

export interface Gain {
	by: number;
	gain: number;
	low: number;
	high: number;
}

export interface Ranked extends Gain {
	target: string;
	where?: string;
}

// These follow the first screen of `taut report`.
const WORTHWHILE_GAIN = 0.01;
const MAX_FIXES = 5;

export function worthwhile<F extends Gain>(fixes: F[]): F[] {
	return fixes.filter(({ gain }) => gain >= WORTHWHILE_GAIN).slice(0, MAX_FIXES);
}

export function TargetCells({ fix: { target, where }, rank }: { fix: Ranked; rank?: number }) {
	return (
		<>
			<td class="dim">{rank}</td>
			<td class="text">
				<button class="link" title="Select it in every view" onClick={() => select({ function: target })}>{target}</button>
				<div class="dim">{where}</div>
			</td>
		</>
	);
}

export function GainCell({ fix: { gain, low, high } }: { fix: Gain }) {
	return <td><b>{format.percent(gain)}</b><div class="dim">{format.range(low, high)}</div></td>;
}

export function TryCell({ fix: { target, by } }: { fix: Ranked }) {
	return <td><button aria-label={`Try ${target}`} onClick={() => ask({ faster: new Map([[target, 100 * by]]) })}>Try it</button></td>;
}
