import { useAnalysis, useTrace } from '../data';
import { AnswerTables } from '../parts/answer';
import { Await, Choice } from '../parts/controls';
import { useSetting } from '../state';
import type { View } from '../view';

function Analysis({ name }: { name: string }) {
	return <div class="page"><Await loaded={useAnalysis(name)}>{(answer) => <AnswerTables answer={answer} />}</Await></div>;
}

/** Every analysis as sortable tables, first those that none of the views shows. */
export function tablesView(views: View[]): View {
	const hasView = (name: string) => +views.some((view) => view.analyses?.includes(name));
	function Tables() {
		const analyses = [...useTrace().analyses].sort((a, b) => hasView(a.name) - hasView(b.name));
		const [name, setName] = useSetting('tables.analysis', analyses[0].name);
		return (
			<>
				<div class="toolbar">
					<Choice label="Analysis" value={name} onChange={setName} options={analyses.map((each) => [each.name, each.name])} />
					<span class="dim">{analyses.find((each) => each.name === name)?.summary} For the whole run.</span>
				</div>
				<Analysis key={name} name={name} />
			</>
		);
	}
	return { id: 'tables', title: 'Tables', summary: 'The full answer of each command', component: Tables };
}
