#!/usr/bin/env Rscript
# A Hadoop Streaming reducer: the 95% interval of each key's resampled means.
lines <- readLines(file("stdin"))
means <- split(as.numeric(sub(".*\t", "", lines)), sub("\t.*", "", lines))
for (key in names(means)) {
  ends <- quantile(means[[key]], c(0.025, 0.975))
  cat(sprintf("%s\t%.1f to %.1f, from %d resamples\n", key, ends[1], ends[2], length(means[[key]])))
}
