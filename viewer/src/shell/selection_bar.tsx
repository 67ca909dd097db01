// Shows what is selected, and lets a function be typed.
import { useState } from 'preact/hooks';
import { type TableData, useData, useTrace } from '../data';
import * as format from '../format';
import { select, type Selection, useSelection } from '../state';

function Chip({ text, what, cleared }: { text: string; what: string; cleared: Selection }) {
	return <button class="chip" aria-label={`Clear the selected ${what}`} title={text} onClick={() => select(cleared)}><span>{text}</span> ×</button>;
}

export function SelectionBar() {
	const trace = useTrace();
	const { from, to, threads, function: chosen = '' } = useSelection();
	const [draft, setDraft] = useState<string>();
	const { data } = useData<{ functions: TableData<{ name: string }> }>('summary', draft === undefined ? null : {});
	const only = threads?.length === 1 ? trace.threads[threads[0] - 1] : undefined;
	return (
		<>
			{from !== undefined && to !== undefined && (
				<Chip what="time" text={`${format.duration(to - from)} from ${format.moment(from, (to - from) / 10)}`} cleared={{ from: undefined, to: undefined }} />
			)}
			{threads && <Chip what="threads" text={only ? format.threadName(only) : format.plural(threads.length, 'thread')} cleared={{ threads: undefined }} />}
			<input
				type="search"
				class={chosen ? 'function chosen' : 'function'}
				aria-label="Selected function"
				placeholder="Select a function"
				list="functions"
				spellcheck={false}
				value={draft ?? chosen}
				onFocus={() => setDraft(chosen)}
				onBlur={() => setDraft(undefined)}
				onInput={({ currentTarget: { value } }) => (setDraft(value), value || select({ function: undefined }))}
				onChange={({ currentTarget }) => (select({ function: currentTarget.value.trim() }), currentTarget.blur())}
			/>
			<datalist id="functions">{data?.functions.rows.map(({ name }) => <option value={name} />)}</datalist>
		</>
	);
}
