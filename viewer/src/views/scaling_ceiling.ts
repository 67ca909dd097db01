// Reads the speed-ups that `taut scale` predicts.
export interface Point {
	cores: number;
	predicted_ns: number;
	speedup: number;
	low: number;
	high: number;
	limit: string;
	limit_kind: string;
	speedup_with_workers?: number;
	limit_with_workers?: string;
}

/** The fewest cores that come within 5% of the best speed-up. */
export function knee(points: readonly Point[]): Point {
	const best = Math.max(...points.map((point) => point.speedup));
	return points.find((point) => point.speedup >= 0.95 * best) ?? points[0];
}

/** Neighbouring points that have the same limit. */
export function regimes(points: readonly Point[]): Point[][] {
	const groups: Point[][] = [];
	for (const point of points) {
		if (groups.at(-1)?.[0].limit === point.limit) groups[groups.length - 1].push(point);
		else groups.push([point]);
	}
	return groups;
}

/** The function, thread or lock that a limit names, as a target. */
export function targetOf({ limit, limit_kind }: Point, threads: readonly { name: string }[]): string | undefined {
	if (limit_kind === 'lock') return limit.replace(/^lock /, 'lock:');
	const name = limit.match(/ in (.+)$/)?.[1];
	return name === 'the kernel' ? '[kernel]' : threads.some((thread) => thread.name === name) ? `thread:${name}` : name;
}
