import { useLayoutEffect, useRef } from 'preact/hooks';

function isTyping({ target, key }: KeyboardEvent) {
	if (!(target instanceof HTMLElement)) return false;
	if (target.closest('dialog')) return true;
	if (target.matches('input[type=range], input[type=radio]')) return key.startsWith('Arrow');
	if (target.matches('button, summary, input[type=checkbox]')) return key === ' ' || key === 'Enter';
	return target.matches('input, textarea, select');
}

/**
 * Handles keys, by `KeyboardEvent.key` in lower case for letters, while the component is shown and nobody types. With
 * `isLast`, only those that no view has taken.
 */
export function useKeys(handlers: Record<string, ((event: KeyboardEvent) => void) | undefined>, isLast = false) {
	const latest = useRef(handlers);
	latest.current = handlers;
	useLayoutEffect(() => {
		const listener = (event: KeyboardEvent) => {
			const handler = latest.current[event.key.length === 1 ? event.key.toLowerCase() : event.key];
			if (!handler || event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented || isTyping(event)) return;
			event.preventDefault();
			handler(event);
		};
		const target: GlobalEventHandlers = isLast ? window : document;
		target.addEventListener('keydown', listener);
		return () => target.removeEventListener('keydown', listener);
	}, []);
}
