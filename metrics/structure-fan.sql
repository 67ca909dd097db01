-- For each function, how many others called it (fan-in) and how many it called (fan-out).
with pairs as (
	select distinct caller, caller_file, callee, callee_file from counts_edges
	where caller != callee or caller_file is not callee_file
), ends as (
	select callee as function, callee_file as file, 1 as is_in from pairs
	union all
	select caller, caller_file, 0 from pairs
)
select function, sum(is_in) as fan_in, sum(not is_in) as fan_out, file
from ends
group by function, file
order by count(*) desc, function, file
