function varargout = call_ckmeans(name, varargin)
%CALL_CKMEANS Run one of the library's functions on pairs of a name and a matrix.
%   The matrices go to Python and back in one file, whose form bridge.py describes.

file = tempname();
cleanup = onCleanup(@() remove(file));
write_matrices(file, varargin(1:2:end), varargin(2:2:end));

python = find_python();
% With -P, no file in the current folder can hide a module of Python's.
[status, printed] = run_program([{python, '-P', '-m', 'ckmeans.matlab.bridge', file, name}, varargin(1:2:end)]);
refused = 3;  % REFUSED in bridge.py
if status == refused
    error('ckmeans:input', '%s: %s', name, strtrim(printed));
elseif status ~= 0
    error('ckmeans:python', ['%s: ckmeans did not run in %s. If it is installed in another ' ...
        'Python, name that one: setenv(''CKMEANS_PYTHON'', ''/path/to/python'').\n%s'], ...
        name, python, strtrim(printed));
end
varargout = read_matrices(file, nargout);
end

function write_matrices(file, names, matrices)
id = fopen(file, 'w');
if id < 0
    error('ckmeans:file', 'Cannot create the temporary file %s.', file);
end
closer = onCleanup(@() fclose(id));
for i = 1:numel(matrices)
    matrix = matrices{i};
    if ~(isnumeric(matrix) || islogical(matrix)) || ~isreal(matrix) || ~ismatrix(matrix)
        error('ckmeans:input', '%s must be real numbers, in at most two dimensions. It is a %s of size %s.', ...
            names{i}, class(matrix), mat2str(size(matrix)));
    end
    fwrite(id, size(matrix), 'double');
    if fwrite(id, full(double(matrix)), 'double') < numel(matrix)
        error('ckmeans:file', 'Cannot write the temporary file %s. The disk may be full.', file);
    end
end
end

function matrices = read_matrices(file, count)
id = fopen(file, 'r');
closer = onCleanup(@() fclose(id));
matrices = cell(1, count);
for i = 1:count
    shape = fread(id, [1, 2], 'double');
    matrices{i} = fread(id, shape, 'double');
end
end

function remove(file)
if exist(file, 'file')
    % MATLAB's DELETE may otherwise move the file to the recycle bin.
    before = recycle('off');
    delete(file);
    recycle(before);
end
end
