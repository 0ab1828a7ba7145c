# cv_glmnet.R FILE [read]: from a CSV to a ten-fold tuned lasso, or only the reading.
arguments <- commandArgs(trailingOnly = TRUE)
table <- data.table::fread(arguments[1], nThread = parallel::detectCores())
if (length(arguments) == 1) {
  fit <- glmnet::cv.glmnet(as.matrix(table[, !"y"]), table$y, nfolds = 10)
  write.csv(as.matrix(coef(fit, s = "lambda.min")), "glmnet.csv")
}
