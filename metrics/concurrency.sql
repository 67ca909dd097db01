-- How the work was spread over threads, and how often they took locks.
-- Work is in basic blocks, or else in calls. Balance: its mean over its greatest, so 1 when all did the same.
-- Contended acquisitions depend on timing, and differ between runs.
with threads as (
	select coalesce(blocks, calls) as work from counts_threads
)
select count(*) as threads, avg(work) / max(work) as balance, max(work) / total(work) as busiest_share,
	(select nullif(count(*), 0) from locks) as locks,
	(select sum(acquisitions) from locks) as acquisitions,
	(select sum(contended) from locks) as contended
from threads
