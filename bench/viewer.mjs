// node bench/viewer.mjs [--events N] [--traces FOLDER] [few|many|compact]...
// The time from a key that pans or zooms the timeline until the new answer is drawn, on a trace of 100 million events
// against one of a million, with 8 workers and with 1,000. It needs a build with -DTAUT_TESTS=ON, `npm ci --prefix
// viewer` and 4 GB of memory. --traces keeps the traces for the next time. It ends with status 1 if the larger trace
// costs more than twice as much.
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { closeAll, LAPTOP, scratch, serve, syntheticTrace, withPage } from '../viewer/tests/harness.js';

const { values: options, positionals: names } = parseArgs({ options: { events: { type: 'string' }, traces: { type: 'string' } }, allowPositionals: true });
const CASES = {
	few: { workers: 8, fragment: 'view=timeline' },
	many: { workers: 1000, fragment: 'view=timeline' },
	compact: { workers: 1000, fragment: 'view=timeline&timeline.compact=1' },
};
const SIZES = [1e6, Number(options.events ?? 1e8)];
const SECTIONS_A_JOB = 20;
const ROUNDS = 2;
const AT_MOST = 2;
// Zooms in about 200 times, pans at three depths, and zooms out again.
const KEYS = [...'wwdaad' + 'wwwwwwdaad' + 'wwwwwwwwdaad' + 's'.repeat(16)];

async function pressKeys(keys) {
	const steps = [];
	for (const key of keys) {
		await new Promise(requestAnimationFrame);
		performance.clearResourceTimings();
		const began = performance.now();
		await new Promise((done) => {
			const observer = new MutationObserver(() => document.body.ariaBusy === 'false' && done(observer.disconnect()));
			observer.observe(document.body, { attributeFilter: ['aria-busy'] });
			document.body.dispatchEvent(new KeyboardEvent('keydown', { key, bubbles: true }));
		});
		// Reading a pixel makes the browser finish the drawing.
		document.querySelector('.window canvas').getContext('2d').getImageData(0, 0, 1, 1);
		const [request] = performance.getEntriesByType('resource');
		steps.push({ total: performance.now() - began, server: request && request.responseStart - request.requestStart });
	}
	return steps;
}

function quantile(steps, part, share) {
	const sorted = steps.map((step) => step[part]).filter(Boolean).sort((a, b) => a - b);
	return sorted[Math.floor(share * (sorted.length - 1))];
}

async function compare(name, addresses, fragment) {
	const steps = addresses.map(() => []);
	const alternate = async (...pages) => {
		for (let round = 0; round < ROUNDS; round++)
			for (const i of round % 2 ? [1, 0] : [0, 1]) steps[i].push(...(await pages[i].evaluate(pressKeys, KEYS)));
	};
	await withPage(`${addresses[0]}#${fragment}`, (small) => withPage(`${addresses[1]}#${fragment}`, (large) => alternate(small, large), LAPTOP), LAPTOP);
	const pair = (part, share) => steps.map((each) => quantile(each, part, share).toFixed(1)).join(' and ') + ' ms';
	const ratio = quantile(steps[1], 'total', 0.5) / quantile(steps[0], 'total', 0.5);
	const verdict = `${ratio.toFixed(2)}x ${ratio <= AT_MOST ? 'met' : 'MISSED'}`;
	console.log(`${name}: median ${pair('total', 0.5)}, ${verdict}; 95th percentile ${pair('total', 0.95)}; server ${pair('server', 0.5)}`);
	if (ratio > AT_MOST) process.exitCode = 1;
}

console.log(`A step on ${SIZES.map((size) => size.toLocaleString('en-US')).join(' and on ')} events`);
for (const name of names.length ? names : Object.keys(CASES)) {
	if (!CASES[name]) throw new Error(`there is no case '${name}'; there are ${Object.keys(CASES).join(', ')}`);
	const { workers, fragment } = CASES[name];
	try {
		const addresses = [];
		for (const events of SIZES) addresses.push(await serve(syntheticTrace(events, workers, SECTIONS_A_JOB, resolve(options.traces ?? scratch))));
		await compare(`${name}, ${workers} workers`, addresses, fragment);
	} finally {
		await closeAll();
	}
}
