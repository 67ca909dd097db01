// The page on sharing, on a text trace with two phases.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { closeAll, exported, withPage, write } from './harness.js';

after(closeAll);

const steps = Array.from({ length: 20 }, (_, at) => `transfers at=${at}ms length=1ms ${at < 10 ? 'from=t1 to=t2 giver=1 taker=1 count=900 is_false' : 'from=t2 to=t3 giver=2 taker=2 count=100'}`);
const TRACE = write('sharing.txt', `${[1, 2, 3].map((i) => `0ms t${i} start pid=1 tid=${i}\n20ms t${i} exit`).join('\n')}
datum key=1 name="<img/src=x>" storage=global
datum key=2 name=queue storage=global
access key=1 datum=1
access key=2 datum=2 field=queue.head
${steps.join('\n')}
`);

test('a phase has its own matrix, and an object its fields', async () => {
	await withPage(`${await exported(TRACE)}#view=sharing`, async (page) => {
		assert.match(await page.locator('h1').textContent(), /^False sharing in <img\/src=x>/);
		assert.equal(await page.locator('main img').count(), 0);
		assert.equal(await page.locator('.cell').count(), 2);
		await page.locator('.phases button').first().click();
		await page.getByText('Transfers in this phase').waitFor();
		assert.deepEqual(await page.locator('.cell title').allTextContents().then((titles) => titles.map((title) => title.split(': ')[1])), ['9,000 transfers, 9,000 false']);
		await page.getByRole('cell', { name: 'queue', exact: true }).click();
		await page.getByText('queue.head').waitFor();
	});
});
