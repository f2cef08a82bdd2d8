// A parsing thread: it turns pieces of files into blocks.
import {workerData} from 'node:worker_threads'
import {discard} from '../core/discard.ts'
import {serveTasks} from '../core/thread-pool.ts'
import {ownBytesOf, parsePiece, type Task} from '../formats/pieces.ts'
import {scannerModule} from '../formats/workspace.ts'

scannerModule(workerData)

serveTasks(async (task: Task) => {
  const blocks = await parsePiece(task)
  ownBytesOf(task.piece).forEach(discard)
  const arrays = blocks.flatMap(({cells, values, carried, passages}) => [
    cells,
    values,
    carried?.bytes,
    carried?.ends,
    passages?.bytes,
  ])
  return {result: blocks, transfer: arrays.flatMap((array) => (array?.length ? [array.buffer as ArrayBuffer] : []))}
})
