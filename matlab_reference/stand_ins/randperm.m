function rows = randperm(n, k)
% Gives the global START_ROWS when it is set, so that untouched code can take any start.
global START_ROWS
if isempty(START_ROWS)
    rows = builtin('randperm', n, k);
else
    rows = START_ROWS;
end
end
