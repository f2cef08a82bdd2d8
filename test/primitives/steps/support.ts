import {transform} from '../../../src/index.ts'
import {seeded} from '../../support/backends.ts'

export const QUIET = {backend: 'cpu', onWarning: () => {}} as const

/** What a function writes to a target. */
export async function written(call: (target: never) => Promise<unknown>) {
  let text = ''
  await call((async (piece: string | Uint8Array) => void (text += String(piece))) as never)
  return text
}

export const transformed = (input: unknown, options: object) =>
  written((output) => transform(input as never, {...QUIET, ...options, output}))

export const cellsOf = (text: string) =>
  text
    .trim()
    .split('\n')
    .map((line) => line.split(','))

/** Customers of three kinds, whose spending is skewed and whose `outcome` follows their kind. */
export function customers(rowCount = 240) {
  const draw = seeded(5)
  return Array.from({length: rowCount}, (_, row) => [
    String(1000 + row),
    Math.exp(2 * (row % 3) + draw()).toFixed(2),
    String(1 + Math.floor(8 * draw()) + 3 * (row % 3)),
    (20 + 50 * draw()).toFixed(1),
    ['north', 'south', 'east', 'west'][Math.floor(4 * draw())],
    ['left', 'stayed', 'grew'][draw() < 0.9 ? row % 3 : 0],
  ])
}

export const CUSTOMER_NAMES = ['id', 'spend', 'visits', 'age', 'region', 'outcome']

export const csvOf = (rows: string[][]) => `${rows.map((row) => row.join()).join('\n')}\n`
