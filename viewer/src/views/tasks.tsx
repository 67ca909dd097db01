import { useState } from 'preact/hooks';
import { useAnalysis } from '../data';
import * as format from '../format';
import { Await, Shortfall, Warnings } from '../parts/controls';
import { select, useSelection } from '../state';
import type { View } from '../view';
import { ShareBar } from './share_bar';
import './tasks.css';

interface Site {
	id: number;
	parent?: number;
	site: string;
	function?: string;
	file?: string;
	kind: string;
	tasks: number;
	median_ns: number;
	work_ns: number;
	parallelism?: number;
	span_share?: number;
	overhead?: number;
	assumed_even: boolean;
	flag?: string;
}

const FIGURES = [
	['work_ns', 'ns', 'Work', 'The time on one core'],
	['span_ns', 'ns', 'Span', 'The time on any number of cores'],
	['parallelism', 'number', 'Parallelism', 'Work over span: the most speed-up that there can be'],
	['overhead_ns', 'ns', 'Overhead', 'Time in the runtime, handing tasks out'],
] as const;

/** Each site beneath the one whose tasks first came to it, the most work first. */
function inTreeOrder(sites: Site[], closed: Set<number>) {
	const ids = new Set(sites.map(({ id }) => id));
	const children = new Map<number, Site[]>();
	for (const site of [...sites].sort((a, b) => a.work_ns - b.work_ns)) {
		const parent = site.parent !== undefined && ids.has(site.parent) ? site.parent : 0;
		children.set(parent, children.get(parent) ?? []).get(parent)?.push(site);
	}
	const rows = [];
	const pending = (children.get(0) ?? []).map((site) => ({ site, depth: 0 }));
	for (let next; (next = pending.pop()); ) {
		const { site, depth } = next;
		rows.push({ site, depth, hasChildren: children.has(site.id) });
		if (!closed.has(site.id)) pending.push(...(children.get(site.id) ?? []).map((child) => ({ site: child, depth: depth + 1 })));
	}
	return rows;
}

function Tree({ sites, work, serial, serialShare }: { sites: Site[]; work: number; serial: number; serialShare: number }) {
	const selection = useSelection();
	const [closed, setClosed] = useState(new Set<number>());
	const toggle = (id: number) => setClosed(new Set(closed.has(id) ? [...closed].filter((other) => other !== id) : [...closed, id]));
	return (
		<table aria-label="The task tree">
			<thead>
				<tr>
					{['Site', 'Kind'].map((heading) => <th class="text">{heading}</th>)}
					{['Tasks', 'Size', 'Work', 'Of the span', 'Parallelism', 'Overhead', ''].map((heading) => <th>{heading}</th>)}
				</tr>
			</thead>
			<tbody>
				<tr>
					<td class="text" colSpan={4}>Outside any task</td>
					<td><ShareBar part={serial} whole={work}>{format.cell(serial, 'ns')}</ShareBar></td>
					<td><ShareBar part={serialShare} whole={1} /></td>
					<td colSpan={3} />
				</tr>
				{inTreeOrder(sites, closed).map(({ site, depth, hasChildren }) => (
					<tr key={site.id} class={site.function && selection.function === site.function ? 'picked' : undefined}>
						<td class="text" style={{ paddingLeft: 8 + 18 * depth }}>
							<button class="twist" disabled={!hasChildren} aria-expanded={!closed.has(site.id)} aria-label={`The sites beneath ${site.site}`} onClick={() => toggle(site.id)}>
								{closed.has(site.id) ? '▸' : '▾'}
							</button>
							<button class="site" disabled={!site.function} title={site.file} onClick={() => select({ function: site.function })}>
								{site.site} {site.function !== site.site && <span class="dim">{site.function}</span>}
							</button>
						</td>
						<td class="text">{site.kind}{site.assumed_even && <span class="dim">, assumed even</span>}</td>
						<td>{format.cell(site.tasks, 'count')}</td>
						<td>{format.cell(site.median_ns, 'ns')}</td>
						<td><ShareBar part={site.work_ns} whole={work}>{format.cell(site.work_ns, 'ns')}</ShareBar></td>
						<td><ShareBar part={site.span_share ?? 0} whole={1} /></td>
						<td>{format.cell(site.parallelism, 'number')}</td>
						<td>{format.cell(site.overhead, 'fraction')}</td>
						<td class="text flag">{site.flag}</td>
					</tr>
				))}
			</tbody>
		</table>
	);
}

function Tasks() {
	return (
		<div class="page tasks">
			<Await loaded={useAnalysis('tasks')}>
				{({ figures, tables, warnings }) => (
					<>
						<h1>{format.unbroken(String(figures.verdict))}</h1>
						<Warnings warnings={warnings} />
						<dl class="figures">
							{FIGURES.map(([key, unit, caption, meaning]) => <div title={meaning}><dt>{caption}</dt><dd>{format.cell(figures[key], unit)}</dd></div>)}
						</dl>
						<h2>Who makes which tasks</h2>
						<Shortfall table={tables.sites} what="sites" />
						<Tree sites={(tables.sites?.rows ?? []) as unknown as Site[]} work={Number(figures.work_ns)} serial={Number(figures.serial_ns)} serialShare={Number(figures.serial_span_share ?? 0)} />
						<p class="dim">A site’s work includes the sites beneath it; its share of the span does not.</p>
					</>
				)}
			</Await>
		</div>
	);
}

export const tasks: View = {
	id: 'tasks',
	title: 'Tasks',
	summary: 'How much parallelism do my tasks have, and which site limits it?',
	component: Tasks,
	analyses: ['tasks'],
	appliesTo: (trace) => trace.has_tasks,
};
