// What the browser tests and the benchmark share. Run one file with: node --test viewer/tests/core.test.js
// The program is $TAUT or build/bin/taut, and the browser $CHROMIUM or the chromium on PATH.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, mkdtempSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const TAUT = resolve(process.env.TAUT ?? join(ROOT, 'build/bin/taut'));
const TIMEOUT_MS = 60_000;
/** For withPage(); the tests use a smaller screen. */
export const LAPTOP = { viewport: { width: 1440, height: 900 } };

/** An empty folder, removed at the end. */
export const scratch = mkdtempSync(join(tmpdir(), 'taut-viewer-'));
const servers = new Set();
let browser;

process.on('exit', () => {
	for (const server of servers) server.kill();
	rmSync(scratch, { recursive: true, force: true });
});

/** For `after()`. */
export async function closeAll() {
	await (await browser)?.close();
	browser = undefined;
	await Promise.all([...servers].map((server) => (server.kill(), once(server, 'exit'))));
}

export function write(name, content) {
	writeFileSync(join(scratch, name), content);
	return join(scratch, name);
}

/** Runs taut in the scratch folder, and gives its standard output. */
export function taut(...words) {
	return execFileSync(TAUT, words, { cwd: scratch, encoding: 'utf8', stdio: 'pipe', maxBuffer: 1 << 28 });
}

/** The path of a fresh recording of shop.c, whose source lies under ROOT. */
export function recordedTrace() {
	const [program, trace] = [join(scratch, 'shop'), join(scratch, 'shop.taut')];
	if (!existsSync(trace)) {
		execFileSync('cc', ['-O1', '-g', '-pthread', `-I${ROOT}include`, `${ROOT}viewer/tests/shop.c`, '-o', program]);
		taut('record', '-o', trace, '--', './shop');
	}
	return trace;
}

/** The path of a made-up trace of a pool that takes many locks; see bench/analysis/synthetic.c. */
export function syntheticTrace(events, workers, sectionsPerJob, folder = scratch) {
	const path = join(folder, `${events}-${workers}.taut`);
	if (existsSync(path)) return path;
	const file = openSync(path, 'w');
	execFileSync(join(TAUT, '../../bench/analysis/bench_synthetic'), [events, workers, sectionsPerJob].map(String), { stdio: ['ignore', file, 'inherit'] });
	closeSync(file);
	return path;
}

/** Lines of a text trace: a sample for each millisecond. */
export function samples(thread, fromMs, toMs, stack) {
	return Array.from({ length: toMs - fromMs }, (_, i) => `${fromMs + i + 0.5}ms ${thread} sample ${stack}`).join('\n');
}

/** Starts `taut view` in the scratch folder, and gives its address. */
export async function serve(trace, ...options) {
	const server = spawn(TAUT, ['view', trace, '--no-open', ...options], { cwd: scratch, stdio: ['ignore', 'pipe', 'pipe'] });
	let said = '';
	server.stderr.on('data', (text) => (said += text));
	servers.add(server);
	server.on('exit', (status) => {
		servers.delete(server);
		assert.equal(status, 0, `taut view said: ${said}`);
	});
	for await (const line of createInterface(server.stdout)) return line;
	assert.fail(`taut view printed no address: ${said}`);
}

/** Writes the page with --html, and gives its address. */
export function exported(trace, ...options) {
	const path = join(mkdtempSync(join(scratch, 'page-')), 'run.html');
	taut('view', trace, '--html', path, ...options);
	return pathToFileURL(path).href;
}

function launch() {
	const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, 'chromium')).find(existsSync);
	const executablePath = process.env.CHROMIUM ?? onPath;
	assert.ok(executablePath, 'there is no chromium on PATH; install it, or set CHROMIUM');
	return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}

/** Waits until the page has all that it asked for, and has drawn it. */
export function settle(page) {
	return page.evaluate(async () => {
		for (let calmFrames = 0; calmFrames < 3; ) {
			await new Promise(requestAnimationFrame);
			calmFrames = document.body.getAttribute('aria-busy') === 'false' ? calmFrames + 1 : 0;
		}
	});
}

/**
 * Opens the address, which may end in "#view=timeline", on a laptop's screen, and calls `drive` with the settled page.
 * It fails on any error in the console, any dialog, and any request to another place.
 */
export async function withPage(address, drive, options = {}) {
	const context = await (await (browser ??= launch())).newContext({ viewport: { width: 1366, height: 768 }, ...options });
	const page = await context.newPage();
	page.setDefaultTimeout(TIMEOUT_MS);
	const faults = [];
	page.on('console', (message) => message.type() === 'error' && faults.push(message.text()));
	page.on('pageerror', (error) => faults.push(error.stack));
	page.on('dialog', (dialog) => (faults.push(`dialog: ${dialog.message()}`), dialog.dismiss()));
	page.on('request', (request) => {
		if (![address.split('#')[0], 'blob:', 'data:'].some((start) => request.url().startsWith(start)))
			faults.push(`request: ${request.url()}`);
	});
	try {
		await page.goto(address);
		assert.deepEqual(faults, []);
		await settle(page);
		const result = await drive(page);
		assert.deepEqual(faults, []);
		return result;
	} finally {
		await context.close();
	}
}

export async function goToView(page, title) {
	await page.getByRole('tab', { name: title, exact: true }).click();
	await settle(page);
}

/** Waits until the URL has this setting, and gives its value. */
export async function setting(page, name) {
	await page.waitForURL((url) => new URLSearchParams(url.hash.slice(1)).has(name));
	return new URLSearchParams(new URL(page.url()).hash.slice(1)).get(name);
}

/** The colour of a canvas, as "#rrggbb", at a point in its CSS pixels. */
export function colourAt(canvas, x, y) {
	return canvas.evaluate((element, [x, y]) => {
		const pixel = element.getContext('2d').getImageData(x * devicePixelRatio, y * devicePixelRatio, 1, 1).data;
		return '#' + [...pixel.slice(0, 3)].map((part) => part.toString(16).padStart(2, '0')).join('');
	}, [x, y]);
}
