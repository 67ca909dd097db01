// A view of your own: taut view --view examples/busy_threads.js
// It ranks the threads by the share of their life that they spent on a core, and a click selects one in every view.
export default function ({ h, useAnalysis, useTrace, useSelection, select, format, Await, Table }) {
	function BusyThreads() {
		const { threads } = useTrace();
		const selected = useSelection().threads ?? [];
		const table = {
			columns: [
				{ key: 'name', heading: 'Thread', unit: 'text' },
				{ key: 'running_ns', heading: 'On a core', unit: 'ns' },
				{ key: 'busy', heading: 'Of its life', unit: 'fraction' },
			],
			rows: threads
				.map((each) => ({ ...each, name: format.threadName(each), busy: each.running_ns / Math.max(each.to_ns - each.from_ns, 1) }))
				.sort((a, b) => b.busy - a.busy),
		};
		return h(
			'div',
			{ class: 'page' },
			h(Await, { loaded: useAnalysis('report') }, (report) => h('p', null, report.figures.verdict)),
			h(Table, {
				table,
				label: 'Busy threads',
				onPick: (row) => select({ threads: [row.number] }),
				isPicked: (row) => selected.includes(row.number),
			}),
		);
	}
	return { id: 'busy', title: 'Busy threads', summary: 'Which threads never rest?', component: BusyThreads };
}
