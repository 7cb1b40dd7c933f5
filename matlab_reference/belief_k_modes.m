function [labels, modes, cost, updates] = belief_k_modes(masses, focal, start, ignorance)
%BELIEF_K_MODES Plain Belief K-modes, from the rows numbered in START.
%   For column j, FOCAL{j} has a row for each subset and a 0/1 column for each value of
%   the frame, and MASSES{j} has each object's masses on those subsets. MODES{j} has a
%   row for each cluster, over the same subsets.
%
%   IGNORANCE = 'compare' is the published method (doi:10.1016/j.dss.2015.02.017): a sum
%   of Jousselme distances, with mean masses for modes. With 'skip', a cell counts only
%   through the mass that it commits to less than the whole frame, and in proportion to it.

assert(any(strcmp(ignorance, {'compare', 'skip'})), 'IGNORANCE must be ''compare'' or ''skip''.');
trust = ones(size(masses{1}, 1), numel(masses));
if strcmp(ignorance, 'skip')
    for j = 1:numel(masses)
        masses{j}(:, all(focal{j}, 2)) = 0;
        trust(:, j) = sum(masses{j}, 2);
        committed = trust(:, j) > 0;
        assert(any(committed), 'Column %d holds only ignorance, so it has no mode.', j);
        masses{j}(committed, :) = masses{j}(committed, :) ./ trust(committed, j);
    end
end

first = mean_masses(masses, trust, (1:size(trust, 1))' == start(:)');
update = @(labels) mean_masses(masses, trust, labels == 1:numel(start));
[labels, modes, cost, updates] = alternate(first, @(modes) distances(masses, trust, focal, modes), update);
end

function table = distances(masses, trust, focal, modes)
table = zeros(size(trust, 1), size(modes{1}, 1));
for j = 1:numel(masses)
    for k = 1:size(table, 2)
        table(:, k) = table(:, k) + trust(:, j) .* jousselme(masses{j}, modes{j}(k, :), focal{j});
    end
end
end

function modes = mean_masses(masses, trust, members)
% MEMBERS is n x K. A cluster that commits nothing in a column takes the whole table's mean.
modes = cell(size(masses));
for j = 1:numel(masses)
    for k = 1:size(members, 2)
        share = trust(:, j) .* members(:, k);
        if ~any(share)
            share = trust(:, j);
        end
        modes{j}(k, :) = sum(share .* masses{j}, 1) / sum(share);
    end
end
end
