// The graph of data flow, on a text trace whose answers are exact.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { closeAll, exported, withPage, write } from './harness.js';

after(closeAll);

const SOURCE = write('flow.c', 'void make(void);\nint main(void) {\n\tfor (;;) {\n\t\tmake();\n\t\tuse();\n\t}\n}\n');
// More than an exported page holds.
const MORE = Array.from({ length: 600 }, (_, i) => `unit key=${i + 5} parent=4 spot=3 call=3 entries=1 work=1\n`).join('');
const TRACE = write('deps.txt', `0ms t1 start
1ms t1 exit
spot key=1 function=main file="${SOURCE}" line=2
spot key=2 function=main file="${SOURCE}" line=3
spot key=3 function=make file="${SOURCE}" line=4
spot key=4 function="<img/src=x>" file="${SOURCE}" line=5
loop spot=2 entries=1 iterations=10 most_iterations=10 work=900000 longest=90000 outer_entries=1
tie loop=2 kind=flow variable=state from=4 to=3 count=9
unit key=1 spot=1 entries=1 work=100
unit key=2 parent=1 spot=2 entries=1
unit key=3 parent=2 spot=3 call=3 entries=10 work=400000
unit key=4 parent=2 spot=4 call=4 entries=10 work=500000
feed from=3 to=4 variable=block bytes=4096
feed from=4 to=3 variable=state bytes=36 across=2
${MORE}feed from=603 to=604 variable=late bytes=8
`);

test('the graph folds, and a loop leads to the lines in its way', async () => {
	await withPage(await exported(TRACE), async (page) => {
		await page.getByRole('tab', { name: 'Dependences' }).click();
		const graph = page.getByRole('group', { name: 'Flow of data' });
		await page.getByText('only 500 of the 604 calls and loops').waitFor();
		await page.getByLabel('Fold <img/src=x>').click();
		assert.deepEqual(await graph.locator('b').allTextContents(), ['main', '↻ flow.c:3', 'make', '<img/src=x>']);
		assert.deepEqual((await graph.locator('title').allTextContents()).sort(), [
			'<img/src=x> to make, in a later iteration: state (36 B)',
			'make to <img/src=x>: block (4,096 B)',
		]);
		assert.equal(await page.locator('main img').count(), 0);
		assert.match(await page.getByRole('list', { name: 'Dependences' }).textContent(), /state is written at flow\.c:5, and read at flow\.c:4/);
		await page.locator('.deps-source tr', { hasText: 'use();' }).getByText('flow state').waitFor();

		await graph.getByTitle('make', { exact: true }).click();
		await page.getByRole('list', { name: 'Feeds' }).getByText('block').waitFor();
		await page.getByLabel('Fold loop at flow.c:3').click();
		await page.getByLabel('Unfold loop at flow.c:3').waitFor();
		assert.deepEqual(await graph.locator('b').allTextContents(), ['main', '↻ flow.c:3']);
	});
});
