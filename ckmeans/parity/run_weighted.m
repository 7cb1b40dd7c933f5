function results = run_weighted(cases)
% Runs both functions on a cell array of cases, since each call from Python is slow.
global START_ROWS
results = cell(size(cases));
for i = 1:numel(cases)
    c = cases{i};
    START_ROWS = c.rows;
    [r.labels, r.centroids, r.weights, r.history] = ...
        kmeans_adaptatif_pondere(c.X, c.K, c.iter_max, c.beta);
    r.entropy = calcul_poids_entropie(c.X, r.centroids, r.labels, c.K, c.alpha);
    results{i} = r;
end
START_ROWS = [];
end
