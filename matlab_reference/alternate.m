function [labels, modes, cost, updates] = alternate(modes, distances, update)
%ALTERNATE Assign rows and update modes in turn, until a labelling comes back.
%   DISTANCES(MODES) is n x K, and UPDATE(LABELS) gives new modes. The cost may rise
%   and labels may cycle, so the result is the cheapest state of the final cycle;
%   when no label moves, that cycle has one state. Of states that cost the same, to a
%   relative 1e-9, it is the one whose labelling was met first. An empty cluster is an error.

states = {};
labellings = [];
costs = [];
earlier = [];
while isempty(earlier)
    if ~isempty(states)
        modes = update(labels);
    end
    table = distances(modes);
    [lowest, labels] = min(table, [], 2);
    assert(numel(unique(labels)) == size(table, 2), 'A cluster is empty: choose other start rows.');
    if ~isempty(states)
        earlier = find(all(labellings == labels, 1));
    end
    states{end + 1} = modes;
    labellings(:, end + 1) = labels;
    costs(end + 1) = sum(lowest);
end

updates = numel(states) - 1;
cycle = [numel(states), earlier + 1:updates];
best = cycle(find(costs(cycle) * (1 - 1e-9) <= min(costs(cycle)), 1));
labels = labellings(:, best);
modes = states{best};
cost = costs(best);
end
