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
