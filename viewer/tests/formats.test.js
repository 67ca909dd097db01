// Another tool's file in the page: each view either works or says what the file lacks.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { closeAll, exported, goToView, ROOT, serve, withPage, write } from './harness.js';

after(closeAll);

test('counts are not shown as times', async () => {
	await withPage(exported(write('stacks', 'main;read 143\nmain;parse 7\n')), async (page) => {
		assert.match(await page.locator('h1').innerText(), /Heaviest by itself: read/);
		await goToView(page, 'Flame graph');
		assert.equal(await page.locator('.flame .all').innerText(), 'All: 150 counts');
		assert.doesNotMatch(await page.locator('body').innerText(), /\d [nµm]?s\b/);
		await goToView(page, 'What-if');
		assert.match(await page.locator('main').innerText(), /needs dependencies between threads/);
	});
});

test('inferred calls are hatched as far as they are inferred', async () => {
	const symbols = ['main', 'middle', 'leaf'].map((name, i) => `frame id=f${i + 1} address=${i + 1}\nsymbol frame=f${i + 1} function=${name}\n`).join('');
	const stacks = 'stack id=s1 frame=f1\nstack id=s2 frame=f2 caller=s1 step=16\nstack id=s3 frame=f3 caller=s2 step=48\nstack id=s4 frame=f2 cut=1\nstack id=s5 frame=f3 caller=s4 step=48\n';
	const samples = Array.from({ length: 40 }, (_, i) => `${i}.5ms t1 sample ${i % 4 ? 'stack=s5 base=4080' : 'stack=s3 base=4096'}\n`).join('');
	await withPage(exported(write('cut.txt', `${symbols}${stacks}0ms t1 start\n${samples}40ms t1 exit\n`)), async (page) => {
		await goToView(page, 'Flame graph');
		const call = (name) => page.locator('.flame button', { hasText: name });
		await call('main').hover();
		await page.getByText('75% of it is inferred').waitFor();
		assert.match(await call('main').evaluate((box) => getComputedStyle(box).backgroundSize), /^75%/);
		assert.equal(await call('leaf').evaluate((box) => getComputedStyle(box).backgroundImage), 'none');
		assert.match(await page.locator('.legend').innerText(), /Inferred/);
	});
});

test('a file without dependencies has no critical path', async () => {
	const address = await serve(write('slices.json', '[{"ph":"X","name":"a","pid":1,"tid":1,"ts":0,"dur":1000}]'));
	assert.equal((await (await fetch(`${address}api/moment?thread=1&at=500`)).json()).moments[0].is_critical, false);
});

test('a table of jobs opens in every view that it can fill', async () => {
	await withPage(await serve(`${ROOT}tests/fuzz/corpus/formats/csv/jobs.csv`), async (page) => {
		const titles = await page.locator('[role=tab]:not(.refused)').allTextContents();
		assert.ok(titles.includes('What-if') && !titles.includes('Locks'), String(titles));
		for (const title of titles) {
			await goToView(page, title);
			assert.equal(await page.getByRole('alert').count(), 0, title);
		}
	});
});
