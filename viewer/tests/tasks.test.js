// The task tree, on a text trace whose answers are exact.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { closeAll, exported, withPage, write } from './harness.js';

after(closeAll);

const TRACE = write('tasks.txt', `0ms t1 start
10ms t1 fork task id=1 group=1 stack="main;<img/src=x>@a.c:3"
10ms t1 sync group group=1
10ms t1 task id=1
10ms t1 fork task id=2 group=1 stack=...;inner@a.c:9
30ms t1 done
30ms t1 task id=2
40ms t1 done
40ms t1 synced
40ms t1 exit
`);

test('sites stand beneath the one that made them, and fold away', async () => {
	await withPage(await exported(TRACE), async (page) => {
		await page.getByRole('tab', { name: 'Tasks' }).click();
		await page.getByLabel('The task tree').waitFor();
		assert.match(await page.locator('h1').textContent(), /^Parallelism 1\.3/);
		const sites = page.locator('.site');
		assert.deepEqual(await sites.allTextContents(), ['a.c:3 <img/src=x>', 'a.c:9 inner']);
		assert.equal(await page.locator('main img').count(), 0);
		await page.getByLabel('The sites beneath a.c:3').click();
		assert.deepEqual(await sites.allTextContents(), ['a.c:3 <img/src=x>']);
	});
});
