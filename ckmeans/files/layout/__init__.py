"""Where the table lies among the cells of a sheet or a text file. `find` has the steps."""
