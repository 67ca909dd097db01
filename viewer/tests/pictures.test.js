// Drives the views from the flame graph to SQL on a small trace whose answers are known.
import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { closeAll, colourAt, exported, goToView, ROOT, samples, scratch, serve, setting, settle, withPage, write } from './harness.js';

after(closeAll);

const MARKUP = '<img/onerror=alert`1`/src>';
const OUTSIDE = join(ROOT, 'LICENSE');
mkdirSync(join(scratch, 'moved'));
write('moved/rest.c', 'the moved file\n');
write('secret.txt', 'not named by the trace\n');
write('work.c', `\uFEFFvoid fill(void)\r\n{\r\n\tcompute("${MARKUP}");\r\n}\r\n`);
symlinkSync(OUTSIDE, join(scratch, 'link.c'));

// t2 holds the lock from 10 to 50 ms, while t3 waits for it from 20. t3 then sleeps, and main joins it.
const trace = write('known.txt', `run millicores=2000 cpus=2 sampler=perf period=1ms
0ms t1 start pid=1 tid=1
0ms t1 name main
0ms t1 on cpu=0
5ms t1 sample "main;${MARKUP}@link.c:1" weight=10ms
10ms t2 start pid=1 tid=2 parent=t1
10ms t2 name filler
10ms t2 on cpu=1
10ms t3 start pid=1 tid=3 parent=t1
10ms t3 name "${MARKUP}"
10ms t3 on cpu=0
10ms t1 wait join peer=t3 stack=main;finish@${OUTSIDE}:1
10ms t1 off
11ms t2 acquire mutex:table site=fill
20ms t3 wait lock object=mutex:table stack=work;look_up
20ms t3 off
${samples('t2', 10, 50, 'work;fill@work.c:3')}
50ms t2 release mutex:table site=fill
50ms t2 exit
55ms t3 on cpu=1
55ms t3 resume
60ms t3 release mutex:table site=look_up
60ms t3 wait sleep stack=work;rest@/built/elsewhere/rest.c:1
60ms t3 off
80ms t3 on cpu=1
80ms t3 resume
90ms t3 exit
90ms t1 on cpu=0
90ms t1 resume peer=t3
100ms t1 exit
`);
const address = await serve(trace, '--source-root', 'moved');

const plain = (text) => text.replace(/\s+/g, ' ').trim();
const textOf = async (locator) => plain(await locator.innerText());
const rowsOf = async (page, name) => (await page.getByRole('table', { name, exact: true }).locator('tbody tr').allInnerTexts()).map(plain);

async function press(page, name) {
	await page.locator('main').getByRole('button', { name, exact: true }).click();
	await settle(page);
}

async function drag(page, [fromX, fromY], [toX, toY]) {
	await page.mouse.move(fromX, fromY);
	await page.mouse.down();
	await page.mouse.move(toX, toY);
	await page.mouse.up();
	await settle(page);
}

test('the flame graph is weighed, inverted, searched and zoomed', () => withPage(`${address}#view=flame`, async (page) => {
	const names = () => page.locator('.flame button span').allInnerTexts();
	assert.ok((await names()).includes(MARKUP));
	await press(page, 'Critical path');
	assert.deepEqual((await names()).slice(0, 3), ['work', 'fill', 'rest']);
	await press(page, 'Waiting');
	assert.deepEqual(await names(), ['main', 'finish', 'work', 'look_up', 'rest']);
	await press(page, 'Inverted');
	assert.deepEqual(await names(), ['finish', 'main', 'look_up', 'work', 'rest', 'work']);
	await page.getByLabel('Search functions').fill('WORK');
	assert.match(await textOf(page.locator('.flame-caption')), /50\.0 ms, 38% of all/);
	assert.deepEqual(await rowsOf(page, 'Functions'), ['0 0% 50.0 ms 38% work program']);
	await page.locator('.flame button', { hasText: 'look_up' }).dblclick();
	await settle(page);
	assert.deepEqual(await names(), ['look_up', 'work']);
	assert.equal(await setting(page, 'function'), 'look_up');
}));

test('source has costs beside its lines, and selects a function', () => withPage(`${address}#view=source`, async (page) => {
	assert.deepEqual(await rowsOf(page, 'Source'), ['1 void fill(void)', '2 {', `47% 47% 3 compute("${MARKUP}");`, '4 }']);
	await page.getByRole('list', { name: 'Costliest lines' }).getByText('link.c:1').click();
	assert.equal(await setting(page, 'function'), MARKUP);
	await page.getByText('link.c is not under the current folder').waitFor();
}));

test('only files that the trace names are served, and only from under the roots', async () => {
	const read = async (file) => (await fetch(`${address}api/source?${new URLSearchParams({ file })}`)).json();
	assert.equal((await read('/built/elsewhere/rest.c')).text, 'the moved file\n');
	for (const [file, reason] of [['secret.txt', /names no such/], ['moved/../work.c', /names no such/], ['link.c', /not under/], [OUTSIDE, /not under/]]) {
		const answer = await read(file);
		assert.match(answer.reason, reason);
		assert.equal(answer.text, undefined);
	}
});

test('parallelism and frames follow the selection, and set it', () => withPage(`${address}#view=parallelism&from=20000000&to=50000000&threads=2-3`, async (page) => {
	assert.match(await textOf(page.locator('.means')), /Running 1 Waiting for a lock 1$/);
	assert.deepEqual(await rowsOf(page, 'Frames'), ['30.0 ms 100% 1 1 running, 1 on lock table fill']);
	const canvas = page.locator('main canvas');
	assert.notEqual(await colourAt(canvas, 400, 60), await colourAt(canvas, 400, 200));
	await canvas.dblclick();
	await page.getByLabel('Condition').fill("threads('runnable') = 1");
	await page.keyboard.press('Enter');
	await page.getByText('True for 5.00 ms, 5% of the time, in 1 interval').waitFor();
	const { x, y, width } = await canvas.boundingBox();
	await drag(page, [x + width / 2, y + 50], [x + width - 2, y + 50]);
	await page.waitForURL(/to=100000000/);
	assert.ok(Math.abs((await setting(page, 'from')) - 49e6) < 1e6);
}));

test('locks set waiters against holders, within the selection', () => withPage(`${address}#view=locks&from=40000000&to=100000000`, async (page) => {
	assert.equal(await textOf(page.getByRole('list', { name: 'Waiters' })), 'look_up 100% 15.0 ms');
	assert.match(await textOf(page.getByRole('list', { name: 'Holders' })), /^fill 67% 10\.0 ms, work\.c:3 no recorded holder 33% 5\.00 ms/);
	await press(page, 'Select this lock in all views');
	assert.equal(await setting(page, 'function'), 'lock:table');
	await page.evaluate(() => (location.hash = 'view=locks&threads=1-2'));
	await page.getByText('No thread waits for a lock').waitFor();
}));

test('waits are a graph and a matrix, and select a thread', () => withPage(`${address}#view=waits`, async (page) => {
	assert.equal(await page.locator('.waits-graph .arrow').count(), 3);
	assert.deepEqual(await page.locator('.waits-matrix .filled').allInnerTexts(), ['80.0 ms', '30.0 ms', '20.0 ms']);
	await page.locator('.waits-matrix .filled').nth(1).hover();
	assert.match(await textOf(page.getByRole('tooltip')), /src> 3 waits for filler 2 .* lock table, in look_up/);
	await press(page, 'main 1');
	assert.equal(await setting(page, 'threads'), '1');
	assert.deepEqual(await page.locator('.waits-matrix .filled').allInnerTexts(), ['80.0 ms']);
	assert.equal(await page.locator('.party title').last().textContent(), `${MARKUP} 3: was waited for 80.0 ms`);
}));

test('scaling names its limit, which can be selected', () => withPage(`${address}#view=scaling`, async (page) => {
	assert.equal(await page.locator('.scaling-chart circle').count(), (await rowsOf(page, 'Speed-ups')).length);
	assert.match(await textOf(page.locator('main h1')), /The limit: \w/);
	await press(page, 'Logarithmic');
	await page.getByRole('table', { name: 'Speed-ups' }).locator('.link').first().click();
	assert.match(await setting(page, 'function'), /fill|rest|lock:table/);
}));

test('a limit that names a thread selects that thread', async () => {
	const work = Array.from({ length: 10 }, (_, i) => samples('t1', 10 * i, 10 * i + 10, `main;step${i}`)).join('\n');
	const serial = write('serial.txt', `run millicores=2000 sampler=timer period=1ms\n0ms t1 start\n0ms t1 name boss\n${work}\n100ms t1 exit\n`);
	await withPage(`${await serve(serial)}#view=scaling`, async (page) => {
		await page.locator('h1').getByText('serial phase in boss').click();
		assert.equal(await setting(page, 'function'), 'thread:boss');
		await goToView(page, 'Timeline');
		assert.equal(await page.getByRole('alert').count(), 0);
	});
});

test('a lock is refused as a height, and not drawn as flat', async () => {
	assert.match((await (await fetch(`${address}api/landscape?measure=function&function=lock:table`)).json()).error, /cannot be the height/);
});

test('playback tells of no beginning or end where the trace was only cut', async () => {
	await withPage(`${await serve(trace, '--from', '25ms', '--to', '70ms')}#view=playback&playback.at=70000000`, async (page) => {
		const told = await page.locator('.story li span').allInnerTexts();
		assert.match(told[0], /blocks in rest: sleeping\.$/);
		assert.equal(told.at(-1), 'The threads stand as shown.');
	});
});

test('playback steps, plays to the end and goes back', () => withPage(`${address}#view=playback&from=15000000&to=58000000`, async (page) => {
	const latest = () => textOf(page.locator('.story li span').first());
	await press(page, 'Step');
	assert.equal(await latest(), `${MARKUP} 3 must wait in look_up for lock table.`);
	assert.equal(await textOf(page.locator('.stage .lock')), 'Lock table held by filler 2');
	assert.match(await textOf(page.locator('.actor', { hasText: 'filler' })), /lock fill$/);
	await press(page, 'Fast');
	await press(page, 'Play');
	await page.locator('.story li', { hasText: 'takes table' }).waitFor();
	await page.getByRole('button', { name: 'Play', exact: true }).waitFor();
	await page.keyboard.press('ArrowLeft');
	assert.equal(await latest(), `filler 2 releases table. filler 2 ends. filler 2 wakes ${MARKUP} 3 (lock table).`);
}));

test('hundreds of threads make a landscape that turns, and a playback that comes in stretches', async () => {
	const lines = Array.from({ length: 600 }, (_, i) => `${i}ms t${i + 1} start pid=1 tid=${i + 1}\n${i}ms t${i + 1} on cpu=0\n${i + 300}ms t${i + 1} exit\n`);
	await withPage(`${await serve(write('many.txt', `run sampler=perf\n${lines.join('')}`))}#view=landscape`, async (page) => {
		assert.match(await textOf(page.locator('main').getByRole('status')), /^600 threads, the mean of 3 a row/);
		const canvas = page.locator('main canvas');
		const picture = () => canvas.evaluate((element) => element.toDataURL());
		const before = await picture();
		await drag(page, [600, 400], [900, 380]);
		assert.notEqual(await picture(), before);
		await press(page, 'Above');
		await canvas.hover();
		assert.match(await textOf(page.getByRole('tooltip')), /Running: 100%/);
		await canvas.click();
		assert.match(await setting(page, 'threads'), /^(298-300|301-303)$/);

		await page.evaluate(() => (location.hash = 'view=playback'));
		await page.getByRole('slider', { name: 'Time' }).fill('800000000');
		await settle(page);
		assert.equal(await textOf(page.getByLabel('Now')), '800.000 ms');
		assert.equal(await page.locator('.actor').count(), 32);
		assert.match(await textOf(page.locator('main .notice')), /^Not shown: \d+ threads/);
	});
});

// The clock ticks that the server of that trace has run for.
function serverTicks(path) {
	const read = (pid, name) => {
		try {
			return readFileSync(`/proc/${pid}/${name}`, 'utf8');
		} catch {
			return '';
		}
	};
	const fields = read(readdirSync('/proc').find((pid) => read(pid, 'cmdline').includes(path)), 'stat').split(') ')[1].split(' ');
	return +fields[11] + +fields[12];
}

test('SQL knows the selection, draws charts, and can be cancelled', () => withPage(`${address}#view=sql&threads=3`, async (page) => {
	const run = async (query) => {
		await page.getByLabel('Query').fill(query);
		await page.keyboard.press('Control+Enter');
	};
	assert.deepEqual(await rowsOf(page, 'Result'), ['lock table 30,000,000 1', 'sleep 20,000,000 1']);
	await press(page, 'Chart');
	assert.equal(await textOf(page.getByRole('list', { name: 'Chart' })), 'lock table 30.0 ms sleep 20.0 ms');
	await run('select from_ns, duration_ns from waits');
	await page.locator('.lines circle').nth(2).waitFor();
	await press(page, 'Table');
	await run('select nothing_here from threads');
	assert.match(await textOf(page.getByRole('alert')), /nothing_here/);

	const idleTicks = serverTicks(trace);
	await run('with recursive n(i) as (select 1 union all select i + 1 from n) select count(*) from n');
	while (serverTicks(trace) < idleTicks + 3) await sleep(20);
	await press(page, 'Cancel');
	for (let ticks, tries = 0; ticks !== (ticks = serverTicks(trace)); await sleep(300)) assert.ok(tries++ < 200, 'the query goes on');

	await run("select id as thread, name, '$from' as name from threads where id = 2");
	await page.getByRole('row', { name: '2 filler $from' }).click();
	await page.waitForURL(/threads=2/);
}));

test('an exported page holds these views, with names as text, and says what it lacks', () => withPage(`${exported(trace)}#view=flame&flame.order=callers`, async (page) => {
	assert.ok((await page.locator('.flame button span').allInnerTexts()).includes(MARKUP));
	await goToView(page, 'Source');
	assert.equal((await rowsOf(page, 'Source'))[2], `47% 47% 3 compute("${MARKUP}");`);
	await goToView(page, 'Playback');
	await press(page, 'Step');
	assert.match(await textOf(page.locator('.story li').first()), /main 1 starts filler 2/);
	await goToView(page, 'SQL');
	await press(page, 'The longest waits');
	assert.match((await rowsOf(page, 'Result'))[0], /^finish 80,000,000/);
	assert.match(await textOf(page.locator('main').getByRole('status')), /holds only the examples/);
}));
