// The code behind compute steps lies with the algorithms, above this layer. So each entry point hands it down.
import type {ComputeStep} from '../../core/stages.ts'
import type {BlockRows} from '../../core/table.ts'

/** One value for each row. NaN, and the code −1, are missing cells. */
export type ComputedColumn = Float32Array | Float64Array | {codes: Int32Array; texts: string[]}

/** Gives one column for each of `step.adds`. */
export type Computer = (step: ComputeStep, rows: BlockRows) => Promise<ComputedColumn[]>

let registered: Computer | undefined

export function useComputer(computer: Computer): void {
  registered = computer
}

export const compute: Computer = (step, rows) => {
  if (!registered) throw new Error(`Nothing here computes "${step.compute}".`)
  return registered(step, rows)
}
