import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { get } from 'node:http';
import { after, test } from 'node:test';
import { closeAll, exported, goToView, serve, taut, withPage, write } from './harness.js';

after(closeAll);

const NAMES = ['<script>', '</script><img src=x onerror=alert(1)>'];
const trace = write('names.txt', `run millicores=2000 period=1ms sampler=perf command="${NAMES[1]}"
0ms t1 start pid=10 tid=10
0ms t1 name "<!--<script>"
${Array.from({ length: 30 }, (_, i) => `${i + 0.5}ms t1 sample stack="main;${NAMES[i % 2]}"`).join('\n')}
30ms t1 exit
`);
const address = await serve(trace);
const { origin, port, pathname } = new URL(address);

async function statusOf(url, headers = {}) {
	const [response] = await once(get(url, { headers, agent: false }), 'response');
	response.resume();
	return response.statusCode;
}

test('only the address with its token is answered', async () => {
	assert.match(address, /^http:\/\/127\.0\.0\.1:\d+\/[0-9a-f]{32}\/$/);
	assert.notEqual(new URL(await serve(trace)).pathname, pathname);
	assert.equal(await statusOf(`${address}api/trace`), 200);
	for (const path of ['/', '/api/trace', `/${'0'.repeat(32)}/`, `${pathname.slice(0, -2)}/`, `${pathname.slice(0, -1)}0/`])
		assert.equal(await statusOf(origin + path), 403, path);
});

test('a foreign Host or Origin is refused, and a forwarded port is not', async () => {
	for (const headers of [{ Host: 'example.org' }, { Host: 'localhost.example.org' }, { Origin: 'http://example.org' }, { Origin: 'null' }, { Origin: 'http://127.0.0.1:1' }])
		assert.equal(await statusOf(address, headers), 403, JSON.stringify(headers));
	assert.equal(await statusOf(address, { Host: 'localhost:9000', Origin: 'http://localhost:9000' }), 200);
});

test('it listens on loopback alone, and says when its port is taken', () => {
	const listening = readFileSync('/proc/net/tcp', 'utf8').split('\n').map((line) => line.trim().split(/\s+/)).filter((fields) => fields[3] === '0A');
	assert.deepEqual(listening.map((fields) => fields[1].split(':')).filter(([, own]) => parseInt(own, 16) === +port).map(([host]) => host), ['0100007F']);
	assert.throws(() => taut('view', trace, '--no-open', '--port', port), /cannot listen on port.*--port/);
});

test('a bad parameter is named, and the trace is never overwritten', async () => {
	assert.match((await (await fetch(`${address}api/timeline?rows=1-99`)).json()).error, /'rows' must be a list/);
	assert.throws(() => taut('view', trace, '--html', trace), /would overwrite the trace/);
});

test('names that look like markup stay text in every view, served and exported', async () => {
	for (const each of [address, exported(trace)])
		await withPage(each, async (page) => {
			const shown = await page.getByRole('table', { name: 'Functions' }).locator('td.text').allTextContents();
			assert.deepEqual(NAMES.filter((name) => !shown.includes(name)), []);
			for (const title of await page.getByRole('tab').allTextContents()) {
				await goToView(page, title);
				assert.deepEqual([await page.locator('script').count(), await page.locator('img').count()], [2, 0], title);
			}
		});
});
