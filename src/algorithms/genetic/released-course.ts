// Reads the course that version 0.1.0 saved: it held keys in place of merits, and none was wide.
import type {CourseState} from './course.ts'
import {layoutOf, PackedGenome, writeMerit} from './genome.ts'
import type {Setup} from './kernel.ts'
import {scorerOf} from './objective.ts'
import {meritOfKey, roundMerit, signOf} from './ranking.ts'

export interface ReleasedCourse extends Omit<CourseState, 'bestMerits' | 'sentMerits'> {
  bestKeys: number[]
  sentKeys: number[]
}

/** Gives records their wide keys, by scoring them again. */
function widening({genome, objective, direction}: Setup): (records: Int32Array) => Int32Array {
  const layout = layoutOf(genome, true)
  const packed = new PackedGenome(layout)
  const scorer = scorerOf(objective, genome)
  return (records) => {
    const count = records.length / (layout.recordWordCount - 1)
    const wide = new Int32Array(count * layout.recordWordCount)
    for (let index = 0, start = 0; index < count; index++, start += layout.recordWordCount) {
      packed.load(records, start - index)
      packed.save(wide, start)
      writeMerit(layout, wide, start, roundMerit(signOf(direction) * (scorer.fitness(packed) as number), true))
    }
    return wide
  }
}

/** `decimals` is the problem's: so many of a fitness count as whole. */
export function upgradeCourse({bestKeys, sentKeys, ...state}: ReleasedCourse, setup: Setup, decimals = 0): CourseState {
  const widen = setup.isWide ? widening(setup) : (records: Int32Array): Int32Array => records
  const meritOf = (key: number): number => roundMerit(meritOfKey(key) * 10 ** decimals, setup.isWide)
  return {
    ...state,
    bestMerits: bestKeys.map(meritOf),
    sentMerits: sentKeys.map(meritOf),
    meanMerits: state.meanMerits.map((merit) => merit * 10 ** decimals),
    snapshots: state.snapshots.map(({records, champion}) => ({records: widen(records), champion: widen(champion)})),
  }
}
