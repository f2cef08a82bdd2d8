// Each row's costs in f64, and its cheapest class in f32 or else UNSURE.
// src/algorithms/bayes/scorer.ts defines the table and the bound.
import {countBelow, isMissing, keyOf} from '../quantiles/keys'

const GAUSSIAN = 0
const CATEGORICAL = 1
const MULTINOMIAL = 3
const TERM_BYTES = 20
const UNSURE = 0xffffff
const COST_LIMIT: f32 = 1e30

/** The category or bin of a cell that is present. A category that training did not see is the term's number of values. */
function valueOf(term: usize, bits: u32, edges: usize): u32 {
  const own = edges + load<u32>(term, 16) * 4
  if (load<u32>(term) === CATEGORICAL) return load<u32>(own + u32(reinterpret<f32>(bits)) * 4)
  return countBelow(keyOf(bits), own, load<u32>(term, 12) - 1, 4)
}

function addGaussian(totals: usize, line: usize, lineBytes: u32, cell: f32): void {
  const cells = f32x4.splat(cell)
  for (let at: u32 = 0; at < lineBytes; at += 16) {
    const distances = f32x4.mul(f32x4.sub(cells, v128.load(line + at)), v128.load(line + lineBytes + at))
    const costs = f32x4.add(f32x4.mul(distances, distances), v128.load(line + 2 * lineBytes + at))
    v128.store(totals + at, f32x4.add(v128.load(totals + at), costs))
  }
}

function addLine(totals: usize, line: usize, lineBytes: u32, factor: f32): void {
  const factors = f32x4.splat(factor)
  for (let at: u32 = 0; at < lineBytes; at += 16) {
    v128.store(totals + at, f32x4.add(v128.load(totals + at), f32x4.mul(factors, v128.load(line + at))))
  }
}

/** `totals` is room for one line. `skipped` gains the missing cells, then the unseen ones. */
export function classify(
  rows: usize,
  rowCount: u32,
  width: u32,
  terms: usize,
  termCount: u32,
  edges: usize,
  costs: usize,
  stride: u32,
  factor: f32,
  slack: f32,
  totals: usize,
  classes: usize,
  skipped: usize,
): void {
  const lineBytes = stride * 4
  for (let row: u32 = 0; row < rowCount; row++, rows += width * 4) {
    for (let at: u32 = 0; at < lineBytes; at += 16) v128.store(totals + at, v128.load(costs + at))
    for (let term = terms; term < terms + termCount * TERM_BYTES; term += TERM_BYTES) {
      const kind = load<u32>(term)
      const bits = load<u32>(rows + load<u32>(term, 4) * 4)
      const cell = reinterpret<f32>(bits)
      const line = costs + load<u32>(term, 8) * lineBytes
      const valueCount = load<u32>(term, 12)
      if (isMissing(bits)) store<u32>(skipped, load<u32>(skipped) + 1)
      else if (kind === GAUSSIAN) addGaussian(totals, line, lineBytes, cell)
      else if (kind === MULTINOMIAL) addLine(totals, line, lineBytes, cell)
      else {
        const value = valueOf(term, bits, edges)
        if (value < valueCount) addLine(totals, line + value * lineBytes, lineBytes, 1)
        else store<u32>(skipped, load<u32>(skipped, 4) + 1, 4)
      }
    }

    // Costs are not negative, so their bits sort as they do, and integers need no branch.
    let winner: u32 = 0
    let best = u32.MAX_VALUE
    let second = u32.MAX_VALUE
    for (let place: u32 = 0; place < stride; place++) {
      const cost = load<u32>(totals + place * 4) & 0x7fffffff
      second = min(second, max(best, cost))
      winner = select(place, winner, cost < best)
      best = min(best, cost)
    }
    const lowest = reinterpret<f32>(best)
    const isSure = lowest < COST_LIMIT && sqrt(reinterpret<f32>(second)) > sqrt(lowest) * factor + slack
    store<u32>(classes + row * 4, select<u32>(winner, UNSURE, isSure))
  }
}

// @inline
function gaussianPair(line: usize, lineBytes: u32, cells: v128): v128 {
  const distances = f64x2.mul(f64x2.sub(cells, v128.load(line)), v128.load(line + lineBytes))
  return f64x2.add(f64x2.mul(distances, distances), v128.load(line + 2 * lineBytes))
}

/** `totals` becomes f64[row][stride]. Eight classes at a time stay in registers. `skipped` is as above. */
export function sumCosts(
  rows: usize,
  rowCount: u32,
  width: u32,
  terms: usize,
  termCount: u32,
  edges: usize,
  costs: usize,
  stride: u32,
  totals: usize,
  skipped: usize,
): void {
  const lineBytes = stride * 8
  for (let row: u32 = 0; row < rowCount; row++, rows += width * 4) {
    for (let tile = costs; tile < costs + lineBytes; tile += 64, totals += 64) {
      const once = u32(tile === costs)
      let first = v128.load(tile)
      let second = v128.load(tile, 16)
      let third = v128.load(tile, 32)
      let fourth = v128.load(tile, 48)
      for (let term = terms; term < terms + termCount * TERM_BYTES; term += TERM_BYTES) {
        const kind = load<u32>(term)
        const bits = load<u32>(rows + load<u32>(term, 4) * 4)
        if (isMissing(bits)) {
          store<u32>(skipped, load<u32>(skipped) + once)
          continue
        }
        let line = tile + load<u32>(term, 8) * lineBytes
        let cells = f64x2.splat(f64(reinterpret<f32>(bits)))
        if (kind === GAUSSIAN) {
          first = f64x2.add(first, gaussianPair(line, lineBytes, cells))
          second = f64x2.add(second, gaussianPair(line + 16, lineBytes, cells))
          third = f64x2.add(third, gaussianPair(line + 32, lineBytes, cells))
          fourth = f64x2.add(fourth, gaussianPair(line + 48, lineBytes, cells))
          continue
        }
        if (kind !== MULTINOMIAL) {
          const value = valueOf(term, bits, edges)
          if (value >= load<u32>(term, 12)) {
            store<u32>(skipped, load<u32>(skipped, 4) + once, 4)
            continue
          }
          line += value * lineBytes
          cells = f64x2.splat(1)
        }
        first = f64x2.add(first, f64x2.mul(cells, v128.load(line)))
        second = f64x2.add(second, f64x2.mul(cells, v128.load(line, 16)))
        third = f64x2.add(third, f64x2.mul(cells, v128.load(line, 32)))
        fourth = f64x2.add(fourth, f64x2.mul(cells, v128.load(line, 48)))
      }
      v128.store(totals, first)
      v128.store(totals, second, 16)
      v128.store(totals, third, 32)
      v128.store(totals, fourth, 48)
    }
  }
}
