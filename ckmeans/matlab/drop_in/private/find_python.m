function python = find_python()
%FIND_PYTHON The Python in which ckmeans is installed.
%   A MATLAB started from the desktop has no virtual environment on its PATH.

python = getenv('CKMEANS_PYTHON');
if ~isempty(python)
    return
end

here = fileparts(mfilename('fullpath'));
note = fullfile(here, 'python.txt');  % left by `ckmeans matlab-path`, if this folder needs it
% This folder otherwise lies in PREFIX/lib/python3.N/site-packages, or PREFIX\Lib\site-packages.
on_unix = regexp(here, '^(.*)/lib[^/]*/(python[^/]+)/[^/]+-packages/', 'tokens', 'once');
on_windows = regexp(here, '^(.*)[\\/][Ll]ib[\\/]site-packages[\\/]', 'tokens', 'once');
if exist(note, 'file')
    python = fileread(note);
elseif ~isempty(on_unix)
    python = fullfile(on_unix{1}, 'bin', on_unix{2});
elseif ~isempty(on_windows)
    python = fullfile(on_windows{1}, 'Scripts', 'python.exe');  % a virtual environment
    if ~exist(python, 'file')
        python = fullfile(on_windows{1}, 'python.exe');
    end
end

if exist(python, 'file')
    return
elseif ispc()
    python = 'python';  % python3 is usually only a link to the Microsoft Store there
else
    python = 'python3';
end
end
