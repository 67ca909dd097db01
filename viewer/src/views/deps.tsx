import { useMemo, useState } from 'preact/hooks';
import { type Answer, rowsOf, type TableData, useAnalysis } from '../data';
import * as format from '../format';
import { Await, Choice, Legend, Shortfall, Warnings } from '../parts/controls';
import { Table } from '../parts/table';
import { changeSettings, useSetting } from '../state';
import type { View } from '../view';
import './deps.css';
import { type Arrow, type Box, type Feed, HEAD, route, Tree, type Unit } from './deps_layout';
import { Listing, useSource } from './source_listing';

interface Tie {
	variable: string;
	kind: string;
	blocks: boolean;
	text: string;
	from_file: string;
	from_line: number;
	to_file: string;
	to_line: number;
}

interface Loop {
	id: number;
	place: string;
	function: string;
	file: string;
	line: number;
	iterations: number;
	entries: number;
	share: number;
	verdict: string;
	gain?: number;
	directive?: string;
	carried: TableData<Tie>;
}

interface Mark {
	function: string;
	text: string;
	loop: Loop;
}

const COLOURS: Record<string, string> = { parallel: '#009e73', reduction: '#0072b2', privatize: '#e69f00', serial: '#d55e00' };
const OPEN_SHARE = 0.3;
const OPEN_DEPTH = 3;
const LISTED_FEEDS = 8;

const pickLoop = ({ id }: Loop) => changeSettings({ 'deps.loop': id, 'deps.unit': undefined, 'deps.place': undefined });
const pickUnit = ({ id }: Unit) => changeSettings({ 'deps.unit': id, 'deps.loop': undefined, 'deps.place': undefined });
const amount = (bytes?: number) => (!bytes ? 'a value' : bytes < 1e4 ? `${format.count(bytes)} B` : bytes < 1e7 ? `${format.number(bytes / 1e3)} kB` : `${format.number(bytes / 1e6)} MB`);

function Line({ arrow, boxes }: { arrow: Arrow; boxes: Box[] }) {
	const { path, label } = route(arrow, boxes);
	const names = arrow.variables.slice(0, 2).join(', ') + (arrow.variables.length > 2 ? ', …' : '');
	return (
		<g class={arrow.isCarried ? 'carried' : ''}>
			<title>{arrow.from.unit.name} to {arrow.to.unit.name}{arrow.isCarried && ', in a later iteration'}: {arrow.variables.join(', ')} ({amount(arrow.bytes)})</title>
			<path d={path} stroke-width={1 + Math.log10(1 + arrow.bytes) / 4} marker-end="url(#deps-head)" />
			{label && <text {...label}>{names}</text>}
		</g>
	);
}

function Graph({ tree, loops, picked }: { tree: Tree; loops: Map<number, Loop>; picked?: Unit }) {
	const [flipped, setFlipped] = useState<number[]>([]);
	const { boxes, arrows, width, height } = useMemo(() => {
		const depth = (id: number): number => (id ? 1 + depth(tree.parentOf(id)) : 0);
		return tree.layOut((unit) => (unit.share >= OPEN_SHARE && depth(unit.id) <= OPEN_DEPTH) !== flipped.includes(unit.id));
	}, [tree, flipped]);
	const flip = ({ id }: Unit) => setFlipped(flipped.includes(id) ? flipped.filter((other) => other !== id) : [...flipped, id]);
	return (
		<div class="deps-scroll">
			<div class="deps-graph" role="group" aria-label="Flow of data" style={{ width, height }}>
				{boxes.map(({ unit, x, y, canOpen, isOpen, hidden, ...size }) => {
					const verdict = loops.get(unit.loop ?? 0)?.verdict;
					return (
						<div key={unit.id} class={`deps-box ${unit === picked ? 'picked' : ''}`} style={{ left: x, top: y, ...size, '--verdict': COLOURS[verdict ?? ''] }}>
							<div style={{ height: HEAD - 2 }}>
								{canOpen && <button aria-expanded={isOpen} aria-label={`${isOpen ? 'Fold' : 'Unfold'} ${unit.name}`} onClick={() => flip(unit)}>{isOpen ? '−' : '+'}</button>}
								<button class="name" title={unit.name} aria-pressed={unit === picked} onClick={() => pickUnit(unit)}>
									<b>{unit.name.replace(/^loop at /, '↻ ')}</b>
									<span class="dim">{[format.percent(unit.share), verdict ?? unit.called_at, hidden && `${hidden} lighter parts not drawn`].filter(Boolean).join(' · ')}</span>
								</button>
							</div>
						</div>
					);
				})}
				<svg width={width} height={height}>
					<marker id="deps-head" markerUnits="userSpaceOnUse" markerWidth="9" markerHeight="9" refX="8" refY="4.5" orient="auto"><polygon points="0,0 9,4.5 0,9" /></marker>
					{arrows.map((arrow) => <Line arrow={arrow} boxes={boxes} />)}
				</svg>
			</div>
		</div>
	);
}

function Feeds({ title, tree, feeds: all, end }: { title: string; tree: Tree; feeds: Feed[]; end: 'from' | 'to' }) {
	const sums = new Map<string, Feed>();
	for (const feed of all) {
		const key = `${tree.units[feed[end] - 1].name} ${feed.variable}`;
		sums.set(key, { ...(sums.get(key) ?? feed), bytes: (sums.get(key)?.bytes ?? 0) + (feed.bytes ?? 0) });
	}
	const feeds = [...sums.values()].sort((a, b) => (b.bytes ?? 0) - (a.bytes ?? 0));
	return !feeds.length ? null : (
		<>
			<h2>{title}</h2>
			<ul class="deps-list" aria-label={title}>
				{feeds.slice(0, LISTED_FEEDS).map((feed) => (
					<li><code>{feed.variable}</code> {end} <button class="link" onClick={() => pickUnit(tree.units[feed[end] - 1])}>{tree.units[feed[end] - 1].name}</button> <span class="dim">{amount(feed.bytes)}</span></li>
				))}
			</ul>
			{feeds.length > LISTED_FEEDS && <p class="dim">And {format.count(feeds.length - LISTED_FEEDS)} smaller.</p>}
		</>
	);
}

function Verdict({ loop, cores }: { loop: Loop; cores: number }) {
	const show = (file: string, line: number) => changeSettings({ 'deps.place': `${line}:${file}` });
	return (
		<>
			<p>
				<b style={{ color: COLOURS[loop.verdict] }}>{format.capital(loop.verdict)}.</b> {format.plural(loop.iterations, 'iteration')}, {format.percent(loop.share)} of the run.
				{loop.gain !== undefined && ` On ${cores} cores it would gain ${format.percent(loop.gain)}.`}
			</p>
			{loop.directive && <p class="code">{loop.directive}</p>}
			<ul class="deps-list" aria-label="Dependences">
				{loop.carried.rows.map((tie) => (
					<li>
						{tie.text}. <button class="link" onClick={() => show(tie.from_file, tie.from_line)}>Line {tie.from_line}</button>
						{(tie.to_line !== tie.from_line || tie.to_file !== tie.from_file) && <>, <button class="link" onClick={() => show(tie.to_file, tie.to_line)}>line {tie.to_line}</button></>}
					</li>
				))}
			</ul>
		</>
	);
}

function Source({ loops, loop, subject }: { loops: Loop[]; loop?: Loop; subject: Loop | Unit }) {
	const [place] = useSetting('deps.place', '');
	const [, line = subject.line, file = subject.file] = /^(\d+):(.*)$/s.exec(place) ?? [];
	const source = useSource(file || undefined);
	const marks = new Map<number, Partial<Mark> & { function: string }>([[+line, { function: subject.function }]]);
	for (const each of loops) if (each.file === file) marks.set(each.line, { function: each.function, text: each.verdict, loop: each });
	for (const tie of loop?.carried.rows ?? [])
		for (const [where, at] of [[tie.from_file, tie.from_line], [tie.to_file, tie.to_line]] as const)
			if (where === file && !marks.get(at)?.text) marks.set(at, { function: subject.function, text: `${tie.kind} ${tie.variable}` });
	const cells = (mark?: Partial<Mark>) => <td class="deps-mark" style={{ color: COLOURS[mark?.loop?.verdict ?? ''] }}>{mark?.text}</td>;
	return source ? <Listing key={source.file} source={source} costs={marks} headings={['']} cells={cells} current={+line} onPick={(mark) => mark.loop && pickLoop(mark.loop)} /> : null;
}

function Study({ answer }: { answer: Answer }) {
	const [picture, setPicture] = useSetting<'graph' | 'loops'>('deps.show', 'graph');
	const [loopId] = useSetting('deps.loop', '');
	const [unitId] = useSetting('deps.unit', '');
	const loops = rowsOf<Loop>(answer, 'loops');
	const units = rowsOf<Unit>(answer, 'units');
	const feeds = rowsOf<Feed>(answer, 'feeds').filter(({ from, to }) => Math.max(from, to) <= units.length);
	const tree = useMemo(() => new Tree(units, feeds), [answer]);
	const byId = useMemo(() => new Map(loops.map((loop) => [loop.id, loop])), [answer]);
	const chosen = tree.units.find(({ id }) => id === +unitId);
	const loop = chosen ? byId.get(chosen.loop ?? 0) : (byId.get(+loopId) ?? loops.at(0));
	const unit = chosen ?? (loop ? tree.units.find((each) => each.loop === loop.id) : tree.units.at(0));
	const subject = loop ?? unit;
	if (!subject) return <p class="empty">No instrumented code ran.</p>;
	const crosses = (inner: number, outer: number) => !!unit && tree.isWithin(inner, unit.id) && !tree.isWithin(outer, unit.id);
	return (
		<>
			<div class="toolbar">
				<Choice label="Picture" value={picture} options={[['graph', 'Flow of data'], ['loops', 'Loops']]} onChange={setPicture} />
				<Legend entries={Object.entries(COLOURS).map(([verdict, colour]) => [colour, verdict] as const)} />
				<span class="dim">{answer.figures.caveat}</span>
			</div>
			<Warnings warnings={answer.warnings} />
			<Shortfall table={answer.tables.units} what="calls and loops, those that ran first" />
			<Shortfall table={answer.tables.feeds} what="flows of data, the largest" />
			<div class="split">
				<div class="column">
					{picture === 'graph' ? <Graph tree={tree} loops={byId} picked={unit} /> : (
						<div class="deps-scroll"><Table table={answer.tables.loops as unknown as TableData<Loop>} label="Loops" onPick={pickLoop} isPicked={(row) => row === loop} /></div>
					)}
					<div class="column deps-source"><Source loops={loops} loop={loop} subject={subject} /></div>
				</div>
				<aside class="side">
					<h2>{loop ? `${loop.place} in ${loop.function}` : subject.function}</h2>
					{loop ? <Verdict loop={loop} cores={answer.figures.cores as number} /> : <p>{format.plural(subject.entries, 'call')}, {format.percent(subject.share)} of the run.</p>}
					<Feeds title="Reads" tree={tree} feeds={feeds.filter((feed) => !feed.overwrote && crosses(feed.to, feed.from))} end="from" />
					<Feeds title="Feeds" tree={tree} feeds={feeds.filter((feed) => !feed.overwrote && crosses(feed.from, feed.to))} end="to" />
				</aside>
			</div>
		</>
	);
}

function Deps() {
	return <Await loaded={useAnalysis('deps')}>{(answer) => <Study answer={answer} />}</Await>;
}

export const deps: View = {
	id: 'deps',
	title: 'Dependences',
	summary: 'Which loops can run in parallel, and how does data flow between them?',
	component: Deps,
	appliesTo: (trace) => trace.has_deps,
	analyses: ['deps'],
};
