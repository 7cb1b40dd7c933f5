function [etiquettes, centroids, poids, historique_critere] = kmeans_adaptatif_pondere(X, K, iter_max, beta)
%KMEANS_ADAPTATIF_PONDERE Adaptive weighted k-means, computed by the ckmeans library.
%   X is n x d, and BETA > 1. ETIQUETTES is n x 1, CENTROIDS and POIDS are K x d, and
%   HISTORIQUE_CRITERE has one row a step. Like the function that it stands in for, it
%   resets the random generator and draws the history in a new figure.

narginchk(4, 4);
rng('default');
try
    start = randperm(size(X, 1), K);
catch
    start = [];  % K is unfit, and the library says why
end
[etiquettes, centroids, poids, historique_critere] = call_ckmeans( ...
    'kmeans_adaptatif_pondere', 'X', X, 'K', K, 'iter_max', iter_max, 'beta', beta, 'start', start);

% This file stays ASCII, because releases of MATLAB disagree on how a file is encoded.
accented = @(text, letter) strrep(text, '?', native2unicode(uint8(letter), 'ISO-8859-1'));
figure;
plot(historique_critere, 'LineWidth', 1.5);
xlabel(accented('It?ration', 233));
ylabel(accented('Valeur du crit?re', 232));
title('Convergence de la fonction objectif');
grid on;
end
