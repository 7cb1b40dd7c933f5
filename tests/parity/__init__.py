"""The library against MATLAB code running in Octave."""
