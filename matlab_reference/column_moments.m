function [centre, spread] = column_moments(rows)
%COLUMN_MOMENTS Mean and sample variance of each column, in two passes and in row order.
%   A single row has variance 0. MEAN and VAR are avoided because their rounding
%   is free to change from one release to the next.

count = size(rows, 1);
centre = sum(rows, 1) / count;
gap = rows - centre;
spread = sum(gap .* gap, 1) / max(count - 1, 1);
end
