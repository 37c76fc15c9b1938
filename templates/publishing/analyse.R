# Check the main results with plain least squares: Rscript analyse.R (needs base R only).

script <- sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE))
here <- if (length(script)) dirname(gsub("~+~", " ", script, fixed = TRUE)) else "."
read <- function(name, text) {
  classes <- setNames(rep("character", length(text)), text)
  read.csv(file.path(here, name), colClasses = classes, na.strings = "", encoding = "UTF-8")
}
rows <- subset(read("decisions.csv", c("participant", "condition", "item")), !is.na(sitting))
arms <- read("conditions.csv", "condition")
answer <- intersect(c("decision", "rating"), names(rows))
first <- intersect(paste0("first_", answer), names(rows))
if (length(first)) rows[[answer]] <- rows[[first]]  # as first given, where answers could be corrected
outcomes <- Filter(function(name) any(!is.na(rows[[name]])), c("correct", answer))
say <- function(...) writeLines(sprintf(...), useBytes = TRUE)

# Print each term's weight within groups, with an interval clustered by participant.
regress <- function(rows, outcome, terms, within) {
  rows <- rows[complete.cases(rows[c(outcome, terms)]), ]
  people <- length(unique(rows$participant))
  if (people < 3) return(say("  too little data"))
  values <- sapply(rows[c(outcome, terms)], function(v) v - ave(1 * v, rows[[within]]))
  y <- values[, 1]
  x <- values[, -1, drop = FALSE]
  if (qr(x)$rank < length(terms)) return(say("  too little data"))
  influence <- x %*% solve(crossprod(x))
  weights <- drop(y %*% influence)
  errors <- rowsum(influence * drop(y - x %*% weights), rows$participant)
  margins <- 1.96 * sqrt(colSums(errors^2) * people / (people - 1))
  say("  %s: %+.4f (%+.4f to %+.4f)", terms, weights, weights - margins, weights + margins)
}

samples <- list("Everyone randomised" = rows, "Without the excluded" = subset(rows, excluded == 0))
for (title in head(names(samples), 1 + any(rows$excluded == 1))) {
  sample <- samples[[title]]
  say("== %s: %d people, %d answers", title, length(unique(sample$participant)), nrow(sample))
  others <- arms$condition[arms$reference == 0]
  for (name in others) sample[[paste("is", name)]] <- sample$condition == name
  for (outcome in outcomes) {
    say("Mean of %s", outcome)
    for (name in arms$condition) {
      say("  %s: %.4f", name, mean(sample[[outcome]][sample$condition == name], na.rm = TRUE))
    }
    if (length(others)) {
      say("Its difference from the reference, on the same items")
      regress(sample, outcome, paste("is", others), within = "item")
    }
  }
  for (name in if (length(answer)) arms$condition[arms$random_order == 1]) {
    say("Weights of the item and of those before it, in %s (negative is contrast)", name)
    terms <- c("strength", "lag1_strength", "lag2_strength", "lag3_strength")
    regress(sample[sample$condition == name, ], answer, terms, within = "condition")
  }
}
