import type { Answer } from '../data';
import * as format from '../format';
import { select, useSelection } from '../state';
import { Warnings } from './controls';
import { Table } from './table';

function caption(key: string) {
	const words = key.replace(/_ns$/, '').replace(/[_.]/g, ' ');
	return words[0].toUpperCase() + words.slice(1);
}

/** Any analysis: its warnings, figures and tables. A row that names a function or a target selects it. */
export function AnswerTables({ answer }: { answer: Answer }) {
	const selection = useSelection();
	return (
		<>
			<Warnings warnings={answer.warnings} />
			<dl class="figures">
				{Object.entries(answer.figures).map(([key, value]) => (
					<div><dt>{caption(key)}</dt><dd>{format.cell(value, answer.units[key])}</dd></div>
				))}
			</dl>
			{Object.entries(answer.tables).map(([name, table]) => {
				if (!table?.rows.length) return null;
				const key = name === 'functions' ? 'name' : table.columns.find(({ key }) => key === 'function' || key === 'target')?.key;
				return (
					<section key={name}>
						<h2>{caption(name)}</h2>
						<Table
							table={table}
							label={caption(name)}
							limit={25}
							onPick={key ? (row) => select({ function: row[key] as string | undefined }) : undefined}
							isPicked={(row) => !!key && !!selection.function && row[key] === selection.function}
						/>
					</section>
				);
			})}
		</>
	);
}
