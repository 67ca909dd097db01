// Every view, whoever wrote it, on a real recording: served and exported, light and dark, with and without a selection.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { closeAll, exported, goToView, recordedTrace, ROOT, serve, settle, withPage } from './harness.js';

after(closeAll);

const TITLES = ['Overview', 'Timeline', 'What-if', 'Flame graph', 'Source', 'Parallelism', 'Locks', 'Waits', 'Scaling', 'Playback', 'Landscape', 'SQL'];

async function expectShown(page, title, mayLack) {
	assert.ok(await page.locator('main :is(canvas, svg, table, textarea, p, dd)').count(), `${title} is empty`);
	const alerts = await page.getByRole('alert').allTextContents();
	assert.deepEqual(alerts.filter((text) => !mayLack?.test(text)), [], title);
}

/** Points at the view's picture, takes each of its choices, and presses the keys that move. */
async function useControls(page, title) {
	await page.mouse.move(600, 220);
	const choices = page.locator('main').getByRole('group').getByRole('button', { pressed: false });
	for (const choice of await choices.elementHandles()) {
		await choice.dispatchEvent('click');
		await settle(page);
		await expectShown(page, title);
	}
	for (const key of 'wdass') await page.keyboard.press(key);
	await settle(page);
}

async function visitAll(page, { use, mayLack } = {}) {
	const titles = await page.getByRole('tab').allTextContents();
	assert.deepEqual(TITLES.filter((title) => !titles.includes(title)), []);
	for (const title of titles) {
		await goToView(page, title);
		await use?.(page, title);
		await expectShown(page, title, mayLack);
	}
}

test('every view shows a recording, and its controls work', async () => {
	const address = await serve(recordedTrace(), '--source-root', ROOT);
	await withPage(address, (page) => visitAll(page, { use: useControls }));
	await withPage(`${address}#from=20000000&to=200000000&threads=2-3&function=reprice&theme=dark`, visitAll);
});

test('every view works in an exported page, or says what that lacks', async () => {
	await withPage(exported(recordedTrace(), '--source-root', ROOT), (page) => visitAll(page, { mayLack: /exported/ }));
});
