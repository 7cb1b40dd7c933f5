function poids_entropiques = calcul_poids_entropie(X, ~, etiquettes, K, alpha)
%CALCUL_POIDS_ENTROPIE Entropy weights, computed by the ckmeans library.
%   X is n x d, ETIQUETTES counts from 1, and the result is K x d. As in the function that
%   it stands in for, the second argument, the centroids, is not used.

narginchk(5, 5);
poids_entropiques = call_ckmeans( ...
    'calcul_poids_entropie', 'X', X, 'etiquettes', etiquettes, 'K', K, 'alpha', alpha);
end
