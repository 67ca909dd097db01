// The comparison of two runs, on text traces whose answers are exact.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { closeAll, colourAt, exported, samples, serve, setting, withPage, write } from './harness.js';

after(closeAll);

const NAME = '<img/src=x>';
const RUNNING = '#0072b2';

// The main thread waits for a worker, whose first function grows while its last shrinks.
function trace(name, firstMs, lastMs) {
	const end = firstMs + 200 + lastMs;
	return write(name, `run millicores=2000 sampler=timer period=1ms
0ms t1 start pid=1 tid=1\n0ms t2 start pid=1 tid=2 parent=t1\n0ms t2 name worker\n0ms t1 wait join peer=t2 stack=main
${samples('t2', 0, firstMs, `"work;${NAME}"`)}
${samples('t2', firstMs, firstMs + 200, 'work;solve')}
${samples('t2', firstMs + 200, end, 'work;emit')}
${end}ms t2 exit\n${end}ms t1 resume peer=t2\n${end}ms t1 exit\n`);
}

async function check(page) {
	assert.equal(await page.getByRole('tab', { selected: true }).textContent(), 'Diff');
	assert.deepEqual(await page.locator('.parts dd:not(:has(i))').allTextContents(), ['+240 ms', '0', '0', '0']);
	assert.equal(await page.locator('.suspects .name').first().textContent(), NAME);
	assert.match(await page.locator('.chain .departs').textContent(), /running in <img\/src=x>, 340.ms, was 40.0.ms/);
	assert.match(await page.locator('.departure').textContent(), /^It departs from the chain of the good run at worker/);
	await page.getByRole('button', { name: /^Threads like .+ wait in main for 560.ms in all, was 320.ms$/ }).waitFor();
	assert.equal(await page.locator('main img').count(), 0);
	const redness = (name) => page.locator('.flame button', { hasText: name }).evaluate((box) => {
		const [red, , blue] = getComputedStyle(box).backgroundColor.match(/[\d.]+/g);
		return red - blue;
	});
	assert.ok((await redness(NAME)) > 0.3 && (await redness('emit')) < -0.3 && Math.abs(await redness('solve')) < 0.1);
	// Late in the bad run, the good one's worker has ended.
	const canvas = page.locator('main canvas');
	const { width } = await canvas.boundingBox();
	const column = (x) => Promise.all(Array.from({ length: 30 }, (_, i) => colourAt(canvas, x, 50 + 10 * i)));
	const [early, late] = [await column(200), await column(width - 60)].map((colours) => colours.filter((colour) => colour === RUNNING).length);
	assert.ok(late > 0 && early > 1.5 * late, `${early} and ${late} pixels are running`);
	await page.locator('.flame button', { hasText: 'solve' }).dblclick();
	await setting(page, 'diff.zoom');
	assert.equal(await page.locator('.flame button', { hasText: 'emit' }).count(), 0);
}

test('suspects, colours and both timelines show, served and exported', async () => {
	const [good, bad] = [trace('good.txt', 40, 80), trace('bad.txt', 340, 20)];
	await withPage(await serve(good, '--against', bad), check);
	await withPage(exported(good, bad), check);
	await withPage(await serve(good), async (page) => assert.equal(await page.getByRole('tab', { name: 'Diff' }).count(), 0));
});
