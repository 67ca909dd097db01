// Lays out one side of a flow: bands that leave their labels and meet, without gaps, at the lock in the middle.
export interface Party {
	name: string;
	time_ns: number;
	/** Set if it is a function, which can be selected. */
	function?: string;
	place?: string;
}

export interface Band extends Party {
	thickness: number;
	/** Its top beside its label, and at the lock. */
	outer: number;
	inner: number;
}

export const LABEL_HEIGHT = 38;

/** At most `limit` parties, the longest first; the rest are summed in the last. */
export function mergeMinor(parties: readonly Party[], limit: number): Party[] {
	const sorted = parties.filter((party) => party.time_ns > 0).sort((a, b) => b.time_ns - a.time_ns);
	if (sorted.length <= limit) return sorted;
	const rest = sorted.splice(limit - 1);
	return [...sorted, { name: `${rest.length} others`, time_ns: rest.reduce((sum, party) => sum + party.time_ns, 0) }];
}

/** Both ends are centred on 0. Together the bands are `thickness` thick, and each has room for its label. */
export function bandsOf(parties: readonly Party[], thickness: number): { bands: Band[]; height: number } {
	const total = parties.reduce((sum, party) => sum + party.time_ns, 0);
	const own = (party: Party) => (thickness * party.time_ns) / total;
	const room = (party: Party) => Math.max(own(party) + 8, LABEL_HEIGHT);
	const height = parties.reduce((sum, party) => sum + room(party), 0);
	let [outer, inner] = [-height / 2, -thickness / 2];
	const bands = parties.map((party) => {
		const band = { ...party, thickness: own(party), outer: outer + (room(party) - own(party)) / 2, inner };
		outer += room(party);
		inner += own(party);
		return band;
	});
	return { bands, height };
}
