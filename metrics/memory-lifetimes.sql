-- How long each site's freed objects lived, in the bytes that their thread allocated meanwhile.
select function, site, sum(freed) as freed, sum(count) - sum(freed) as not_freed,
	sum(lifetime_bytes) / sum(freed) as mean_lifetime_bytes
from counts_allocations
group by function, site
having sum(freed) > 0
order by 3 desc, 1, 2
