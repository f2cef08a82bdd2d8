// A compute thread: it holds chunks, and answers for them.
import {parentPort} from 'node:worker_threads'
import {discard} from '../../discard.ts'
import {packError} from '../../errors.ts'
import {CpuChunk} from './chunk.ts'
import {cpuKernels} from './kernels.ts'
import type {ChunkCall, ThreadAnswer, ThreadRequest} from './thread.ts'

const chunks = new Map<number, CpuChunk>()

async function perform(call: ChunkCall, {chunkId, width, rowCapacity}: ThreadRequest['chunk']): Promise<unknown> {
  const chunk = chunks.get(chunkId) ?? new CpuChunk(width, rowCapacity, cpuKernels)
  chunks.set(chunkId, chunk)
  switch (call.verb) {
    case 'load':
      await chunk.load(call.blocks)
      return call.blocks.forEach(({cells}) => discard(cells.buffer))
    case 'run':
      return chunk.run(call.name, call.parameters, call.blockId)
    case 'empty':
      return chunk.empty()
    case 'close':
      chunks.delete(chunkId)
      return chunk.close()
  }
}

const answer = (message: ThreadAnswer): void => parentPort?.postMessage(message)

parentPort?.on('message', ({id, chunk, call}: ThreadRequest) => {
  perform(call, chunk)
    .then((result) => answer({id, result}))
    .catch((error) => answer({id, error: packError(error)}))
})
