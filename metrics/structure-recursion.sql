-- Functions that were called while they were already open, and the share of their calls that were so.
-- Of functions that call each other in a ring, only the one that was entered first is listed.
select name as function, recursive_calls, 1.0 * recursive_calls / calls as share
from counts_functions
where recursive_calls > 0
order by recursive_calls desc, row_number
