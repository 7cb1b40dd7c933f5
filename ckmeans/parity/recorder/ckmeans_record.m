function ckmeans_record(file, X, K, iter_max, beta, alpha)
%CKMEANS_RECORD Save a run of your own two functions, for `ckmeans parity` to check.
%   CKMEANS_RECORD('run.mat', X, K, ITER_MAX, BETA, ALPHA) calls kmeans_adaptatif_pondere
%   and calcul_poids_entropie, and saves their inputs, start rows and outputs. The last three
%   arguments default to 100, 2 and 0.1. It needs no Python. Wherever ckmeans is, run
%
%       ckmeans parity run.mat --against run.mat

narginchk(3, 6);
if nargin < 4, iter_max = 100; end
if nargin < 5, beta = 2; end
if nargin < 6, alpha = 0.1; end

for name = {'kmeans_adaptatif_pondere', 'calcul_poids_entropie'}
    folder = fileparts(which(name{1}));
    if exist(fullfile(folder, 'private', 'call_ckmeans.m'), 'file')
        error('ckmeans:record', ['The %s on the path calls ckmeans, which would be compared ' ...
            'with itself. First run rmpath(''%s'').'], name{1}, folder);
    end
end

saved = struct('X', X, 'K', K, 'iter_max', iter_max, 'beta', beta, 'alpha', alpha);
saved.version = version();
% The function keeps its start rows to itself, so they are drawn here as it draws them.
rng('default');
saved.indices_init = randperm(size(X, 1), K);
[saved.etiquettes, saved.centroids, saved.poids, saved.historique_critere] = ...
    kmeans_adaptatif_pondere(X, K, iter_max, beta);
saved.poids_entropiques = calcul_poids_entropie(X, saved.centroids, saved.etiquettes, K, alpha);
save(file, '-v7', '-struct', 'saved');
end
