// The shell, the overview, the timeline and the what-if view, mostly on a trace whose answers are known.
import assert from 'node:assert/strict';
import { readFileSync, statSync } from 'node:fs';
import { after, test } from 'node:test';
import { closeAll, colourAt, exported, goToView, recordedTrace, ROOT, samples, serve, setting, settle, syntheticTrace, taut, withPage, write } from './harness.js';

after(closeAll);

const [RUNNING, LOCK] = ['#0072b2', '#d55e00'];

// The main thread holds a lock for 60 ms; the other waits for it, and then works until 100 ms.
const trace = write('lock.txt', `run millicores=2000 period=1ms sampler=perf
0ms t1 start pid=10 tid=10
0ms t1 on cpu=0
0ms t1 acquire mutex:table site=main
0ms t2 start pid=10 tid=11 parent=t1
0ms t2 on cpu=1
1ms t2 wait lock object=mutex:table stack=worker;look_up
1ms t2 off
${samples('t1', 0, 60, 'main;rebuild')}
60ms t1 release mutex:table site=main
60ms t1 wait join peer=t2 stack=main
60ms t1 off
60ms t2 on cpu=1
60ms t2 resume
61ms t2 release mutex:table site=look_up
61ms t2 enter label=reply
${samples('t2', 60, 100, 'worker;render')}
100ms t2 leave label=reply
100ms t2 exit
100ms t1 on cpu=0
100ms t1 resume peer=t2
100ms t1 exit
`);
const address = await serve(trace);

/** The point of the timeline's canvas in a thread's row, at a share of its width. */
async function pointOf(page, tid, share) {
	const [canvas, label] = await Promise.all([page.locator('.window canvas'), page.locator('.label:not(.heading)', { hasText: tid })].map((each) => each.boundingBox()));
	return { x: Math.round(share * canvas.width), y: label.y - canvas.y + 6 };
}

async function colourIn(page, tid, share) {
	const { x, y } = await pointOf(page, tid, share);
	return colourAt(page.locator('.window canvas'), x, y);
}

async function slide(page, name, position) {
	await page.getByRole('slider', { name }).fill(String(position));
	await settle(page);
}

test('the timeline colours states, shows a wait and jumps to its waker', () =>
	withPage(`${address}#view=timeline`, async (page) => {
		assert.deepEqual([await colourIn(page, '10', 0.3), await colourIn(page, '11', 0.3), await colourIn(page, '11', 0.9)], [RUNNING, LOCK, RUNNING]);
		await page.locator('.window canvas').click({ position: await pointOf(page, '11', 0.3) });
		const details = page.getByRole('complementary', { name: 'Details' });
		await details.getByText('lock table for 59.0 ms').waitFor();
		await details.getByRole('button', { name: 'look_up' }).waitFor();
		await page.keyboard.press('j');
		await details.getByRole('button', { name: 'rebuild' }).click();
		assert.equal(await setting(page, 'function'), 'rebuild');
		await settle(page);
		const alphaIn = async (tid, share) =>
			page.locator('.window canvas').evaluate((canvas, { x, y }) => canvas.getContext('2d').getImageData(x, y, 1, 1).data[3], await pointOf(page, tid, share));
		assert.equal(await alphaIn('10', 0.33), 255);
		assert.ok((await alphaIn('11', 0.93)) < 128, 'all but the selected function fades');
		await page.getByRole('button', { name: 'Cores' }).click();
		await page.getByRole('button', { name: 'Core 1' }).waitFor();
	}));

test('a selection goes into the URL, holds in another view and survives a reload', () =>
	withPage(`${address}#view=timeline`, async (page) => {
		await page.keyboard.press('w');
		await page.keyboard.press('d');
		await page.keyboard.press('d');
		await page.locator('.label:not(.heading)', { hasText: '11' }).click();
		assert.equal(await setting(page, 'threads'), '2');
		assert.ok(Math.abs((await setting(page, 'from')) - (1e8 - 1e8 / 1.4)) < 2);
		await page.reload();
		await goToView(page, 'Overview');
		assert.deepEqual(await page.getByRole('table', { name: 'Functions' }).locator('td.text').allTextContents(), ['render', 'worker']);
		await page.keyboard.press('Escape');
		await page.getByRole('table', { name: 'Functions' }).getByText('rebuild').waitFor();
	}));

test('the overview leads to a what-if that agrees with the command line', () =>
	withPage(address, async (page) => {
		assert.equal((await page.locator('h1').textContent()).replace(/\s/g, ' '), JSON.parse(taut('report', trace, '--json')).verdict);
		await page.getByRole('button', { name: 'Try rebuild' }).click();
		await page.getByRole('status').getByText('30%', { exact: true }).waitFor();
		await slide(page, 'render', 100);
		const { gain } = JSON.parse(taut('whatif', trace, '--json', '--faster', 'rebuild=50%', '--faster', 'render=100%'));
		assert.equal(await page.locator('.headline b').textContent(), `${Math.round(100 * gain)}%`);
		const canvas = page.locator('main canvas');
		const rowsWith = async (x, colour) => {
			let count = 0;
			for (let y = 60; y < 330; y += 10) count += (await colourAt(canvas, x, y)) === colour;
			return count;
		};
		// At 15 ms the lock is waited for in both timelines, and at 50 ms only in the recorded one.
		const [early, late] = [await rowsWith(300, LOCK), await rowsWith(620, LOCK)];
		assert.ok(late > 0 && early > 1.5 * late, `${early} and ${late}`);
	}));

test('the what-if command names the file and the part that are shown, but no folder in an exported page', async () => {
	await withPage(`${await serve(trace, '--from', '10ms', '--to', '90.5ms')}#view=whatif&whatif.cores=1`, async (page) => {
		assert.equal(await page.locator('.whatif .toolbar code').textContent(), `taut whatif ${trace} --from 10ms --to 90500000ns --cores 1`);
	});
	assert.match(readFileSync(new URL(exported(trace)), 'utf8'), /"file":"lock\.txt"/);
});

test('a recorded pool can be given workers and cores', async () =>
	withPage(`${await serve(recordedTrace())}#view=whatif`, async (page) => {
		await page.getByRole('slider', { name: 'Cores' }).press('End');
		await slide(page, /^Workers/, 5);
		assert.match(await page.locator('.whatif .toolbar code').textContent(), /^taut whatif \/\S+\/shop\.taut --cores \d+ --workers 8 --pool 1$/);
		assert.equal(await page.getByRole('alert').count(), 0);
	}));

test('on a large trace a sketch follows the slider, and the replay has the last word', async () => {
	const large = syntheticTrace(600_000, 8, 1);
	await withPage(`${await serve(large)}#view=whatif`, async (page) => {
		const replays = [];
		await page.route(/part=picture/, (route) => replays.push(route));
		await page.getByRole('slider', { name: 'Cores' }).fill('0');
		await page.getByText('A rough sketch').waitFor();
		await page.locator('.headline b', { hasText: /^≈-\d+%$/ }).waitFor();
		await page.unroute(/part=picture/);
		await Promise.allSettled(replays.map((route) => route.continue()));
		const { gain } = JSON.parse(taut('whatif', large, '--json', '--cores', '1'));
		await page.locator('.headline').getByText(`${Math.round(100 * gain)}%`, { exact: true }).waitFor();
	});
});

test('a server is judged by its latency, served and exported', async () => {
	// A request comes every 10 ms, and takes 4.
	const request = (ms) => `${ms}ms t1 wait read object=socket:client stack=main;receive
${ms}ms t1 off
${ms + 6}ms t1 on cpu=0
${ms + 6}ms t1 resume value=8
${samples('t1', ms + 6, ms + 10, 'main;handle')}
${ms + 10}ms t1 wait write object=socket:client
${ms + 10}ms t1 resume value=8
`;
	const server = write('server.txt', `run millicores=2000 period=1ms sampler=perf
0ms t1 start pid=1 tid=1
0ms t1 on cpu=0
0ms t1 wait accept object=socket:listener
0ms t1 resume object=socket:client
${Array.from({ length: 40 }, (_, i) => request(10 * i)).join('')}400ms t1 exit
`);
	for (const each of [await serve(server), exported(server)])
		await withPage(each, async (page) => {
			assert.deepEqual(await page.getByRole('table', { name: 'Fixes' }).locator('.link, b').allTextContents(), ['handle', '50%']);
			await page.getByRole('button', { name: 'Try handle' }).click();
			await page.getByText('250 → 500').waitFor();
			assert.equal(await page.getByText('4.00 ms → 2.00 ms').count(), 2);
			await goToView(page, 'Tables');
			await page.getByRole('button', { name: 'latency', exact: true }).click();
			await page.getByRole('table', { name: 'Series' }).getByText('requests on listener').waitFor();
		});
});

test('an exported page answers a slider, shows a wait, and says what it left out', () =>
	withPage(`${exported(trace)}#view=whatif`, async (page) => {
		await slide(page, 'rebuild', 5);
		assert.equal(await page.locator('.headline b').textContent(), '30%');
		await goToView(page, 'Timeline');
		await page.locator('.window canvas').click({ position: await pointOf(page, '11', 0.3) });
		await page.getByText('lock table for 59.0 ms').waitFor();
		await page.keyboard.press('?');
		await page.getByRole('dialog').getByText('several changes at once').waitFor();
	}));

test('an exported page of many threads stays small', () => {
	const lines = Array.from({ length: 3000 }, (_, i) => `${i}us t${i + 1} start pid=1 tid=${i + 1}\n${i + 5000}us t${i + 1} exit\n`);
	assert.ok(statSync(new URL(exported(write('many.txt', lines.join(''))))).size < 9 << 20);
});

test('keys change the view and the theme, and a table sorts', () =>
	withPage(`${address}#view=tables&tables.analysis=report`, async (page) => {
		const table = page.getByRole('table', { name: 'Threads' });
		await table.getByRole('button', { name: 'Waiting' }).click();
		assert.equal(await table.locator('tbody td').nth(1).textContent(), '11');
		await page.keyboard.press('2');
		await page.keyboard.press('t');
		assert.deepEqual([await setting(page, 'theme'), await setting(page, 'view')], ['dark', 'timeline']);
		await page.keyboard.press('/');
		await page.keyboard.type('rebiuld\n');
		await page.getByRole('alert').getByText('the nearest: rebuild').waitFor();
	}));

test('the example view works served and exported, and a broken one says why', async () => {
	const options = ['--view', `${ROOT}examples/busy_threads.js`, '--view', write('broken.js', 'export default 1; // </script>')];
	for (const each of [await serve(trace, ...options), exported(trace, ...options)])
		await withPage(`${each}#view=busy`, async (page) => {
			await page.getByRole('cell', { name: '60%' }).click();
			assert.equal(await setting(page, 'threads'), '1');
			await goToView(page, 'broken.js');
			assert.match(await page.getByRole('alert').textContent(), /default export must be a function/);
		});
});
