// The changes that the sliders stand for, kept in the URL.
import { isExported, type Parameters, type Trace } from '../../data';
import { changeSettings, useSetting } from '../../state';

export interface Question {
	/** By target: how many percent faster. */
	faster: Map<string, number>;
	cores?: number;
	workers?: number;
	pool?: number;
}

/** What the sliders can change, and where they stop. */
export interface Levers {
	percents: number[];
	cores: number[];
	pools: { number: number; name: string; workers: number; stops: number[] }[];
	/** A replay is too slow to follow a slider. */
	is_large: boolean;
	/** Its clients set its run time. */
	is_server: boolean;
}

export function useQuestion(): Question {
	const [faster] = useSetting('whatif.faster', '');
	const [cores, workers, pool] = ['cores', 'workers', 'pool'].map((name) => +useSetting(`whatif.${name}`, '')[0] || undefined);
	const pairs = [...faster.matchAll(/^(.+)=(-?\d+)$/gm)].map(([, target, percent]) => [target, +percent] as const);
	return { faster: new Map(pairs), cores, workers, pool };
}

/** Makes this the question, and shows its answer. */
export function ask({ faster, cores, workers, pool }: Partial<Question>) {
	changeSettings({
		view: 'whatif',
		'whatif.faster': [...(faster ?? [])].map(([target, percent]) => `${target}=${percent}`).join('\n'),
		'whatif.cores': cores,
		'whatif.workers': workers,
		'whatif.pool': workers && pool,
	});
}

/** An exported page holds answers for one change at a time. */
export function amend(question: Question, change: Partial<Question>) {
	ask(isExported ? change : { ...question, ...change, faster: new Map([...question.faster, ...(change.faster ?? [])]) });
}

function changes({ faster }: Question) {
	return [...faster].filter(([, percent]) => percent).map(([target, percent]) => `${target}=${percent}%`);
}

export function parametersOf(question: Question): Parameters {
	return { ...question, faster: changes(question) };
}

const quoted = (word: string) => (/^[\w%+,./:=@-]+$/.test(word) ? word : `'${word.replace(/'/g, `'\\''`)}'`);

/** The options of `taut whatif` that ask the same, safe to paste into a shell. Empty if nothing is changed. */
export function optionsOf(question: Question): string {
	const counts = (['cores', 'workers', 'pool'] as const).filter((name) => question[name]).map((name) => `--${name} ${question[name]}`);
	return [...changes(question).map((change) => `--faster ${quoted(change)}`), ...counts].join(' ');
}

export function commandOf({ file, part_ns }: Trace, question: Question): string {
	const part = Object.entries(part_ns).map(([name, ns]) => `--${name} ${ns % 1e6 ? `${ns}ns` : `${ns / 1e6}ms`}`);
	return ['taut whatif', file !== 'run.taut' && quoted(file.replace(/^-/, './-')), ...part, optionsOf(question)].filter(Boolean).join(' ');
}
