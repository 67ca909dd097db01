// All that the user has chosen lives in the URL's fragment, so that a link shows the same thing.
import { useLayoutEffect, useMemo, useReducer } from 'preact/hooks';

/** What all views share. Times are nanoseconds since the recording began; what is absent is not narrowed. */
export interface Selection {
	from?: number;
	to?: number;
	/** Thread numbers, as in `Trace.threads`. */
	threads?: number[];
	/** A function's name, or any other target such as `lock:cart_mutex`. */
	function?: string;
}

const MAX_LISTED = 1 << 20;
// Browsers refuse a page that rewrites its address many times a second.
const ADDRESS_DELAY_MS = 120;

let settings = new URLSearchParams(location.hash.slice(1));
const listeners = new Set<() => void>();
let addressTimer = 0;

function announce() {
	for (const listener of [...listeners]) listener();
}

addEventListener('hashchange', () => {
	clearTimeout(addressTimer);
	settings = new URLSearchParams(location.hash.slice(1));
	announce();
});

function fragment() {
	return '#' + settings.toString().replace(/%2C/g, ',').replace(/%3A/g, ':');
}

/** Changes settings; undefined or '' removes one. Going to another view is a step that Back undoes. */
export function changeSettings(changes: Record<string, string | number | undefined>) {
	const isStep = 'view' in changes && changes.view !== settings.get('view');
	clearTimeout(addressTimer);
	if (isStep) history.replaceState(null, '', fragment());
	for (const [name, value] of Object.entries(changes)) {
		if (value === undefined || value === '') settings.delete(name);
		else settings.set(name, String(value));
	}
	if (isStep) history.pushState(null, '', fragment());
	else addressTimer = setTimeout(() => history.replaceState(null, '', fragment()), ADDRESS_DELAY_MS);
	announce();
}

function useSettings() {
	const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
	useLayoutEffect(() => {
		listeners.add(redraw);
		return () => void listeners.delete(redraw);
	}, []);
	return settings;
}

/** Like useState, but kept in the URL. Begin the name with the view's id. */
export function useSetting<T extends string = string>(name: string, usual: NoInfer<T>): [T, (value: T) => void] {
	const value = (useSettings().get(name) ?? usual) as T;
	return [value, (next) => changeSettings({ [name]: next === usual ? undefined : next })];
}

/** "1,4-7" for 1, 4, 5, 6 and 7. */
export function listText(numbers: readonly number[]): string {
	const parts = [];
	for (let first = 0, last = 0; first < numbers.length; first = ++last) {
		while (numbers[last + 1] === numbers[last] + 1) last++;
		parts.push(last > first ? `${numbers[first]}-${numbers[last]}` : numbers[first]);
	}
	return parts.join(',');
}

function parseList(text: string): number[] | undefined {
	const numbers = new Set<number>();
	for (const [, first, last] of text.matchAll(/(\d+)(?:-(\d+))?/g))
		for (let n = +first; n <= Math.min(+(last ?? first), MAX_LISTED); n++) numbers.add(n);
	return numbers.size ? [...numbers].sort((a, b) => a - b) : undefined;
}

function readSelection(): Selection {
	const [from, to] = ['from', 'to'].map((name) => parseFloat(settings.get(name) ?? ''));
	return {
		...(from < to && isFinite(to - from) ? { from, to } : {}),
		threads: parseList(settings.get('threads') ?? ''),
		function: settings.get('function') ?? undefined,
	};
}

export function useSelection(): Selection {
	const now = useSettings();
	return useMemo(readSelection, ['from', 'to', 'threads', 'function'].map((name) => now.get(name)));
}

/** Changes the parts of the selection that are named; undefined clears one. It may also go to another view. */
export function select(changes: Selection, view?: string) {
	const texts: Record<string, string | number | undefined> = view ? { view } : {};
	if ('from' in changes) texts.from = changes.from === undefined ? undefined : Math.round(changes.from);
	if ('to' in changes) texts.to = changes.to === undefined ? undefined : Math.round(changes.to);
	if ('threads' in changes) texts.threads = listText([...(changes.threads ?? [])].sort((a, b) => a - b));
	if ('function' in changes) texts.function = changes.function;
	changeSettings(texts);
}
