function centroids = start_centroids(c)
% The centroids that a case starts from, which are those that a run of no steps returns.
global START_ROWS
START_ROWS = c.rows;
try
    [~, centroids] = kmeans_adaptatif_pondere(c.X, c.K, 0, c.beta);
catch
    centroids = [];  % this code cannot take no steps
end
START_ROWS = [];
end
