-- For each function, how many others called it (fan-in) and how many it called (fan-out).
with pairs as (
	select distinct caller, callee from counts_edges where caller != callee
), ends as (
	select callee as function, 1 as is_in from pairs
	union all
	select caller, 0 from pairs
)
select function, sum(is_in) as fan_in, sum(not is_in) as fan_out
from ends
group by function
order by count(*) desc, function
