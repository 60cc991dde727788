# Writes the simulated inputs of this directory, and limma's results for them. Run it from here.
library(limma)
set.seed(1)
write_table <- function(table, name) write.table(table, name, sep = "\t", quote = FALSE, row.names = FALSE)

gene_count <- 300
sample_counts <- c(1, 2, 3, 5, 4, 2, 3, 1)
subject <- rep(seq_along(sample_counts), sample_counts)
sheet <- data.frame(
  sample = sprintf("s%02d", seq_along(subject)),
  patient = paste0("p", subject),
  group = ifelse(subject <= 4, "control", "treated"),
  drug = rep_len(c("A", "B", "C", "D"), length(subject)),
  age = round(runif(length(subject), 20, 80))
)
correlation <- 0.6
subject_effects <- matrix(rnorm(gene_count * length(sample_counts)), gene_count)[, subject]
noise <- matrix(rnorm(gene_count * length(subject)), gene_count)
gene_sds <- 0.4 * sqrt(4 / rchisq(gene_count, 4))
log_fcs <- rnorm(gene_count) * (seq_len(gene_count) <= 30)
values <- gene_sds * (sqrt(correlation) * subject_effects + sqrt(1 - correlation) * noise)
values <- round(values + rnorm(gene_count, 8) + outer(log_fcs, sheet$group == "treated"), 2)
colnames(values) <- sheet$sample

design <- model.matrix(~group, sheet)
consensus <- duplicateCorrelation(values, design, block = sheet$patient)$consensus.correlation
subject_fit <- eBayes(lmFit(values, design, block = sheet$patient, correlation = consensus))

design <- model.matrix(~ 0 + drug + age, sheet)
contrast <- makeContrasts("(drugA + drugB) / 2 - drugC", levels = design)
contrast_fit <- eBayes(contrasts.fit(lmFit(values, design), contrast))

genes <- sprintf("g%03d", seq_len(gene_count))
write_table(sheet, "samples.tsv")
write_table(data.frame(gene_id = genes, values), "expression.tsv")
write_table(data.frame(gene_id = genes, signif(data.frame(
  correlation = consensus,
  subject_log_fc = subject_fit$coefficients[, 2],
  subject_t = subject_fit$t[, 2],
  contrast_log_fc = contrast_fit$coefficients[, 1],
  contrast_t = contrast_fit$t[, 1]
), 6)), "expected.tsv")
