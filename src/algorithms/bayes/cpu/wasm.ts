import type {CpuChunk} from '../../../backends/cpu/chunk.ts'

type Routine = (...numbers: number[]) => void

/** The functions of assembly/bayes.ts. */
export const bayesWasm = (chunk: CpuChunk) =>
  chunk.wasm<Record<'sumMoments' | 'sumFineMoments' | 'countValues' | 'classify', Routine>>('bayes')
