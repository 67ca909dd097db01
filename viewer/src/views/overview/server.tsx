// A server's clients set its run time, so its fixes are ranked by latency.
import { type Answer, rowsOf, type TableData } from '../../data';
import * as format from '../../format';
import { Table } from '../../parts/table';
import { useSelection } from '../../state';
import { GainCell, type Ranked, TargetCells, TryCell, worthwhile } from './cells';

interface Fix extends Ranked {
	median_gain: number;
	p99_gain: number;
	capacity_gain?: number;
}

const SHOWN_PARTS = 6;

function Fixes({ report }: { report: Answer }) {
	const selected = useSelection().function;
	const fixes = worthwhile(rowsOf<Fix>(report, 'latency.fixes'));
	return (
		<table class="fixes" aria-label="Fixes">
			<thead>
				<tr><th /><th class="text">Fix first</th><th>If 50% faster, the mean latency falls</th><th>The median</th><th>The 99th percentile</th><th>Capacity</th><th /></tr>
			</thead>
			<tbody>
				{fixes.map((fix, i) => (
					<tr key={fix.target} class={selected === fix.target ? 'picked' : ''}>
						<TargetCells fix={fix} rank={i + 1} />
						<GainCell fix={fix} />
						<td>{format.percent(fix.median_gain)}</td>
						<td>{format.percent(fix.p99_gain)}</td>
						<td>{fix.capacity_gain !== undefined && format.change(fix.capacity_gain)}</td>
						<TryCell fix={fix} />
					</tr>
				))}
				{!fixes.length && <tr><td /><td class="text" colSpan={6}>No one function would take 1% off the latency.</td></tr>}
			</tbody>
		</table>
	);
}

export function ServerReport({ report }: { report: Answer }) {
	const { 'latency.series': series, 'latency.parts': parts } = report.tables;
	const ofMainSeries = (table: TableData): TableData => ({
		columns: table.columns.filter(({ key }) => key !== 'series'),
		rows: table.rows.filter((row) => row.series === table.rows[0].series),
	});
	return (
		<>
			<Fixes report={report} />
			{!!series?.rows.length && <><h2>Latency</h2><Table table={series} label="Latency" limit={4} /></>}
			{!!parts?.rows.length && <><h2>Where a request's time went</h2><Table table={ofMainSeries(parts)} label="Parts of a request" limit={SHOWN_PARTS} /></>}
			<p class="dim">{report.figures['latency.measured_from']}</p>
		</>
	);
}
