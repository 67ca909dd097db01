-- For each source file, the share of its calls that stay inside it, and how many other files it calls.
select caller_file as file, sum(calls) as calls,
	total(calls * (callee_file is caller_file)) / total(calls) as cohesion,
	count(distinct nullif(callee_file, caller_file)) as files_called
from counts_edges
where caller_file is not null
group by caller_file
order by 2 desc, 1
