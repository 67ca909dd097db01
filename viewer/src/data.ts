// Views get all their data here: from the server's routes or, in an exported page, from the answers inside it.
import { createContext } from 'preact';
import { useContext, useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { listText } from './state';

export type Unit = 'text' | 'count' | 'ns' | 'fraction' | 'number' | 'id' | 'flag' | 'table' | 'any';
export type Cell = string | number | boolean | TableData | undefined;
export type Row = Record<string, Cell>;

export interface Column {
	key: string;
	/** A column without one is not shown. */
	heading?: string;
	unit: Unit;
}

export interface TableData<R = Row> {
	columns: Column[];
	rows: R[];
	/** More than there are rows, if some were left out. */
	row_count?: number;
}

export interface Answer {
	warnings: string[];
	figures: Record<string, Cell>;
	units: Record<string, Unit>;
	tables: Record<string, TableData | undefined>;
}

export interface Thread {
	/** From 1; it is `threads[number - 1]`. */
	number: number;
	pid: number;
	tid: number;
	/** The numbers of its process's first thread, and of the one that started it or 0. */
	leader: number;
	parent: number;
	name: string;
	/** "rank 3", in the threads of an MPI process. */
	rank?: string;
	/** Only in a leader. */
	command?: string;
	from_ns: number;
	to_ns: number;
	running_ns: number;
	/** How deeply its regions are nested in the timeline. */
	lanes: number;
}

/** Where a trace is another tool's file. */
export interface Source {
	format: string;
	has_slices: boolean;
	/** Of its weights, if they are no times. Each then stands as `ns_per_unit` nanoseconds. */
	unit?: string;
	ns_per_unit: number;
	/** Why the file cannot answer a view, a route or an option. */
	refusals: Record<string, string | undefined>;
}

export interface Trace {
	source?: Source;
	/** Its path as it was given; in an exported page, only its name. */
	file: string;
	/** Those of --from and --to that were given. */
	part_ns: { from?: number; to?: number };
	command: string;
	from_ns: number;
	to_ns: number;
	/** The program ran before or after those times. */
	is_partial: boolean;
	cores: number;
	events: number;
	/** It is the bad side of a comparison. With `side: 'good'`, any route answers for the other. */
	is_compared: boolean;
	has_tasks: boolean;
	has_sharing: boolean;
	has_jit: boolean;
	has_collections: boolean;
	has_deps: boolean;
	threads: Thread[];
	analyses: { name: string; summary: string }[];
	warnings: string[];
}

export const hasRanks = (trace: Trace) => trace.threads.some(({ rank }) => rank);

/** Whether the program may have run on across that time, so that what seems to begin or end there does not. */
export const isCutAt = (trace: Trace, ns: number) => trace.is_partial && (ns <= trace.from_ns || ns >= trace.to_ns);

/** A Selection may be spread into these. A list of numbers is sent as "1,4-7"; one of texts repeats the parameter. */
export type Parameters = Record<string, string | number | readonly number[] | readonly string[] | undefined>;

interface PageData {
	views: { name: string; source: string }[];
	answers?: { route: string; parameters: Record<string, string>; answer: unknown }[];
	left_out?: string[];
}

export const pageData = JSON.parse(document.getElementById('data')?.textContent ?? '') as PageData;
export const isExported = pageData.answers !== undefined;

// An exported page answers for the whole run, at the width that it was made with.
const NOT_EMBEDDED = ['from', 'to', 'threads', 'function', 'width'];

function queryText(parameters: Parameters): string {
	const query = new URLSearchParams();
	for (const [name, value] of Object.entries(parameters)) {
		if (value === undefined || (isExported && NOT_EMBEDDED.includes(name))) continue;
		if (typeof value !== 'object') query.append(name, String(value));
		else if (typeof value[0] === 'number') query.append(name, listText(value as number[]));
		else for (const text of value) query.append(name, String(text));
	}
	query.sort();
	return query.toString();
}

const embedded = new Map(pageData.answers?.map((each) => [`${each.route}?${queryText(each.parameters)}`, each.answer]));

async function fetchPath<T>(path: string, signal?: AbortSignal): Promise<T> {
	if (isExported) {
		if (embedded.has(path)) return embedded.get(path) as T;
		throw new Error('This exported page does not hold that. To see it, run taut view on the trace.');
	}
	const response = await fetch(`/${location.pathname.split('/')[1]}/api/${path}`, { signal }).catch(() => {
		throw new Error('The server does not answer. If taut view has ended, start it again and open its new address.');
	});
	if (!response.ok) throw new Error(await response.text());
	const answer = (await response.json()) as T & { error?: string; remedy?: string };
	if (answer.error) throw new Error(answer.remedy ? `${answer.error}; ${answer.remedy}` : answer.error);
	return answer;
}

/** One answer of a route. Aborting the signal cancels the work in the server too. */
export function fetchData<T>(route: string, parameters: Parameters = {}, signal?: AbortSignal): Promise<T> {
	return fetchPath(`${route}?${queryText(parameters)}`, signal);
}

export interface Loaded<T> {
	/** The last answer stays while the next is on its way. */
	data?: T;
	error?: string;
	isLoading: boolean;
}

let pendingCount = 0;

// The style sheet shows a progress bar, and tests wait, while anything is on its way.
function countPending(change: number) {
	pendingCount += change;
	document.body.setAttribute('aria-busy', String(pendingCount > 0));
}

/**
 * A route's answer, asked for again when the parameters change; null asks nothing. A request that is no longer wanted
 * is cancelled, unless `isContinuous`: for dragging, where it is shown and the newest parameters are asked for next.
 */
export function useData<T>(route: string, parameters: Parameters | null = {}, isContinuous = false): Loaded<T> {
	const wanted = parameters && `${route}?${queryText(parameters)}`;
	const [last, setLast] = useState<{ path?: string; data?: T; error?: string }>({});
	const flight = useRef<{ path: string; controller: AbortController }>();
	const isLoading = wanted !== null && last.path !== wanted;
	useLayoutEffect(() => {
		if (flight.current && (flight.current.path === wanted || (isContinuous && wanted))) return;
		flight.current?.controller.abort();
		flight.current = undefined;
		if (!isLoading) return;
		const own = (flight.current = { path: wanted, controller: new AbortController() });
		const land = (outcome: { data?: T; error?: string }) => {
			if (flight.current !== own) return;
			flight.current = undefined;
			setLast({ path: wanted, ...outcome });
		};
		fetchPath<T>(wanted, own.controller.signal).then(
			(data) => land({ data }),
			(error: Error) => land({ error: error.message }),
		);
	}, [wanted, last]);
	useLayoutEffect(() => {
		if (!isLoading) return undefined;
		countPending(1);
		return () => countPending(-1);
	}, [isLoading]);
	useEffect(() => () => flight.current?.controller.abort(), []);
	return wanted === null ? { isLoading } : { data: last.data, error: last.error, isLoading };
}

/** The answer of a command such as `report` or `scale`, for the whole run. */
export function useAnalysis(name: string): Loaded<Answer> {
	const loaded = useData<{ answer: Answer }>('analysis', { name });
	return { ...loaded, data: loaded.data?.answer };
}

/** A table's rows, as the type that the caller knows them to have; none if there is no such table. */
export function rowsOf<R>(answer: Answer, table: string): R[] {
	return (answer.tables[table]?.rows ?? []) as R[];
}

export function decodeBytes(base64: string): Uint8Array {
	const text = atob(base64);
	const bytes = new Uint8Array(text.length);
	for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
	return bytes;
}

export const TraceContext = createContext<Trace | undefined>(undefined);

/** It has arrived before any view is shown. */
export function useTrace(): Trace {
	return useContext(TraceContext) as Trace;
}
