import {seeded} from '../../support/backends.ts'

export const FEATURES = ['x', 'time', 'colour', 'count', 'flat']
export const HEADER = `${FEATURES.join()},weight,two,three,amount\n`

/** Every column has under 255 values, so the bins lose nothing. There are gaps, timestamps and a constant. */
export function mixedRows(rowCount: number, seed = 1) {
  const random = seeded(seed)
  const whole = (end: number) => Math.floor(end * random())
  return Array.from({length: rowCount}, () => {
    const [x, step, colour, count] = [(whole(40) - 20) / 10, whole(30), whole(5), whole(3) && whole(9)]
    const [lacksX, lacksColour] = [random() < 0.1, random() < 0.1]
    const signal = (lacksX ? 2 : x) + (lacksColour ? -1 : [1, -1, 0.5, -2, 2][colour]) + (step % 20) / 10 - 1
    const noisy = signal + count / 8 + 4 * random() - 2
    return {
      cells: [lacksX ? null : x, 1_700_000_000 + step, lacksColour ? null : `c${colour}`, count, 7],
      weight: whole(8) * 12.5,
      two: noisy > 1 ? 'yes' : 'no',
      three: noisy > 1.5 ? 'high' : noisy > -0.5 ? 'middle' : 'low',
      amount: 5000 + Math.round(100 * noisy),
    }
  })
}

export const linesOf = (rows) =>
  rows.map(({cells, weight, two, three, amount}) => `${cells.join()},${weight},${two},${three},${amount}\n`).join('')

export const TASKS = [{label: 'two'}, {label: 'three'}, {label: 'amount', regress: true}].map((task) => ({
  ...task,
  columns: FEATURES,
}))

/** NaN fails. */
export function largestGap(found: ArrayLike<number>, expected: ArrayLike<number>) {
  if (found.length !== expected.length || found.length === 0) return Number.NaN
  return Array.from(found).reduce((most, value, at) => Math.max(most, Math.abs(value - expected[at])), 0)
}
