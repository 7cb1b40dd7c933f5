function [labels, centres, weights, history] = kmeans_adaptatif_pondere(X, K, iter_max, beta)
%KMEANS_ADAPTATIF_PONDERE K-means that learns a weight for each column in each cluster.
%   X is n x d and BETA > 1. LABELS is n x 1 and 1-based, CENTRES and WEIGHTS are
%   K x d, and HISTORY has one row a step. Nothing is drawn.
%
%   The order of every sum is part of the definition: it decides ties.

[n, d] = size(X);
rng('default');
centres = X(randperm(n, K), :);
weights = repmat(1 / d, K, d);
history = zeros(0, 1);

while numel(history) < iter_max
    labels = nearest_centre(X, centres, weights .^ beta);
    criterion = 0;
    % A cluster with no rows is passed over, so it keeps its centre and weights.
    for k = unique(labels)'
        [centres(k, :), spread] = column_moments(X(labels == k, :));
        weights(k, :) = power_weights(max(spread, eps), 1 / (beta - 1));
        criterion = criterion + sum(weights(k, :) .^ beta .* spread);
    end
    history(end + 1, 1) = criterion;
    if numel(history) >= 2 && abs(criterion - history(end - 1)) < 1e-6
        return
    end
end
end

function labels = nearest_centre(X, centres, factors)
% Columns are added from left to right, and the first of equal costs wins.
labels = ones(size(X, 1), 1);
lowest = inf(size(labels));
for k = 1:size(centres, 1)
    gap = X - centres(k, :);
    cost = sum((gap .* gap) .* factors(k, :), 2);
    closer = cost < lowest;
    labels(closer) = k;
    lowest(closer) = cost(closer);
end
end

function weights = power_weights(spread, exponent)
% Entry (l, j) of the matrix is column j's spread over column l's.
weights = 1 ./ sum((spread ./ spread') .^ exponent, 1);
end
