function [status, printed] = run_program(words)
%RUN_PROGRAM Run a program with each word as one argument, and return all that it prints.

if ispc()
    command = [sprintf('"%s" ', words{:}), '2>&1'];
else
    words = [{'env', ['LD_LIBRARY_PATH=', library_path()]}, words];
    words = cellfun(@quoted, words, 'UniformOutput', false);
    % MATLAB uses the login shell, and not every shell redirects as sh does.
    command = ['/bin/sh -c ', quoted([strjoin(words, ' '), ' </dev/null 2>&1'])];
end
[status, printed] = system(command);
end

function text = quoted(text)
text = ['''', strrep(text, '''', '''\'''''), ''''];
end

function text = library_path()
% MATLAB puts its own C++ and maths libraries first, and NumPy fails to load with them.
folders = strsplit(getenv('LD_LIBRARY_PATH'), ':');
own = ['^', regexptranslate('escape', matlabroot()), '/(bin|extern|runtime|sys)/'];
text = strjoin(folders(cellfun(@isempty, regexp(folders, own, 'once'))), ':');
end
