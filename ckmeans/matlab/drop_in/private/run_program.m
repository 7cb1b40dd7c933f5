function [status, printed] = run_program(words)
%RUN_PROGRAM Run a program with each word as one argument, and return all that it prints.

if ispc()
    command = [sprintf('"%s" ', words{:}), '2>&1'];
else
    words = cellfun(@quoted, words, 'UniformOutput', false);
    script = ['LD_LIBRARY_PATH=', quoted(library_path()), ' ', strjoin(words, ' '), ' </dev/null 2>&1'];
    % MATLAB uses the login shell, whose syntax may not be that of sh.
    command = ['/bin/sh -c ', quoted(script)];
end
[status, printed] = system(command);
end

function text = quoted(text)
text = ['''', strrep(text, '''', '''\'''''), ''''];
end

function text = library_path()
% MATLAB puts its own C++ and maths libraries first, which can stop NumPy from loading.
folders = strsplit(getenv('LD_LIBRARY_PATH'), ':');
own = ['^', regexptranslate('escape', matlabroot()), '/(bin|extern|runtime|sys)/'];
text = strjoin(folders(cellfun(@isempty, regexp(folders, own, 'once'))), ':');
end
