"""What is computed on the rows. `loop` runs any algorithm; each has a folder of its own."""
