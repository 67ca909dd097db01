// Small pieces that make the views look and behave alike.
import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Loaded, TableData } from '../data';
import { capital, count } from '../format';

/** The children once there is data; until then, or instead, a word on why not. */
export function Await<T>({ loaded, children }: { loaded: Loaded<T>; children: (data: T) => ComponentChildren }) {
	if (loaded.error) return <p class="notice" role="alert">{loaded.error}</p>;
	return <>{loaded.data === undefined ? <p class="empty late">Working…</p> : children(loaded.data)}</>;
}

export function Warnings({ warnings }: { warnings: string[] }) {
	return <>{warnings.map((warning) => <p class="notice">{capital(warning)}.</p>)}</>;
}

/** For a picture that is made from a table, if the page holds only the table's first rows. */
export function Shortfall({ table, what }: { table?: TableData<unknown>; what: string }) {
	const { rows = [], row_count = 0 } = table ?? {};
	return rows.length < row_count ? <p class="notice">This shows only {count(rows.length)} of the {count(row_count)} {what}.</p> : null;
}

interface ChoiceProps<T> {
	label: string;
	value: T;
	/** Each value and its caption. */
	options: readonly (readonly [T, string])[];
	onChange: (value: T) => void;
}

/** A row of buttons of which one is pressed. */
export function Choice<T extends string>({ label, value, options, onChange }: ChoiceProps<T>) {
	return (
		<span class="choice" role="group" aria-label={label}>
			{options.map(([option, caption]) => (
				<button aria-pressed={option === value} onClick={() => onChange(option)}>{caption}</button>
			))}
		</span>
	);
}

/** Each entry is a CSS colour and what it means. */
export function Legend({ entries }: { entries: readonly (readonly [string, string])[] }) {
	return (
		<ul class="legend">
			{entries.map(([colour, meaning]) => (
				<li><i style={{ background: colour }} />{meaning}</li>
			))}
		</ul>
	);
}

/** Beside the pointer, whose clientX and clientY it takes, and always inside the window. */
export function Tooltip({ x, y, children }: { x: number; y: number; children: ComponentChildren }) {
	const box = useRef<HTMLDivElement>(null);
	useLayoutEffect(() => {
		if (!box.current) return;
		const { offsetWidth: width, offsetHeight: height, style } = box.current;
		style.left = `${Math.max(0, x + 14 + width > innerWidth ? x - 10 - width : x + 14)}px`;
		style.top = `${Math.max(0, y + 16 + height > innerHeight ? y - 10 - height : y + 16)}px`;
	});
	return <div ref={box} class="tooltip" role="tooltip">{children}</div>;
}
