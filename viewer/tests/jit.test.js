// A JVM's own work, on the timeline and in its tab.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { closeAll, exported, withPage, write } from './harness.js';

after(closeAll);

const TRACE = write('jit.txt', `0ms t1 start
10ms t1 collection length=5ms
100ms t1 exit
compilation key=1 method="<img/src=x>@A.java:3" at=40ms length=20ms tier=4 bytes=50 retired=80ms
deoptimisation compilation=1 at=80ms site=A.run@A.java:9 reason=unstable_if count=1 discards
code_sample at=70ms stack=A.run@A.java:4 weight=10ms compilation=1
`);

test('compilations and collections have lanes, and names stay text', async () => {
	await withPage(await exported(TRACE), async (page) => {
		await page.getByRole('tab', { name: 'Timeline' }).click();
		await page.getByLabel('C2 compiles').hover();
		assert.deepEqual(await page.locator('.jvm small').allTextContents(), ['Collections', 'C2 compiles', 'Deoptimisations']);
		assert.match(await page.getByRole('tooltip').textContent(), /^<img\/src=x>tier 4, 20/);
		await page.getByRole('tab', { name: 'JIT' }).click();
		assert.match(await page.getByRole('table', { name: 'Deoptimisations' }).textContent(), /A\.run.*unstable_if/);
		assert.equal(await page.locator('main img').count(), 0);
	});
});
