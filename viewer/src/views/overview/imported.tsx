// The overview of another tool's file that has no dependencies, and so no advice.
import { type Answer, useTrace } from '../../data';
import * as format from '../../format';
import { Table } from '../../parts/table';
import { select, useSelection } from '../../state';

export function ImportedReport({ report }: { report: Answer }) {
	const { source } = useTrace();
	const { function: chosen } = useSelection();
	const { functions, causal_curves, async } = report.tables;
	return (
		<>
			{report.figures.cannot_tell && <p>{String(report.figures.cannot_tell)}</p>}
			{causal_curves && <Table table={causal_curves} label="Experiments" limit={14} />}
			{source?.unit && <p class="dim">{format.capital(format.weight(Number(report.figures['source.weight']) * source.ns_per_unit, source))} in all.</p>}
			{functions && <Table table={functions} label="All functions" limit={14} onPick={({ name }) => select({ function: String(name) })} isPicked={({ name }) => name === chosen} />}
			{async && <Table table={async} label="Async spans" limit={8} />}
		</>
	);
}
