function results = run_randperm(sizes)
% Draws start rows from a fresh generator for each [n, k] of a cell array.
results = cell(size(sizes));
for i = 1:numel(sizes)
    rng('default');
    results{i} = builtin('randperm', sizes{i}(1), sizes{i}(2));
end
end
