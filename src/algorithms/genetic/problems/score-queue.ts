// Scores that take long: so many are under way at once, and a genome that was seen lately is not scored again.
import {abortable} from '../../../core/waiting.ts'

/** The keys that are remembered hold at most so many letters together. */
const MOST_KEY_LETTERS = 2 ** 24

export class ScoreQueue {
  private readonly stop = new AbortController()
  private readonly signal: AbortSignal
  private readonly known = new Map<string, number | Promise<number>>()
  private keyLetterCount = 0
  private readonly waiting: (() => void)[] = []
  private freeCount: number

  constructor(concurrency: number, signal?: AbortSignal) {
    this.freeCount = concurrency
    this.signal = AbortSignal.any([this.stop.signal, ...(signal ? [signal] : [])])
  }

  add(key: string, score: (signal: AbortSignal) => Promise<number>): number | Promise<number> {
    const known = this.known.get(key)
    if (known !== undefined) return known
    if ((this.keyLetterCount += key.length + 32) > MOST_KEY_LETTERS) {
      this.known.clear()
      this.keyLetterCount = 0
    }
    const fitness = this.inTurn(key, score)
    this.known.set(key, fitness)
    return fitness
  }

  /** The first failure ends the others. */
  private async inTurn(key: string, score: (signal: AbortSignal) => Promise<number>): Promise<number> {
    if (this.freeCount-- <= 0) await new Promise<void>((resume) => this.waiting.push(resume))
    try {
      this.signal.throwIfAborted()
      const fitness = await abortable(score(this.signal), this.signal)
      this.known.set(key, fitness)
      return fitness
    } catch (error) {
      this.stop.abort(error)
      throw this.signal.reason
    } finally {
      this.freeCount++
      this.waiting.pop()?.()
    }
  }
}
