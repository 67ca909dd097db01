// Messages between MPI ranks, on a text trace whose answers are exact.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { closeAll, exported, serve, withPage, write } from './harness.js';

after(closeAll);

const NAME = '<img/src=x>';
const TRACE = write('messages.txt', `rank t1 number=0 size=2
rank t2 number=1 size=2
0ms t1 start
0ms t2 start
3ms t1 sample "main;${NAME}" weight=6ms
1ms t2 wait message object=routine:MPI_Recv stack=main
6ms t1 wait message object=routine:MPI_Send stack=main
6ms t1 message_send peer=1 tag=7 bytes=512
6ms t1 resume
7ms t2 message_receive peer=0 tag=7 bytes=512
7ms t2 resume
9ms t1 exit
9ms t2 exit
`);

const countOrange = (canvas) => {
	const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
	return data.filter((red, i) => i % 4 === 0 && red === 0xe6 && data[i + 1] === 0x9f && data[i + 2] === 0).length;
};

async function check(page) {
	assert.match(await page.locator('h1').textContent(), /late senders.*caused by <img/);
	assert.deepEqual(await page.locator('.matrix title').allTextContents(), ['From rank 0 to rank 1: 512 bytes in 1 message']);
	assert.equal(await page.locator('main img').count(), 0);

	await page.getByRole('tab', { name: 'Timeline' }).click();
	const canvas = await page.locator('.rows canvas').elementHandle();
	await page.waitForFunction(countOrange, canvas);
	await page.getByLabel('Messages').uncheck();
	assert.equal(await canvas.evaluate(countOrange), 0);

	await page.getByRole('tab', { name: 'Playback' }).click();
	for (let step = 0; step < 2; step++) await page.getByRole('button', { name: 'Step', exact: true }).click();
	await page.getByText('rank 0 sends 512 bytes to rank 1, with tag 7.').waitFor();
	assert.equal(await page.locator('.stage .message').count(), 1);
}

test('a message is in the matrix, the timeline and the playback, served and exported', async () => {
	await withPage(`${await serve(TRACE)}#view=messages&theme=light`, check);
	await withPage(`${exported(TRACE)}#view=messages&theme=light`, check);
});
