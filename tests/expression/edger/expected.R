# Writes factors.tsv and log_cpm.tsv from the simulated counts.tsv. The stored files are from edgeR 3.40.2.
library(edgeR)
counts <- as.matrix(read.delim("counts.tsv", row.names = 1))
expressed <- calcNormFactors(DGEList(counts[rowSums(counts >= 10) >= 2, ]))
sparse <- counts * (counts >= 150)  # most upper quartiles are 0, so the reference is chosen another way
factors <- data.frame(
  all = calcNormFactors(counts), expressed = expressed$samples$norm.factors, sparse = calcNormFactors(sparse)
)
write.table(factors, "factors.tsv", sep = "\t", quote = FALSE)
write.table(round(cpm(expressed, log = TRUE, prior.count = 2), 9), "log_cpm.tsv", sep = "\t", quote = FALSE)
