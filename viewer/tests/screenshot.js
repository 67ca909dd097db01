// node viewer/tests/screenshot.js TRACE FRAGMENT OUT.png [FRAGMENT OUT.png]...
// Pictures the viewer on a laptop's screen. A fragment is the URL's part after "#", as in "view=timeline&theme=dark".
// Two traces, as in GOOD,BAD, are compared.
import { resolve } from 'node:path';
import { closeAll, LAPTOP, ROOT, serve, withPage } from './harness.js';

const [trace, ...shots] = process.argv.slice(2);
try {
	const address = await serve(...trace.split(',').map((path) => resolve(path)), '--source-root', ROOT);
	for (let i = 0; i < shots.length; i += 2)
		await withPage(`${address}#${shots[i]}`, async (page) => {
			await page.waitForLoadState('networkidle');
			await page.screenshot({ path: shots[i + 1] });
		}, LAPTOP);
} finally {
	await closeAll();
}
