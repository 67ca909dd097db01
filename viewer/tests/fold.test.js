// The phases of a repeated region against its source, on a text trace whose answers are exact.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { closeAll, exported, serve, settle, withPage, write } from './harness.js';

after(closeAll);

const NAME = '<img/src=x>';

// Each instance has one sample, a little later than in the one before. The first quarter is in line 1.
function trace() {
	const source = write('steps.c', 'parse();\nsolve();\n');
	const lines = ['frame id=f1', `symbol frame=f1 function=parse file=${source} line=1`, 'stack id=s1 frame=f1'];
	lines.push('frame id=f2', `symbol frame=f2 function="${NAME}" file=${source} line=2`, 'stack id=s2 frame=f2', '0us t1 start');
	for (let i = 0; i < 400; i++) {
		const from = 10 + 1100 * i;
		lines.push(`${from}us t1 enter label=label:step`, `${from + 2.5 * i + 1}us t1 sample stack=${i < 100 ? 's1' : 's2'}`, `${from + 1000}us t1 leave label=label:step`);
	}
	return write('fold.txt', `${lines.join('\n')}\n1s t1 exit\n`);
}

async function check(page) {
	const phases = page.getByRole('group', { name: 'Phases' }).getByRole('button');
	assert.deepEqual(await phases.locator('b').allTextContents(), ['parse', NAME]);
	const widths = await phases.evaluateAll((buttons) => buttons.map((button) => button.offsetWidth));
	assert.ok(Math.abs(widths[1] / widths[0] - 3) < 0.1, `the widths are ${widths}`);
	assert.equal(await page.locator('.listing .picked .line').textContent(), 'solve();');
	await phases.first().click();
	await settle(page);
	assert.equal(await page.locator('.listing .picked .line').textContent(), 'parse();');
	assert.deepEqual(await page.getByRole('list', { name: 'Stack' }).getByRole('listitem').allTextContents(), ['parse']);
	assert.equal(await page.locator('main img').count(), 0);
}

test('each phase leads to its lines and its stack, served and exported', async () => {
	await withPage(`${await serve(trace())}#view=fold`, check);
	await withPage(`${exported(trace())}#view=fold&fold.target=region:step`, check);
});
