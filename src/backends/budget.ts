import {memoryShare} from '../core/memory-limit.ts'

/** Counts the bytes of one kind of memory that rows may fill. */
export class Budget {
  freeBytes: number

  constructor(bytes: number) {
    this.freeBytes = bytes
  }

  take(bytes: number): boolean {
    if (bytes > this.freeBytes) return false
    this.freeBytes -= bytes
    return true
  }

  give(bytes: number): void {
    this.freeBytes += bytes
  }
}

/** Most of this process's share of what is free now. GPUMINE_HOST_MEMORY (bytes) overrules it. */
export function hostBudget(bytes = Number(process.env.GPUMINE_HOST_MEMORY)): Budget {
  return new Budget(bytes > 0 ? bytes : 0.75 * memoryShare().freeMemoryBytes)
}
