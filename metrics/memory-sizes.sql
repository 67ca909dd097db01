-- Allocations by size: those of at most so many bytes, and of more than a quarter of that.
-- The first class begins at 0. Java's objects are classed by the mean at each site.
with recursive classes(above, up_to) as (
	select -1, 16 union all select up_to, up_to * 4 from classes where up_to < 1 << 48
)
select up_to as up_to_bytes, sum(count) as allocations, sum(bytes) as bytes
from counts_allocations cross join classes
where 1.0 * bytes / count > above and 1.0 * bytes / count <= up_to
group by up_to
order by up_to
