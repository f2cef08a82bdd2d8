// Apart from the rest, so that the command's flags can name them without loading any of it.

/** XGBoost's. */
export const DEFAULTS = {
  trees: 100,
  depth: 6,
  learningRate: 0.3,
  l2: 1,
  minChildWeight: 1,
  bins: 256,
  subsample: 1,
  columnSample: 1,
}

export const MOST_ROUNDS = 100_000
