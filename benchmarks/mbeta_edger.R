# edgeR's quasi-likelihood test, as its manual runs it, on tables of an ID and then a column a sample.
# Usage: Rscript mbeta_edger.R TABLE...   The first half of the samples is the reference.
# Writes TABLE.edger: each row's p-value and log fold change, and the CPU seconds of the quasi-likelihood test.
suppressMessages(library(edgeR))

for (path in commandArgs(trailingOnly = TRUE)) {
  counts <- as.matrix(read.delim(path, row.names = 1))
  group <- factor(rep(0:1, each = ncol(counts) / 2))
  design <- model.matrix(~group)
  time <- system.time({
    y <- estimateDisp(calcNormFactors(DGEList(counts, group = group)), design)
    quasi <- glmQLFTest(glmQLFit(y, design), coef = 2)$table
  })
  result <- data.frame(quasi = quasi$PValue, change = quasi$logFC, seconds = sum(time[1:2]))
  write.table(result, paste0(path, ".edger"), sep = "\t", row.names = FALSE, quote = FALSE)
}
