// Which lines of a file to show, and how to colour them.
export interface Run {
	/** Line numbers, from 1; `last` is included. */
	first: number;
	last: number;
	isFolded: boolean;
}

const CONTEXT_LINES = 8;
const SHORTEST_FOLD = 12;

export function splitLines(text: string): string[] {
	const lines = text.replace(/^\uFEFF/, '').split(/\r\n|\r|\n/);
	return lines.at(-1) === '' ? lines.slice(0, -1) : lines;
}

/** Covers the file with runs. Long ones that are far from every wanted line are folded. */
export function foldLines(lineCount: number, wanted: readonly number[]): Run[] {
	const runs: Run[] = [];
	let next = 1;
	const fold = (first: number, last: number) => {
		if (last - first + 1 < SHORTEST_FOLD) return;
		if (first > next) runs.push({ first: next, last: first - 1, isFolded: false });
		runs.push({ first, last, isFolded: true });
		next = last + 1;
	};
	let free = 1;
	for (const line of wanted.filter((each) => each <= lineCount).sort((a, b) => a - b)) {
		fold(free, line - CONTEXT_LINES - 1);
		free = line + CONTEXT_LINES + 1;
	}
	if (free > 1) fold(free, lineCount);
	if (next <= lineCount) runs.push({ first: next, last: lineCount, isFolded: false });
	return runs;
}

const TOKENS =
	/(\/\/.*|\/\*.*?(?:\*\/|$)|^\s*\*(?:\s.*|\/|$))|("(?:\\.|[^"\\])*")|\b(if|else|for|while|do|loop|switch|match|case|break|continue|return|goto|fn|func|static|const|let|struct|class|void)\b/g;

/** Pieces of a line in a language of C's family, each with its kind: comment, string, keyword or ''. */
export function tokens(line: string): [string, string][] {
	const pieces: [string, string][] = [];
	let done = 0;
	// Generated files can have very long lines, on which the pattern would be slow.
	for (const match of line.slice(0, 400).matchAll(TOKENS)) {
		pieces.push([line.slice(done, match.index), ''], [match[0], match[1] ? 'comment' : match[2] ? 'string' : 'keyword']);
		done = match.index + match[0].length;
	}
	return [...pieces, [line.slice(done), '']];
}
