# glmnet_path.R FAMILY RATIO: reads x, y and alphas, writes path, prints its best time.
suppressMessages(library(glmnet))
arguments <- commandArgs(trailingOnly = TRUE)
doubles <- function(file) readBin(file, "double", file.size(file) / 8)
y <- doubles("y")
alphas <- doubles("alphas")
x <- doubles("x")
dim(x) <- c(length(y), length(x) / length(y))

times <- c()
while (length(times) < 20 && sum(times) < 3) {
  start <- Sys.time()
  fit <- glmnet(x, y, family = arguments[1], alpha = as.numeric(arguments[2]), lambda = alphas)
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}
writeBin(as.vector(as.matrix(coef(fit))), "path")
cat(min(times))
