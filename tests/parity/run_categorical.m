function results = run_categorical(cases)
% Runs K-modes or Belief K-modes on a cell array of cases.
results = cell(size(cases));
for i = 1:numel(cases)
    c = cases{i};
    if isfield(c, 'ignorance')
        [r.labels, modes, r.cost, r.updates] = belief_k_modes(c.masses, c.focal, c.rows, c.ignorance);
        r.modes = [modes{:}];
    else
        [r.labels, r.modes, r.cost, r.updates] = k_modes(c.X, c.rows);
    end
    results{i} = r;
end
end
