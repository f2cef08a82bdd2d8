// How an algorithm names the work that it asks of workers. A name reads `algorithm.step`. Parameters and results are
// plain data: JSON values, non-finite numbers, bigints and typed arrays.

/** One sweep over rows that yields a partial. */
export interface Pass<Parameters, Result> {
  name: string
  /** Exact, in any order. It may reuse `left`'s memory. */
  combine(left: Result, right: Result): Result
  /** Never set: it carries the type. */
  parameters?: Parameters
}

/** Output for each row of one block. */
export interface RowMap<Parameters, Output> {
  name: string
  /** Never set: they carry the types. */
  parameters?: Parameters
  output?: Output
}

/**
 * Starts compiling a job's shaders, which takes a card as long as reading gigabytes. `webgpu` runs it on a chunk with no
 * rows while the rows load. Nothing waits for it, and no result depends on it.
 */
export interface WarmUp<Parameters = unknown> {
  name: string
  parameters?: Parameters
}

export const warmUpWith = <Parameters>({name}: WarmUp<Parameters>, parameters: Parameters): WarmUp => ({
  name,
  parameters,
})

/** Other slots for the same rows, which a kernel computes and the chunk keeps as a cache. */
export interface View<Parameters> {
  name: string
  /** Never set: it carries the type. */
  parameters?: Parameters
}

/** A pass or a map that is named `VIEW/NAME` runs on that view's slots. These are its parameters. */
export interface ViewedParameters<Parameters = unknown> {
  view: unknown
  parameters: Parameters
}

/** The parameters of a pass over units, which hold state of their own (islands) in place of rows. */
export interface UnitParameters<Shared, Own> {
  shared: Shared
  units: {id: number; own: Own}[]
}
