// An output thread: it turns rows into the bytes of a file.
import {discard} from '../../core/discard.ts'
import {serveTasks} from '../../core/thread-pool.ts'
import {buffersOf, type EncodeTask, encode} from './encode.ts'

serveTasks(async (task: EncodeTask) => {
  const result = encode(task)
  buffersOf(task).forEach(discard)
  return {result, transfer: [result.bytes.buffer as ArrayBuffer]}
})
