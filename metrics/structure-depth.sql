-- The shape of the calling-context tree.
-- Depths are those of the folded tree, and the mean is over calls. Deepest stack: the most calls open at once.
select count(*) as contexts,
	total(1.0 * depth * calls) / total(calls) as mean_depth,
	max(depth) as greatest_depth,
	max(deepest) as deepest_stack
from counts_contexts
