import type { Answer, Cell } from '../data';
import * as format from '../format';
import { select, useSelection } from '../state';
import { Warnings } from './controls';
import { Table } from './table';

function caption(key: string) {
	return format.capital(key.replace(/_ns$/, '').replace(/[_.]/g, ' '));
}

const isSentence = (value: Cell) => typeof value === 'string' && value.length > 50;

/** Any analysis: its warnings, figures and tables. A row that names a function or a target selects it. */
export function AnswerTables({ answer }: { answer: Answer }) {
	const selection = useSelection();
	const figures = Object.entries(answer.figures);
	return (
		<>
			<Warnings warnings={answer.warnings} />
			<dl class="figures">
				{figures.map(([key, value]) => (
					<div class={isSentence(value) ? 'sentence' : ''}><dt>{caption(key)}</dt><dd>{format.cell(value, answer.units[key])}</dd></div>
				))}
			</dl>
			{!figures.length && !Object.values(answer.tables).some((table) => table?.rows.length) && <p class="empty">This run has nothing of the kind.</p>}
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
