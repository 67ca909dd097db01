// A source file with a view's own cells beside its lines.
import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { useData } from '../data';
import * as format from '../format';
import './source.css';
import { foldLines, splitLines, tokens } from './source_folds';

export interface SourceFile {
	file: string;
	text?: string;
	/** Where it was found, or else why it is not shown. */
	path?: string;
	reason?: string;
	is_newer?: boolean;
}

export function useSource(file?: string): SourceFile | undefined {
	const source = useData<SourceFile>('source', file ? { file } : null);
	return source.error ? { file: file ?? '', reason: source.error.replace(/\.$/, '') } : source.data;
}

interface Props<Cost> {
	source: SourceFile;
	/** By line number. Lines far from any are folded. */
	costs: Map<number, Cost>;
	/** One for each of the cells. */
	headings: ComponentChildren[];
	cells: (cost?: Cost) => ComponentChildren;
	current?: number;
	onPick: (cost: Cost) => void;
}

export function Listing<Cost extends { function: string }>({ source, costs, headings, cells, current, onPick }: Props<Cost>) {
	const [opened, setOpened] = useState<number[]>([]);
	const body = useRef<HTMLTableSectionElement>(null);
	const text = useMemo(() => (source.text === undefined ? undefined : splitLines(source.text)), [source]);
	useLayoutEffect(() => body.current?.querySelector('.picked')?.scrollIntoView({ block: 'center' }), [current, source]);
	const row = (number: number) => {
		const cost = costs.get(number);
		return (
			<tr key={number} class={number === current ? 'picked' : ''} tabIndex={cost && 0} onClick={() => cost && onPick(cost)} onKeyDown={(event) => event.key === 'Enter' && cost && onPick(cost)}>
				{cells(cost)}
				<td class="dim">{number}</td>
				<td class="line">{text ? tokens(text[number - 1] ?? '').map(([piece, kind]) => (kind ? <span class={kind}>{piece}</span> : piece)) : <span class="dim">in {cost?.function}</span>}</td>
			</tr>
		);
	};
	const numbers = [...costs.keys()].sort((a, b) => a - b);
	return (
		<>
			{source.reason && <p class="notice">The text is not shown: {source.reason}.</p>}
			{(source.is_newer || (text && numbers.some((number) => number > text.length))) && (
				<p class="notice">This file has changed since the recording, so costs may stand beside the wrong lines.</p>
			)}
			<div class="listing">
				<table class="code" aria-label="Source">
					<thead><tr>{headings.map((heading) => <th>{heading}</th>)}<th>Line</th><th class="line">{source.path ?? source.file}</th></tr></thead>
					<tbody ref={body}>
						{!text
							? numbers.map(row)
							: foldLines(text.length, numbers).map(({ first, last, isFolded }) =>
									isFolded && !opened.includes(first) ? (
										<tr class="fold"><td colSpan={headings.length + 1} /><td class="line"><button class="link" onClick={() => setOpened([...opened, first])}>Show {format.plural(last - first + 1, 'line')} without cost</button></td></tr>
									) : (
										Array.from({ length: last - first + 1 }, (_, i) => row(first + i))
									),
								)}
					</tbody>
				</table>
			</div>
		</>
	);
}
