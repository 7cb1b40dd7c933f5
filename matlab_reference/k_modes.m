function [labels, modes, cost, updates] = k_modes(X, start)
%K_MODES Plain K-modes, from the rows of X numbered in START.
%   X is n x d, with numbers for categories and NaN for gaps. A gap is neither a match
%   nor a mismatch. A mode takes the smallest of the most frequent values or, where it
%   has seen only gaps, the whole table's.

first = modes_of(X, (1:size(X, 1))' == start(:)');
update = @(labels) modes_of(X, labels == 1:numel(start));
[labels, modes, cost, updates] = alternate(first, @(modes) mismatches(X, modes), update);
end

function table = mismatches(X, modes)
table = zeros(size(X, 1), size(modes, 1));
for k = 1:size(modes, 1)
    table(:, k) = sum(X ~= modes(k, :) & ~isnan(X), 2);
end
end

function modes = modes_of(X, members)
modes = zeros(size(members, 2), size(X, 2));
for k = 1:size(members, 2)
    for j = 1:size(X, 2)
        cells = X(members(:, k), j);
        if all(isnan(cells))
            cells = X(:, j);
        end
        values = unique(cells(~isnan(cells)));
        [~, commonest] = max(sum(cells == values', 1));
        modes(k, j) = values(commonest);
    end
end
end
