function figure(varargin)
% Draws nothing, so that code which plots can run without a screen.
end
