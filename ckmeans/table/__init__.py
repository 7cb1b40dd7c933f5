"""From the user's input to numbers and small integer codes, once, at the edge."""
