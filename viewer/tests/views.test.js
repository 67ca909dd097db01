// Every view, whoever wrote it, on a real recording: served and exported, light and dark, with and without a selection.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { closeAll, exported, goToView, recordedTrace, ROOT, serve, withPage } from './harness.js';

after(closeAll);

async function visitAll(page, mayLack) {
	for (const title of await page.getByRole('tab').allTextContents()) {
		await goToView(page, title);
		assert.ok(await page.locator('main :is(canvas, svg, table, textarea, p)').count(), `${title} is empty`);
		const alerts = await page.getByRole('alert').allTextContents();
		assert.deepEqual(alerts.filter((text) => !mayLack?.test(text)), [], title);
	}
}

test('every view shows a recording', async () => {
	const address = await serve(recordedTrace(), '--source-root', ROOT);
	await withPage(address, visitAll);
	await withPage(`${address}#from=20000000&to=200000000&threads=2-3&function=reprice&theme=dark`, visitAll);
});

test('every view works in an exported page, or says what that lacks', async () => {
	await withPage(exported(recordedTrace(), '--source-root', ROOT), (page) => visitAll(page, /exported/));
});
