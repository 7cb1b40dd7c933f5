function weights = calcul_poids_entropie(X, ~, labels, K, alpha)
%CALCUL_POIDS_ENTROPIE Softmax weights from each column's tightness in each cluster.
%   The second argument, the centres, is not used. WEIGHTS is K x d, with a uniform
%   row for a cluster that has no rows. ALPHA > 0 favours the loose columns.

d = size(X, 2);
weights = repmat(1 / d, K, d);
for k = unique(labels(:))'
    [~, spread] = column_moments(X(labels == k, :));
    tightness = 1 ./ (1 + spread);
    odds = exp(-alpha * (tightness / sum(tightness)));
    weights(k, :) = odds / sum(odds);
end
end
