import type { FunctionComponent } from 'preact';
import type { Trace } from './data';

/** A view is one file in views/ that exports one of these, and one row in views/registry.ts. */
export interface View {
	/** In the URL. */
	id: string;
	title: string;
	/** The question that it answers. */
	summary: string;
	/** It fills a column of flexible height that scrolls. `/` goes to its first input of type "search". */
	component: FunctionComponent;
	/** Without it, every trace gets its tab. */
	appliesTo?: (trace: Trace) => boolean;
	/** The analyses that it shows, which then need no table of their own. */
	analyses?: string[];
	/** For the help: each key or gesture, and what it does. */
	keys?: [string, string][];
}
