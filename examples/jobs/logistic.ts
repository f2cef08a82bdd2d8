// Multinomial logistic regression on standardized columns, with scikit-learn's L2 penalty: a larger C penalises less.
//
//   gpumine run examples/jobs/logistic.ts datasets/wine.csv --label cultivar --set C=0.5
import type {Job} from 'gpumine'

const dot = (a: number[], b: number[]): number => a.reduce((sum, value, i) => sum + value * b[i], 0)

export default {
  label: true,
  settings: {C: 1, tolerance: 1e-6, maxIterations: 5000},

  kernels: {
    moments: {
      wgsl: 'fn row(c: u32) { add_total(cell(c)); add_squares(cell(c) * cell(c)); }',
      row({part: c, cell, add}) {
        add.total(cell(c))
        add.squares(cell(c) ** 2)
      },
    },
    // Weights are [class][column], and each class ends in its intercept.
    gradient: {
      wgsl: `
        fn input(c: u32) -> f32 { if c < COLUMNS { return cell(c); } return 1.0; }
        fn row(part: u32) {
          var scores: array<f32, CLASSES>;
          var best = 0u;
          for (var k = 0u; k < CLASSES; k++) {
            for (var c = 0u; c <= COLUMNS; c++) { scores[k] += model.weights[k * (COLUMNS + 1) + c] * input(c); }
            if scores[k] > scores[best] { best = k; }
          }
          if best == label() { count_correct(); }
          var total = 0.0;
          for (var k = 0u; k < CLASSES; k++) { total += exp(scores[k] - scores[best]); }
          for (var k = 0u; k < CLASSES; k++) {
            let error = exp(scores[k] - scores[best]) / total - f32(k == label());
            for (var c = 0u; c <= COLUMNS; c++) { add_slopes(k * (COLUMNS + 1) + c, error * input(c)); }
          }
        }`,
      row({columnCount, classCount, cell, label, model, add, count}) {
        const inputs = Array.from({length: columnCount + 1}, (_, c) => (c < columnCount ? cell(c) : 1))
        const scores = Array<number>(classCount).fill(0)
        for (let i = 0, k = 0; k < classCount; k++) for (const input of inputs) scores[k] += model.weights[i++] * input
        const best = Math.max(...scores)
        if (scores.indexOf(best) === label()) count.correct()
        const total = scores.reduce((sum, score) => sum + Math.exp(score - best), 0)
        for (let i = 0, k = 0; k < classCount; k++) {
          const error = Math.exp(scores[k] - best) / total - Number(k === label())
          for (const input of inputs) add.slopes(i++, error * input)
        }
      },
    },
  },

  async run(table) {
    const {columns, classes, rowCount, settings} = table
    const ranges = columns.map(({min, max}) => max - min)
    const byColumn = {parts: columns.length, unit: ranges, sums: {total: {bound: 1}, squares: {bound: 1}}}
    const {total} = await table.pass('moments', {...byColumn, origin: columns.map(({min}) => min)})
    const mean = columns.map(({min}, c) => min + (ranges[c] * total[c]) / rowCount)
    const {squares} = await table.pass('moments', {...byColumn, origin: mean})
    const std = ranges.map((range, c) => range * Math.sqrt(squares[c] / rowCount))

    const width = columns.length + 1
    let weights = Array<number>(classes.length * width).fill(0)
    const shape = {sums: {slopes: {length: weights.length, bound: Math.sqrt(rowCount)}}, counts: {correct: {}}}
    for (let iterations = 1, step = 1 / width, last: number[] | undefined; ; iterations++) {
      const {slopes, correct} = await table.pass('gradient', {...shape, origin: mean, unit: std, model: {weights}})
      const gradient = slopes.map((slope, i) => (slope + ((i + 1) % width ? weights[i] / settings.C : 0)) / rowCount)
      const converged = gradient.every((slope) => Math.abs(slope) < settings.tolerance)
      if (converged || iterations >= settings.maxIterations) {
        if (!converged) table.warn('The fit has not converged. Raise maxIterations.')
        const byClass = classes.map((_, k) => weights.slice(k * width, (k + 1) * width))
        const fit = {weights: byClass.map((row) => row.slice(0, -1)), intercepts: byClass.map((row) => row[width - 1])}
        return {classes, columns: columns.map(({name}) => name), mean, std, ...fit, accuracy: correct[0] / rowCount}
      }
      // Barzilai and Borwein's step takes the curvature from how the last step changed the gradient.
      const change = last?.map((slope, i) => slope - gradient[i])
      if (last && change && dot(last, change) > 0) step *= dot(last, change) / dot(change, change)
      weights = weights.map((weight, i) => weight - step * gradient[i])
      last = gradient
    }
  },
} satisfies Job<{C: number; tolerance: number; maxIterations: number}>
