// node bench/sliders.mjs TRACE...
// What the server takes to answer a what-if slider with the sketch and with the replay, and how far their gains differ:
// for the two best targets at 50% and 100%, for half and four times the cores, and for twice the workers.
import { basename, resolve } from 'node:path';
import { closeAll, serve } from '../viewer/tests/harness.js';

const median = (values) => [...values].sort((a, b) => a - b)[values.length >> 1];

async function measure(trace) {
	const address = await serve(resolve(trace));
	const ask = async (route, parameters) => (await fetch(`${address}api/${route}?${new URLSearchParams(parameters)}`)).json();
	const [{ cores, events }, { pools }, { answer }] = [await ask('trace'), await ask('levers'), await ask('analysis', { name: 'report' })];
	const questions = [
		...answer.tables.opportunities.rows.slice(0, 2).flatMap(({ target }) => [50, 100].map((by) => ({ faster: `${target}=${by}%` }))),
		{ cores: cores / 2 },
		{ cores: 4 * cores },
		...pools.slice(0, 1).map((pool) => ({ pool: pool.number, workers: 2 * pool.workers })),
	];
	const timed = async (question, part) => {
		const began = performance.now();
		const { predicted_ns } = await ask('whatif', { ...question, part });
		return { ms: performance.now() - began, predicted_ns };
	};
	const { ms: makingMs, predicted_ns: baselineNs } = await timed({}, 'sketch');
	const pairs = [];
	for (const question of questions) pairs.push({ sketch: await timed(question, 'sketch'), picture: await timed(question, 'picture') });
	const ms = (part) => median(pairs.map((pair) => pair[part].ms)).toFixed(0);
	const points = pairs.map(({ sketch, picture }) => (100 * Math.abs(sketch.predicted_ns - picture.predicted_ns)) / baselineNs);
	console.log(
		`${basename(trace)}, ${events.toLocaleString('en-US')} events: sketch ${ms('sketch')} ms (made in ${makingMs.toFixed(0)}), replay ${ms('picture')} ms;`,
		`gains differ by ${median(points).toFixed(1)} points at the median, ${Math.max(...points).toFixed(1)} at most`,
	);
}

for (const trace of process.argv.slice(2)) await measure(trace).finally(closeAll);
