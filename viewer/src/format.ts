// Numbers as the command line writes them.
import type { Cell, Source, Thread, Unit } from './data';

const TIME_UNITS = [[1e9, 's'], [1e6, 'ms'], [1e3, 'µs'], [1, 'ns']] as const;

function timeUnit(ns: number) {
	return TIME_UNITS.find(([size]) => Math.abs(ns) >= size * 0.9995) ?? TIME_UNITS[3];
}

export function count(value: number): string {
	return value.toLocaleString('en-US');
}

/** Three significant digits. */
export function number(value: number): string {
	return Math.abs(value) >= 999.5 ? count(Math.round(value)) : String(+value.toPrecision(3));
}

/** "4.81 s". */
export function duration(ns: number): string {
	const [size, name] = timeUnit(ns);
	const value = ns / size;
	return ns ? `${size === 1 || Math.abs(value) >= 99.95 ? count(Math.round(value)) : value.toPrecision(3)} ${name}` : '0';
}

/** "+4.81 s". */
export function signedDuration(ns: number): string {
	return (ns > 0 ? '+' : '') + duration(ns);
}

/** The time of some stacks or, in a file whose weights are no times, "143 samples". */
export function weight(ns: number, source?: Source): string {
	return source?.unit ? `${number(ns / source.ns_per_unit)} ${source.unit}` : duration(ns);
}

/** A moment, with enough digits to tell it from one that is `stepNs` away. */
export function moment(ns: number, stepNs: number): string {
	const [size, name] = timeUnit(Math.max(Math.abs(ns), stepNs));
	const digits = Math.ceil(Math.log10(size / Math.max(stepNs, 1)) - 1e-9);
	return ns ? `${(ns / size).toFixed(Math.max(digits, 0))} ${name}` : '0';
}

export function percent(fraction: number): string {
	return `${Math.round(100 * fraction) || 0}%`;
}

/** "38% to 43%". */
export function range(low: number, high: number): string {
	return `${percent(low)} to ${percent(high)}`;
}

/** "+34%". */
export function change(fraction: number): string {
	return (fraction >= 0.005 ? '+' : '') + percent(fraction);
}

/** Keeps each time's number and unit on one line. */
export function unbroken(text: string): string {
	return text.replace(/(\d) (?=[nµm]?s\b)/g, '$1\u00a0');
}

export function capital(text: string): string {
	return text.charAt(0).toUpperCase() + text.slice(1);
}

/** "1 thread", "2 threads". */
export function plural(amount: number, noun: string): string {
	return `${count(amount)} ${noun}${amount === 1 ? '' : 's'}`;
}

export function threadName(thread: Thread): string {
	return thread.name === thread.rank ? thread.name : `${thread.name} ${thread.tid}`;
}

export function cell(value: Cell, unit: Unit): string {
	if (typeof value === 'object') return plural(value.row_count ?? value.rows.length, 'row');
	if (typeof value === 'boolean') return value ? 'yes' : 'no';
	if (typeof value !== 'number') return value ?? '';
	if (unit === 'ns') return duration(value);
	if (unit === 'fraction') return percent(value);
	if (unit === 'count') return count(value);
	return unit === 'number' ? number(value) : String(value);
}
