-- Calls from one source file into another, and how many of its functions they reach.
select caller_file as "from", callee_file as "to", sum(calls) as calls, count(distinct callee) as functions
from counts_edges
where caller_file != callee_file
group by caller_file, callee_file
order by 3 desc, 1, 2
