import { useErrorBoundary, useLayoutEffect, useState } from 'preact/hooks';
import { isExported, type Trace, TraceContext, useData, useTrace } from '../data';
import * as format from '../format';
import { useKeys } from '../keys';
import { Await } from '../parts/controls';
import { changeSettings, select, type Selection, useSelection, useSetting } from '../state';
import { useTheme, useThemeVariables } from '../theme';
import type { View } from '../view';
import { Help } from './help';
import { Outline } from './outline';
import { SelectionBar } from './selection_bar';
import './shell.css';

// A fault in one view leaves the others in use.
function Guarded({ view }: { view: View }) {
	const [error] = useErrorBoundary((caught: unknown) => console.error(caught)) as [unknown, unknown];
	const refusal = useTrace().source?.refusals[view.id];
	if (refusal) return <p class="empty" role="status">{refusal}</p>;
	return error ? <p class="notice" role="alert">{view.title} failed: {String(error)}</p> : <view.component />;
}

function clearOne({ function: chosen, threads }: Selection) {
	select(chosen ? { function: undefined } : threads ? { threads: undefined } : { from: undefined, to: undefined });
}

function search() {
	const input = document.querySelector<HTMLInputElement>('main input[type=search]') ?? document.querySelector<HTMLInputElement>('input.function');
	input?.focus();
	input?.select();
}

function Shell({ views }: { views: View[] }) {
	const trace = useTrace();
	const selection = useSelection();
	const { isDark } = useTheme();
	const [id, setId] = useSetting('view', views[0].id);
	const [showsHelp, setShowsHelp] = useState(false);
	const index = Math.max(views.findIndex((each) => each.id === id), 0);
	const view = views[index];
	const go = (to: number) => setId(views[(to + views.length) % views.length].id);
	const flipTheme = () => changeSettings({ theme: isDark ? 'light' : 'dark' });
	const title = trace.command || trace.file;
	useLayoutEffect(() => void (document.title = `${title} · taut`), []);
	useKeys({
		...Object.fromEntries(views.slice(0, 9).map((_, i) => [i + 1, () => go(i)])),
		'[': () => go(index - 1),
		']': () => go(index + 1),
		'/': search,
		'?': () => setShowsHelp(true),
		t: flipTheme,
		Escape: () => clearOne(selection),
	}, true);
	const hasTimeline = !trace.source?.refusals.timeline;
	const isNarrowed = selection.from !== undefined || selection.threads || selection.function;
	return (
		<>
			<header>
				<b class="brand">taut</b>
				<code title={`${title}\n${trace.file}: ${format.plural(trace.events, 'event')}`}>{title}</code>
				<span class="dim">{[trace.source?.format, hasTimeline && format.duration(trace.to_ns - trace.from_ns)].filter(Boolean).join(', ')}</span>
				<span class="spacer" />
				<SelectionBar />
				{hasTimeline && <Outline />}
				<button class="icon" aria-label={isDark ? 'Light theme' : 'Dark theme'} title="Light or dark (T)" onClick={flipTheme}>◐</button>
				<button class="icon" aria-label="Help" title="Keys and help (?)" onClick={() => setShowsHelp(true)}>?</button>
			</header>
			<nav>
				<div role="tablist">
					{views.map((each, i) => <button role="tab" aria-selected={each === view} class={trace.source?.refusals[each.id] && 'refused'} title={trace.source?.refusals[each.id] ?? each.summary} onClick={() => go(i)}>{each.title}</button>)}
				</div>
				{trace.warnings.length > 0 && <button class="badge" onClick={() => setShowsHelp(true)}>{format.plural(trace.warnings.length, 'warning')}</button>}
				{isExported && <button class="badge" onClick={() => setShowsHelp(true)}>Exported: what is left out</button>}
			</nav>
			<main key={view.id} role="tabpanel" aria-label={view.title} data-view={view.id}>
				<Guarded view={view} />
			</main>
			{isExported && isNarrowed && <footer>Figures in an exported page are for the whole run, whatever is selected.</footer>}
			{showsHelp && <Help view={view} onClose={() => setShowsHelp(false)} />}
		</>
	);
}

export function App({ views }: { views: View[] }) {
	useThemeVariables();
	return (
		<Await loaded={useData<Trace>('trace')}>
			{(trace) => <TraceContext.Provider value={trace}><Shell views={views.filter((view) => view.appliesTo?.(trace) ?? true)} /></TraceContext.Provider>}
		</Await>
	);
}
