"""One loop for every algorithm: scan the rows against a model, merge statistics, update it."""
