// Refuses a population that cannot fit, before any of it is made.
import {memoryShare} from '../../core/memory-limit.ts'
import {UserError} from '../../core/errors.ts'
import {abbreviated, countOf} from '../../core/terminal-text.ts'
import {broodBytes} from './breeder.ts'
import {islandSize, type Setup} from './kernel.ts'

/** What one WebAssembly memory can give to a job's large arrays. */
export const WASM_BYTES = 4e9

export const hostMemoryLimit = (): number => 0.8 * memoryShare().memoryBytes

export function populationTooLarge({population}: {population: number}, bytes: number, reason: string): UserError {
  return new UserError(
    `A population of ${countOf(population, 'individual')} needs ${abbreviated(bytes)}B of memory on one machine, and ${reason}.`,
    {code: 'too-large', cure: 'Give a smaller --population, or spread it over more hosts.'},
  )
}

/**
 * For a thread that is given `islandCount` islands. It cannot see the other threads, so it takes their share to be like
 * its own. Returns how many islands fit one WebAssembly memory.
 */
export function checkHostMemory(setup: Setup, islandCount: number): number {
  const islandBytes = 2 * broodBytes(setup)
  const legBytes = setup.objective.kind === 'tour' ? 4 * setup.genome.length ** 2 : 0
  const threadCount = Math.max(1, setup.islands / setup.machineCount / islandCount)
  const bytes = threadCount * (islandCount * islandBytes + legBytes)
  const limit = hostMemoryLimit()
  if (bytes > limit) throw populationTooLarge(setup, bytes, `only ${abbreviated(limit)}B can be had`)
  const groupSize = Math.floor((WASM_BYTES - 8 * islandSize(setup, 0)) / islandBytes)
  if (groupSize > 0) return groupSize
  throw new UserError(`An island of ${countOf(islandSize(setup, 0), 'individual')} is too large for one array.`, {
    code: 'too-large',
    cure: 'Give a smaller --population or more --islands.',
  })
}
