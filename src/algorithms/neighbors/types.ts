import type {JobReport} from '../../core/job.ts'

export const METRICS = ['euclidean', 'cosine', 'dot'] as const
export type Metric = (typeof METRICS)[number]

export const MISSING_RULES = ['error', 'drop'] as const

export const DEFAULT_K = 10

interface SearchReport extends JobReport {
  columns: string[]
  metric: Metric
  within?: number
}

export interface NeighborsReport extends SearchReport {
  /** Absent where `within` alone limits the lists. */
  k?: number
  queries: number
  /** Lines of the result. */
  pairs: number
}

export interface DedupeReport extends SearchReport {
  duplicates: number
}
