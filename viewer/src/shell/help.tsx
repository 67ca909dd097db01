import { useLayoutEffect, useRef } from 'preact/hooks';
import { pageData, useTrace } from '../data';
import { Warnings } from '../parts/controls';
import type { View } from '../view';

const KEYS: [string, string][] = [
	['1 … 9  [  ]', 'Go to a view; to the one before or after'],
	['/', 'Search in this view, or select a function'],
	['Esc', 'Clear the selection: the function, then the threads, then the time'],
	['T', 'Light or dark'],
	['?', 'This help'],
];

function Keys({ keys }: { keys: [string, string][] }) {
	return <dl class="keys">{keys.map(([key, meaning]) => <><dt><kbd>{key}</kbd></dt><dd>{meaning}</dd></>)}</dl>;
}

export function Help({ view, onClose }: { view: View; onClose: () => void }) {
	const dialog = useRef<HTMLDialogElement>(null);
	useLayoutEffect(() => dialog.current?.showModal(), []);
	return (
		<dialog ref={dialog} aria-label="Help" onClose={onClose} onClick={(event) => event.target === dialog.current && onClose()}>
			<div>
				<button class="close" onClick={onClose}>Close</button>
				<Warnings warnings={useTrace().warnings} />
				{pageData.left_out && (
					<>
						<h2>This exported page leaves out</h2>
						<ul>{pageData.left_out.map((what) => <li>{what}</li>)}</ul>
					</>
				)}
				<h2>{view.title}: {view.summary}</h2>
				<Keys keys={view.keys ?? []} />
				<h2>Everywhere</h2>
				<Keys keys={KEYS} />
				<p class="dim">The selected time, threads and function hold in every view, and are part of this page's address.</p>
			</div>
		</dialog>
	);
}
