# Rscript peers.R PROGRAM FOLDER prints the seconds that one fit takes, and its log-likelihood.
arguments <- commandArgs(trailingOnly = TRUE)
given <- jsonlite::fromJSON(file.path(arguments[2], "settings"))
path <- file.path(arguments[2], "data")
x <- matrix(readBin(path, "double", file.size(path) / 8), nrow = given$rows)
x[is.nan(x)] <- NA

# Each program gives the fit that is timed, and the log-likelihood of that fit's result.
programs <- list(
  norm = function() list(
    fit = function() {
      s <- norm::prelim.norm(x)
      start <- norm::makeparam.norm(s, list(given$mean, given$covariance))
      norm::getparam.norm(s, norm::em.norm(s, start, FALSE, maxits = given$steps, criterion = -1))
    },
    loglik = function(fit) sum(apply(x, 1, function(row) {
      seen <- !is.na(row)
      if (!any(seen)) return(0)
      root <- chol(fit$sigma[seen, seen, drop = FALSE])
      sum(dnorm(backsolve(root, (row - fit$mu)[seen], transpose = TRUE), log = TRUE) - log(diag(root)))
    }))
  ),
  mclust = function() {
    suppressMessages(library(mclust))
    k <- nrow(given$means)
    # Every component starts with the identity as its covariance.
    variance <- list(modelName = "EII", d = ncol(x), G = k, sigmasq = 1)
    start <- list(pro = rep(1 / k, k), mean = t(given$means), variance = variance)
    control <- emControl(tol = c(0, 0), itmax = c(given$steps, given$steps))
    list(
      fit = function() me(x, given$model, estep(x, "EII", start)$z, control = control, warn = FALSE),
      loglik = function(fit) fit$loglik
    )
  },
  survreg = function() {
    y <- survival::Surv(x[, 1], x[, 2])
    covariates <- x[, -(1:2), drop = FALSE]
    formula <- if (ncol(covariates)) y ~ covariates else y ~ 1
    list(fit = function() survival::survreg(formula, dist = given$law), loglik = function(fit) fit$loglik[2])
  }
)

program <- programs[[arguments[1]]]()
timed <- function(count) sum(system.time(for (i in seq_len(count)) result <<- program$fit(), FALSE)[1:2]) / count
seconds <- timed(1)
if (seconds < 6 * given$patience) {
  # R's clock ticks in milliseconds, so quick fits are timed in batches.
  batch <- ceiling(given$patience / 5 / max(timed(1), 0.001))
  seconds <- min(replicate(if (seconds < given$patience) 5 else 1, timed(batch)))
}
cat(format(c(seconds, program$loglik(result)), digits = 17), "\n")
