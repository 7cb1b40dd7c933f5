function distance = jousselme(masses, other, focal)
%JOUSSELME Jousselme's distance from each row of MASSES to the row OTHER.
%   FOCAL has a row for each subset that carries mass, and a 0/1 column for each value.

focal = double(focal);
shared = focal * focal';
sizes = sum(focal, 2);
jaccard = shared ./ (sizes + sizes' - shared);
gap = masses - other;
distance = sqrt(max(sum((gap * jaccard) .* gap, 2), 0) / 2);
end
