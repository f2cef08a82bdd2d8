// A compute thread: it holds chunks, and answers for them.
import {BroadcastReceiver} from '../core/broadcast.ts'
import {movableBuffers} from '../core/hand-over.ts'
import {ALL_KERNELS} from '../algorithms/index.ts'
import {CpuChunk} from '../backends/cpu/chunk.ts'
import type {ChunkTask} from '../backends/cpu/thread.ts'
import {cpuKernels} from '../backends/kernel-sources.ts'
import {discard} from '../core/discard.ts'
import {serveTasks} from '../core/thread-pool.ts'

const kernels = cpuKernels(ALL_KERNELS)
const broadcasts = new BroadcastReceiver()
const chunks = new Map<number, CpuChunk>()

async function perform({call, chunk: {chunkId, width, rowCapacity}}: ChunkTask): Promise<unknown> {
  // First of all, since the sender counts on every broadcast that it has sent.
  const parameters = call.verb === 'run' ? broadcasts.unpack(call.parameters) : undefined
  const chunk = chunks.get(chunkId) ?? new CpuChunk(width, rowCapacity, kernels)
  chunks.set(chunkId, chunk)
  switch (call.verb) {
    case 'load':
      await chunk.load(call.blocks)
      return call.blocks.forEach(({cells}) => discard(cells.buffer))
    case 'run':
      return chunk.run(call.name, parameters, call.blockId)
    case 'empty':
      return chunk.empty()
    case 'close':
      chunks.delete(chunkId)
      return chunk.close()
  }
}

serveTasks(async (task: ChunkTask) => {
  const result = await perform(task)
  return {result, transfer: movableBuffers(result)}
})
