// Count, mean, standard deviation, range and a histogram of every numeric column.
//
//   gpumine run examples/jobs/statistics.ts datasets/wine.csv --set bins=5
import type {Job} from 'gpumine'

export default {
  missing: 'keep',
  settings: {bins: 10},

  kernels: {
    // Each part is one column, whose cells run from 0 to 1. The nudge puts a value on the edge of two bins in the upper
    // one, despite rounding.
    tally: {
      wgsl: `
        fn row(column: u32) {
          if is_missing(column) { return; }
          let x = cell(column);
          add_total(x);
          add_squares(x * x);
          count_bins(u32(clamp(x * model.bins[0] + 1e-5, 0.0, model.bins[0] - 1.0)));
        }`,
      row({part: column, cell, isMissing, model, add, count}) {
        if (isMissing(column)) return
        const x = cell(column)
        add.total(x)
        add.squares(x * x)
        count.bins(Math.floor(Math.max(0, Math.min(x * model.bins[0] + 1e-5, model.bins[0] - 1))))
      },
    },
  },

  async run(table) {
    const {columns, rowCount, settings} = table
    const counts = columns.map(({missingCount}) => rowCount - missingCount)
    const lows = columns.map(({min}) => min || 0)
    const unit = columns.map(({min, max}) => max - min || 0)

    async function tallyFrom(origin: number[]): Promise<{means: number[]; stds: number[]; bins: number[]}> {
      const {total, squares, bins} = await table.pass('tally', {
        parts: columns.length,
        origin,
        unit,
        model: {bins: [settings.bins]},
        sums: {total: {bound: 1}, squares: {bound: 1}},
        counts: {bins: {length: settings.bins}},
      })
      const means = counts.map((count, c) => origin[c] + (unit[c] * total[c]) / count)
      const stds = counts.map(
        (count, c) => unit[c] * Math.sqrt(Math.max(0, squares[c] / count - (total[c] / count) ** 2)),
      )
      return {means, stds, bins}
    }

    // f32 squares lose digits where the mean is many deviations from the origin. Then a second pass starts at the means.
    const first = await tallyFrom(lows)
    const losesDigits = lows.some((low, c) => first.means[c] - low > 8 * first.stds[c])
    const {means, stds} = losesDigits ? await tallyFrom(first.means.map((mean) => mean || 0)) : first

    return columns.map(({name, min, max}, c) => {
      const histogram = first.bins.slice(c * settings.bins, (c + 1) * settings.bins)
      return {column: name, count: counts[c], mean: means[c], std: stds[c], min, max, histogram}
    })
  },
} satisfies Job<{bins: number}>
