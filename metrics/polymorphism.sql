-- Sites that call through a pointer or a virtual method, by how many counted targets they had.
-- Commonest: the share of their calls that went to each site's most frequent target.
with targets as (
	select indirect_site, sum(calls) as calls from counts_edges
	where indirect_site is not null
	group by indirect_site, callee, callee_file
), sites as (
	select count(*) as targets, sum(calls) as calls, max(calls) as commonest from targets group by indirect_site
)
select targets, count(*) as sites, sum(calls) as calls, total(commonest) / total(calls) as commonest
from sites
group by targets
order by targets desc
