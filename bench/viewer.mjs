// node bench/viewer.mjs [EVENTS]
// The time from a key that pans or zooms the timeline until the new answer is drawn, on a trace of EVENTS (100 million
// unless given) against one of a million. It needs a build with -DTAUT_TESTS=ON, `npm ci --prefix viewer`, and memory
// for the larger trace. It ends with status 1 if the larger costs more than twice as much.
import { execFileSync } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { closeAll, ROOT, scratch, serve, withPage } from '../viewer/tests/harness.js';

const GENERATOR = process.env.GENERATOR ?? join(ROOT, 'build/bench/analysis/bench_synthetic');
const SIZES = [1e6, Number(process.argv[2] ?? 1e8)];
const SECTIONS_A_JOB = 20;
const ROUNDS = 3;
const AT_MOST = 2;
// Zooms in about 200 times, pans at three depths, and zooms out again.
const KEYS = [...'wwdaad' + 'wwwwwwdaad' + 'wwwwwwwwdaad' + 's'.repeat(16)];

function generate(events, workers) {
	const path = join(scratch, `${events}.taut`);
	const file = openSync(path, 'w');
	execFileSync(GENERATOR, [events, workers, SECTIONS_A_JOB].map(String), { stdio: ['ignore', file, 'inherit'] });
	closeSync(file);
	return path;
}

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
	for (let round = 0; round < ROUNDS; round++)
		for (const i of round % 2 ? [1, 0] : [0, 1])
			steps[i].push(...(await withPage(`${addresses[i]}#${fragment}`, (page) => page.evaluate(pressKeys, KEYS))));
	const pair = (part, share) => steps.map((each) => quantile(each, part, share).toFixed(1)).join(' and ') + ' ms';
	const ratio = quantile(steps[1], 'total', 0.5) / quantile(steps[0], 'total', 0.5);
	const verdict = `${ratio.toFixed(2)}x ${ratio <= AT_MOST ? 'met' : 'MISSED'}`;
	console.log(`${name}: median ${pair('total', 0.5)}, ${verdict}; 95th percentile ${pair('total', 0.95)}; server ${pair('server', 0.5)}`);
	if (ratio > AT_MOST) process.exitCode = 1;
}

console.log(`A step on ${SIZES.map((size) => size.toLocaleString('en-US')).join(' and on ')} events`);
for (const workers of [8, 1000]) {
	try {
		const addresses = [];
		for (const events of SIZES) addresses.push(await serve(generate(events, workers)));
		await compare(`${workers} workers`, addresses, 'view=timeline');
		if (workers > 100) await compare(`${workers} workers, compact`, addresses, 'view=timeline&timeline.compact=1');
	} finally {
		await closeAll();
	}
}
