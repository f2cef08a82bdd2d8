// Refuses a population that cannot fit, before any of it is made.
import {totalmem} from 'node:os'
import {UserError} from '../../core/errors.ts'
import {abbreviated, countOf} from '../../core/terminal-text.ts'
import {layoutOf} from './genome.ts'
import {islandSize, type Setup} from './kernel.ts'

/** Indices into an island's records stay below this. */
const MOST_ISLAND_WORDS = 2 ** 30

export const hostMemoryLimit = (): number => 0.8 * Math.min(totalmem(), process.constrainedMemory() || Infinity)

export function populationTooLarge({population}: {population: number}, bytes: number, reason: string): UserError {
  return new UserError(
    `A population of ${countOf(population, 'individual')} needs ${abbreviated(bytes)}B of memory on one machine, and ${reason}.`,
    {code: 'too-large', cure: 'Give a smaller --population, or spread it over more hosts.'},
  )
}

/** For a thread that is given `islandCount` islands. It cannot see the other threads, so it takes their share to be like its own. */
export function checkHostMemory(setup: Setup, islandCount: number): void {
  const {recordWordCount} = layoutOf(setup.genome, setup.isWide)
  // Parents and children, each with its merit as f64.
  const islandBytes = islandSize(setup, 0) * (recordWordCount + 2) * 8
  const legBytes = setup.objective.kind === 'tour' ? 4 * setup.genome.length ** 2 : 0
  const threadCount = Math.max(1, setup.islands / setup.machineCount / islandCount)
  const bytes = threadCount * (islandCount * islandBytes + legBytes)
  const limit = hostMemoryLimit()
  if (bytes > limit) throw populationTooLarge(setup, bytes, `only ${abbreviated(limit)}B can be had`)
  if (islandSize(setup, 0) * recordWordCount > MOST_ISLAND_WORDS) {
    throw new UserError(`An island of ${countOf(islandSize(setup, 0), 'individual')} is too large for one array.`, {
      code: 'too-large',
      cure: 'Give a smaller --population or more --islands.',
    })
  }
}
