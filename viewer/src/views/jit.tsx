import { useAnalysis } from '../data';
import * as format from '../format';
import { Await, Warnings } from '../parts/controls';
import { Table } from '../parts/table';
import { select, useSelection } from '../state';
import type { View } from '../view';

const SECTIONS = [
	['tiers', 'Compilations'],
	['methods', 'Hot methods, with what is inlined in them'],
	['not_inlined', 'Calls that were not inlined'],
	['deoptimisations', 'Deoptimisations'],
	['removed_allocations', 'Allocations that escape analysis removed'],
	['removed_locks', 'Locks that were removed'],
	['allocations', 'Allocations that stayed'],
	['barriers', 'Memory barriers'],
	['warm_up', 'Warm-up'],
	['compilations', 'The longest compilations'],
] as const;

function Jit() {
	const selection = useSelection();
	return (
		<div class="page">
			<Await loaded={useAnalysis('jit')}>
				{({ figures, tables, warnings }) => (
					<>
						<h1>{format.unbroken(String(figures.verdict))}</h1>
						<Warnings warnings={warnings} />
						{SECTIONS.map(([name, title]) => {
							const table = tables[name];
							const hasMethods = table?.columns.some(({ key }) => key === 'method');
							return !table?.rows.length ? null : (
								<>
									<h2>{title}</h2>
									<Table
										table={table}
										label={title}
										limit={8}
										onPick={hasMethods ? (row) => select({ function: String(row.method) }) : undefined}
										isPicked={(row) => !!row.method && row.method === selection.function}
									/>
								</>
							);
						})}
					</>
				)}
			</Await>
		</div>
	);
}

export const jit: View = {
	id: 'jit',
	title: 'JIT',
	summary: 'What did the JVM’s compiler do?',
	component: Jit,
	analyses: ['jit'],
	appliesTo: (trace) => trace.has_jit,
};
