// The curves of live experiments, on a text trace whose answers are exact.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { closeAll, exported, serve, withPage, write } from './harness.js';

after(closeAll);

const NAME = '<img/src=x>';

// The replay predicts 30% for halving the first function and 20% for the second, which in fact gains nothing.
function trace() {
	const lines = ['0ms t1 start', '0ms t1 wait sleep stack=main;hot', '600ms t1 resume', `600ms t1 wait sleep stack="main;${NAME}"`, '1s t1 resume', '1s t1 exit'];
	const stretches = [['', 0, 0, 1000], ['hot', 0.5, 30, 1000], ['', 0, 0, 1000], ['hot', 1, 60, 1000], [NAME, 0.5, 20, 800]];
	for (let i = 0; i <= 20; i++) {
		const [target, by, delay, count] = stretches[i % stretches.length];
		lines.push(`experiment at=${100 * i}ms target="${target}" by=${by} length=100ms delay=${delay}ms`, `visits point=item count=${count}`);
	}
	return write('live.txt', `${lines.join('\n')}\n`);
}

async function check(page) {
	assert.deepEqual(await page.locator('figcaption').allTextContents(), ['hot', NAME]);
	assert.deepEqual(await page.locator('figure p').allTextContents(), ['confirmed at 50%, 100%', 'contradicted at 50%']);
	const heights = await page.locator('figure circle').evaluateAll((circles) => circles.map((circle) => Number(circle.getAttribute('cy'))));
	assert.ok(Math.abs(2 * heights[0] - heights[1] - heights[2]) < 0.1 && heights[1] < heights[0], `30% is not midway in ${heights}`);
	assert.equal(await page.locator('main img').count(), 0);
}

test('each target has its curve and its verdict, served and exported', async () => {
	await withPage(`${await serve(trace())}#view=live`, check);
	await withPage(`${exported(trace())}#view=live`, check);
});
