// Places the nodes of a flame graph, which come each before its children.
export interface FlameNode {
	depth: number;
	function: number;
	total_ns: number;
	self_ns: number;
	/** Of the stacks in which this call was not seen, but inferred. */
	inferred_ns?: number;
}

export interface Box extends FlameNode {
	/** The time of all that lies to its left. */
	start_ns: number;
	parent?: Box;
}

export function placeBoxes(nodes: readonly FlameNode[]): Box[] {
	const open: Box[] = [];
	return nodes.map((node) => {
		const parent = open[node.depth - 1] as Box | undefined;
		const sibling = open[node.depth] as Box | undefined;
		const box = { ...node, parent, start_ns: sibling ? sibling.start_ns + sibling.total_ns : (parent?.start_ns ?? 0) };
		open.length = node.depth;
		open.push(box);
		return box;
	});
}

/** From its root down to the box. */
export function ancestry(box: Box | undefined): Box[] {
	const boxes = [];
	for (let at = box; at; at = at.parent) boxes.push(at);
	return boxes.reverse();
}

/** The box at the end of the path of functions, or as far along it as the tree goes. */
export function followPath(boxes: readonly Box[], path: readonly number[]): Box | undefined {
	let found: Box | undefined;
	for (const box of boxes) if (box.parent === found && box.function === path[box.depth]) found = box;
	return found;
}

export function descendants(boxes: readonly Box[], focus: Box | undefined): readonly Box[] {
	if (!focus) return boxes;
	const first = boxes.indexOf(focus) + 1;
	let end = first;
	while (end < boxes.length && boxes[end].depth > focus.depth) end++;
	return boxes.slice(first, end);
}

/** The time beneath matching boxes, where one inside another counts once. */
export function matchedTime(boxes: readonly Box[], matches: (box: Box) => boolean): number {
	let sum = 0;
	let coveredBelow = Infinity;
	for (const box of boxes) {
		if (box.depth > coveredBelow) continue;
		coveredBelow = matches(box) ? box.depth : Infinity;
		if (coveredBelow === box.depth) sum += box.total_ns;
	}
	return sum;
}
