// Count, mean, standard deviation, range and a histogram of every numeric column.
//
//   gpumine run examples/jobs/statistics.ts datasets/wine.csv --set bins=5
import type {Job} from 'gpumine'

export default {
  missing: 'keep',
  settings: {bins: 10},

  // Each part of a pass is one column.
  kernels: {
    // Cells run from 0 to 1 here. The nudge puts a value on the edge of two bins in the upper one, despite rounding.
    histogram: {
      wgsl: `
        fn row(column: u32) {
          if is_missing(column) { return; }
          add_total(cell(column));
          count_bins(u32(min(cell(column) * model.bins[0] + 1e-5, model.bins[0] - 1.0)));
        }`,
      row({part: column, cell, isMissing, model, add, count}) {
        if (isMissing(column)) return
        add.total(cell(column))
        count.bins(Math.floor(Math.min(cell(column) * model.bins[0] + 1e-5, model.bins[0] - 1)))
      },
    },
    // Squares are taken around the mean, where they lose no digits. A missing cell reads as 0.
    spread: {
      wgsl: `
        fn row(column: u32) {
          add_deviations(cell(column));
          add_squares(cell(column) * cell(column));
        }`,
      row({part: column, cell, add}) {
        add.deviations(cell(column))
        add.squares(cell(column) ** 2)
      },
    },
  },

  async run(table) {
    const {columns, rowCount, settings} = table
    const counts = columns.map(({missingCount}) => rowCount - missingCount)
    const lows = columns.map(({min}) => min || 0)
    const ranges = columns.map(({min, max}) => max - min || 0)
    const byColumn = {parts: columns.length, unit: ranges}

    const {total, bins} = await table.pass('histogram', {
      ...byColumn,
      origin: lows,
      model: {bins: [settings.bins]},
      sums: {total: {bound: 1}},
      counts: {bins: {length: settings.bins}},
    })
    const centres = lows.map((low, c) => low + (ranges[c] * total[c]) / (counts[c] || 1))
    const {deviations, squares} = await table.pass('spread', {
      ...byColumn,
      origin: centres,
      sums: {deviations: {bound: 1}, squares: {bound: 1}},
    })

    return columns.map(({name, min, max}, c) => {
      const shift = deviations[c] / counts[c]
      return {
        column: name,
        count: counts[c],
        mean: centres[c] + ranges[c] * shift,
        std: ranges[c] * Math.sqrt(Math.max(0, squares[c] / counts[c] - shift ** 2)),
        min,
        max,
        histogram: bins.slice(c * settings.bins, (c + 1) * settings.bins),
      }
    })
  },
} satisfies Job<{bins: number}>
