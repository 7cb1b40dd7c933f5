function python = find_python()
%FIND_PYTHON The Python in which ckmeans is installed.
%   A MATLAB started from the desktop has no virtual environment on its PATH.

python = getenv('CKMEANS_PYTHON');
if ~isempty(python)
    return
end

here = fileparts(mfilename('fullpath'));
note = fullfile(here, 'python.txt');  % left by `ckmeans matlab-path`, if this folder needs it
% This folder is otherwise PREFIX/lib/python3.N/site-packages/ckmeans/matlab/drop_in/private.
installed = regexp(here, '^(.*)/lib[^/]*/(python[^/]+)/[^/]+-packages/', 'tokens', 'once');
% On Windows it is PREFIX\Lib\site-packages\..., and a virtual environment's Python is in Scripts.
prefix = regexpi(here, '^(.*)[\\/]Lib[\\/]site-packages[\\/]', 'tokens', 'once');
if exist(note, 'file')
    python = fileread(note);
elseif ~isempty(installed)
    python = fullfile(installed{1}, 'bin', installed{2});
elseif ~isempty(prefix)
    python = fullfile(prefix{1}, 'Scripts', 'python.exe');
    if ~exist(python, 'file')
        python = fullfile(prefix{1}, 'python.exe');
    end
end
if ~exist(python, 'file')
    python = 'python3';
    if ispc()
        python = 'python';  % python3 there only opens Microsoft's store
    end
end
end
