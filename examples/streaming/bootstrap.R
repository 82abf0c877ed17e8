#!/usr/bin/env Rscript
# A Hadoop Streaming mapper. For each seed, it resamples R's own `faithful` data and writes the mean wait between eruptions.
for (seed in readLines(file("stdin"))) {
  set.seed(as.integer(seed))
  means <- replicate(1000, mean(sample(faithful$waiting, replace = TRUE)))
  cat(sprintf("waiting\t%.6f\n", means), sep = "")
}
