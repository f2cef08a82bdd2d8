// The covariance matrix of the numeric columns, and its principal components.
//
//   gpumine run examples/jobs/pca.ts datasets/wine.csv --set components=3 --by-row scores.csv
import type {Job} from 'gpumine'

/** Jacobi's method: rotates the rows of a symmetric matrix until they are orthogonal, and so are its eigenvectors. */
function eigenpairs(matrix: number[][]): {variance: number; axis: number[]}[] {
  const dot = (a: number[], b: number[]): number => a.reduce((sum, value, i) => sum + value * b[i], 0)
  const rows = matrix.map((row) => [...row])
  for (let sweep = 0, isRotating = true; isRotating && sweep < 50; sweep++) {
    isRotating = false
    for (let p = 0; p < rows.length; p++) {
      for (let q = p + 1; q < rows.length; q++) {
        const [a, b] = [rows[p], rows[q]]
        if (Math.abs(dot(a, b)) <= 1e-13 * Math.sqrt(dot(a, a) * dot(b, b))) continue
        const angle = Math.atan((2 * dot(a, b)) / (dot(a, a) - dot(b, b))) / 2
        const [cos, sin] = [Math.cos(angle), Math.sin(angle)]
        rows[p] = a.map((value, i) => cos * value + sin * b[i])
        rows[q] = b.map((value, i) => cos * value - sin * a[i])
        isRotating = true
      }
    }
  }
  return rows.map((row) => {
    const variance = Math.sqrt(dot(row, row))
    const largest = row.reduce((most, value) => (Math.abs(value) > Math.abs(most) ? value : most))
    return {variance, axis: row.map((value) => value / (Math.sign(largest) * variance || 1))}
  })
}

export default {
  settings: {components: 2},

  kernels: {
    totals: {
      wgsl: 'fn row(column: u32) { add_total(cell(column)); }',
      row: ({part: column, cell, add}) => add.total(cell(column)),
    },
    // Each part is one pair of columns. The upper half of the matrix mirrors the lower.
    products: {
      wgsl: `
        fn row(pair: u32) {
          let i = pair / COLUMNS;
          let j = pair % COLUMNS;
          if j <= i { add_product(cell(i) * cell(j)); }
        }`,
      row({part: pair, columnCount, cell, add}) {
        const i = Math.floor(pair / columnCount)
        const j = pair % columnCount
        if (j <= i) add.product(cell(i) * cell(j))
      },
    },
    scores: {
      wgsl: `
        fn row(part: u32) {
          for (var k = 0u; k < u32(model.count[0]); k++) {
            var score = 0.0;
            for (var c = 0u; c < COLUMNS; c++) { score += model.axes[k * COLUMNS + c] * cell(c); }
            set_score(k, score);
          }
        }`,
      row({columnCount, cell, model, set}) {
        for (let k = 0; k < model.count[0]; k++) {
          let score = 0
          for (let c = 0; c < columnCount; c++) score += model.axes[k * columnCount + c] * cell(c)
          set.score(k, score)
        }
      },
    },
  },

  async run(table) {
    const {columns, rowCount, settings} = table
    const width = columns.length
    const unit = columns.map(({min, max}) => max - min)
    const origin = columns.map(({min, max}) => Math.min(Math.max(0, min), max))
    const {total} = await table.pass('totals', {parts: width, origin, unit, sums: {total: {bound: 1}}})
    const mean = origin.map((value, c) => value + (unit[c] * total[c]) / rowCount)
    const {product} = await table.pass('products', {parts: width ** 2, origin: mean, unit, sums: {product: {bound: 1}}})

    const covariance = unit.map((left, i) =>
      unit.map((right, j) => (left * right * product[Math.max(i, j) * width + Math.min(i, j)]) / (rowCount - 1 || 1)),
    )
    const totalVariance = covariance.reduce((sum, row, i) => sum + row[i], 0)
    const components = eigenpairs(covariance)
      .sort((a, b) => b.variance - a.variance)
      .slice(0, settings.components)
      .map(({variance, axis}) => ({variance, share: variance / totalVariance, axis}))
    const model = {axes: components.flatMap(({axis}) => axis), count: [components.length]}
    table.output('scores', {columns: {score: {length: components.length}}, origin: mean, model})
    return {columns: columns.map(({name}) => name), mean, covariance, components}
  },
} satisfies Job<{components: number}>
