-- What the counted code allocated.
-- Freed: by the thread that made them.
select sum(count) as allocations, sum(bytes) as bytes, total(bytes) / total(count) as mean_bytes, sum(freed) as freed,
	1000 * sum(1.0 * count) / (select total_blocks from counts_summary) as per_1000_blocks
from counts_allocations
