import {availableParallelism} from 'node:os'
import type {Backend} from '../backends/types.ts'

export async function measureSpeed(backend: Backend): Promise<number> {
  return backend.info.isGpu ? 1000 : availableParallelism()
}
