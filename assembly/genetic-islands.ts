// One generation of one island, but for its scores. Records are as in src/algorithms/genetic/genome.ts.
// Shaders: shaders/genetic/{selection,breed}.wgsl.
import {intAt, realAt, setInt} from './genetic/arrays'
import {draw, drawEvenly, scramble, seedDraws} from './genetic/draws'
import {code, geneCount, redraw, setCode, wordCount} from './genetic/genes'
import {cross, mutate} from './genetic/operators'

export {allocate} from './genetic/arrays'
export {bounds, codeCounts, openGenes} from './genetic/genes'
export {gaps, indexGaps, openOperators} from './genetic/operators'

let secondKey: u32 = 0
let firstMix: u32 = 0
let secondMix: u32 = 0

export function enter(firstIslandKey: u32, secondIslandKey: u32, generation: u32): void {
  secondKey = secondIslandKey
  firstMix = scramble(generation, firstIslandKey)
  secondMix = generation ^ firstIslandKey
}

// @inline
function startDraws(stream: u32): void {
  seedDraws(scramble(stream ^ firstMix, secondKey), scramble(stream + secondKey, secondMix))
}

/** Fills `parents`, which is i32[size][2], from `merits`, which is f64[size]. Runs are explained at runLengthOf. */
export function holdTournaments(merits: usize, size: i32, parents: usize, runLength: i32, boutCount: i32): void {
  for (let first = 0, run = 0; first < size; first += runLength, run++) {
    const end = 2 * min(size, first + runLength)
    startDraws(~run)
    for (let which = 2 * first; which < 2 * first + 2; which++) {
      for (let bout = 0; bout < boutCount; bout++) {
        let rival = drawEvenly(size)
        for (let at = which; at < end; at += 2) {
          const chosen = bout == 0 ? rival : intAt(parents, at)
          // A branch on the merits would be mispredicted half the time.
          setInt(parents, at, chosen ^ ((chosen ^ rival) & -i32(realAt(merits, rival) > realAt(merits, chosen))))
          rival = select(0, rival + 1, rival + 1 == size)
        }
      }
    }
  }
}

export function randomize(children: usize, size: i32, recordBytes: usize, isPermutation: bool): void {
  for (let index = 0, child = children + 4; index < size; index++, child += recordBytes) {
    startDraws(index)
    for (let position = 0; position < geneCount; position++) {
      if (isPermutation) {
        const other = drawEvenly(position + 1)
        setCode(child, position, code(child, other))
        setCode(child, other, position)
      } else redraw(child, position)
    }
  }
}

export function breed(
  records: usize,
  children: usize,
  size: i32,
  recordBytes: usize,
  parents: usize,
  crossoverThreshold: u32,
): void {
  for (let index = 0, child = children + 4; index < size; index++, child += recordBytes) {
    const parent = records + 4 + <usize>intAt(parents, 2 * index) * recordBytes
    const mate = records + 4 + <usize>intAt(parents, 2 * index + 1) * recordBytes
    startDraws(index)
    if (draw() < crossoverThreshold) cross(child, parent, mate)
    else for (let at = 0; at < wordCount; at++) setInt(child, at, intAt(parent, at))
    mutate(child)
  }
}
