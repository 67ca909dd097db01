import type { ComponentChildren } from 'preact';
import { share } from './measures';

const BAR = 'color-mix(in srgb, var(--running) 32%, transparent)';

/** For a table's cell: a share as text, over a bar of that length. */
export function ShareBar({ part, whole, children }: { part: number; whole: number; children?: ComponentChildren }) {
	const background = `linear-gradient(${BAR}, ${BAR}) 0 0 / ${(100 * part) / whole}% 100% no-repeat`;
	return (
		<span style={{ display: 'flex', justifyContent: 'space-between', gap: 8, minWidth: 130, padding: '0 4px', background }}>
			<span>{children}</span>
			{share(part, whole)}
		</span>
	);
}
