# Usage: Rscript mclust.R TABLE ROWS FEWEST MOST
# TABLE holds float64 in column order. Fits mclust's models one by one, from its usual hierarchical
# start, and prints a line of labels whenever the BIC improves. The last whole line is thus the best
# so far, whenever the caller stops the process.
suppressMessages(library(mclust))
arguments <- commandArgs(TRUE)
X <- matrix(readBin(arguments[1], "double", file.size(arguments[1]) / 8), as.integer(arguments[2]))
counts <- as.integer(arguments[3]):as.integer(arguments[4])
set.seed(0)

models <- c("EII", "VII", "EEI", "VVI", "VEI", "EVI")
tall <- nrow(X) > ncol(X)
if (tall) {
  models <- append(c(models, "EEV", "VEV", "EVV", "VEE", "EVE", "VVE"), c("EEE", "VVV"), 4)
}
if (ncol(X) == 1) models <- c("E", "V")

start <- list()
if (nrow(X) > mclust.options("subset")) start$subset <- sample(nrow(X), mclust.options("subset"))
if (ncol(X) > 1) {
  rows <- if (is.null(start$subset)) X else X[start$subset, ]
  start$hcPairs <- hc(rows, if (tall) "VVV" else "EII", use = mclust.options("hcUse"))
}

best <- -Inf
for (model in models) {
  fit <- try(Mclust(X, counts, model, initialization = start, verbose = FALSE), silent = TRUE)
  if (inherits(fit, "Mclust") && fit$bic > best) {
    best <- fit$bic
    cat(fit$classification, "\n")
    flush(stdout())
  }
}
