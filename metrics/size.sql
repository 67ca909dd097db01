-- How much code was loaded, ran, and was hot.
-- Loaded: the counted basic blocks in the modules that ran. Hot: the fewest that make up 90% of all blocks run.
-- For functions, calls stand in where no blocks were counted.
with blocks as (
	select sum(count) over (order by row_number) - count < 0.9 * sum(count) over () as is_hot from counts_blocks
), weights as (
	select row_number, coalesce(blocks, calls) as weight from counts_functions
), functions as (
	select sum(weight) over (order by weight desc, row_number) - weight < 0.9 * sum(weight) over () as is_hot from weights
)
select loaded_blocks as blocks_loaded,
	(select nullif(count(*), 0) from blocks) as blocks_run,
	(select sum(is_hot) from blocks) as blocks_hot,
	(select count(*) from functions) as functions_run,
	(select sum(is_hot) from functions) as functions_hot,
	1.0 * total_blocks / total_calls as blocks_per_call
from counts_summary
