import {inBatches} from '../../../backends/cpu/batches.ts'
import type {CpuChunk} from '../../../backends/cpu/chunk.ts'
import {exponentAbove} from '../../../primitives/fixed-point.ts'
import {CpuPoints} from '../../../primitives/nearest/cpu/points.ts'
import type {RowSpan} from '../../../primitives/nearest/search.ts'
import {powerOfTwo} from '../../../primitives/nearest/space.ts'
import type {ChoiceParameters} from '../kernels.ts'
import {firstAbove} from '../potential.ts'

/** The whole costs of some rows as they are, then with each trial. `sums` has 16 bytes for each of those. */
export function sumPotentials(
  points: CpuPoints,
  {start, rowCount}: RowSpan,
  {trials, trialCount, costs, sums}: Record<'trials' | 'trialCount' | 'costs' | 'sums', number>,
  scale: number,
  marks = 0,
): number[] {
  const sweeps = points.sweeps<'potentials'>('kmeans')
  const halves = points.chunk.view(BigInt64Array, sums, 2 * (1 + trialCount)).fill(0n)
  inBatches(start, start + rowCount, (from, to) =>
    sweeps.potentials(from, to, trials, trialCount, costs, scale, sums, marks),
  )
  return Array.from({length: 1 + trialCount}, (_, column) => Number(halves[2 * column] + halves[2 * column + 1]))
}

/** Lays the candidates out as rows, each with its weight last, and runs the seeding sweeps on those. */
export function chooseCandidates(chunk: CpuChunk, parameters: ChoiceParameters): number[] {
  const {points, weights, first, trialCount, draws} = parameters
  const count = weights.length
  const featureCount = points.length / count
  const pointAt = (index: number): Float32Array => points.subarray(index * featureCount, (index + 1) * featureCount)
  const cells = new Float32Array(count * (featureCount + 1))
  for (const [index, weight] of weights.entries()) {
    cells.set(pointAt(index), index * (featureCount + 1))
    cells[index * (featureCount + 1) + featureCount] = weight
  }
  const slots = new Uint32Array(featureCount).map((_, slot) => slot)
  const space = {slots, factors: new Float32Array(featureCount).fill(1), weightSlot: featureCount, weightFactor: 1}
  const rows = new CpuPoints(chunk, space, chunk.copyIn(cells), featureCount + 1)
  const trials = rows.allocatePoints(trialCount)
  const room = {trials, trialCount, costs: chunk.allocate(4 * count), sums: chunk.allocate(16 * (1 + trialCount))}
  const costs = chunk.view(Float32Array, room.costs, count)

  const chosen = [first]
  const ends = new Float64Array(count)
  for (let at = 0; at < draws.length; at += trialCount) {
    rows.writePoints(pointAt(chosen[chosen.length - 1]), trials)
    rows.sweeps().measure(0, count, trials, 0, room.costs, true, at > 0, 0, 0)
    let total = 0
    for (let index = 0; index < count; index++) ends[index] = total += costs[index]
    const drawn = Array.from(draws.subarray(at, at + trialCount), (draw) => firstAbove(ends, draw * total))
    for (const [trial, index] of drawn.entries())
      rows.writePoints(pointAt(index), trials + trial * rows.pointLength * 4)
    const [, ...tried] = sumPotentials(rows, {start: 0, rowCount: count}, room, powerOfTwo(50 - exponentAbove(total)))
    chosen.push(drawn[tried.indexOf(Math.min(...tried))])
  }
  return chosen
}
