// A parsing thread: it turns pieces of files into blocks.
import {workerData} from 'node:worker_threads'
import {discard} from '../core/discard.ts'
import {serveTasks} from '../core/thread-pool.ts'
import {parsePiece, type Task} from '../formats/pieces.ts'
import {scannerModule} from '../formats/workspace.ts'

scannerModule(workerData)

serveTasks(async (task: Task) => {
  const blocks = await parsePiece(task)
  if (task.piece.format === 'csv' && task.piece.text instanceof Uint8Array) discard(task.piece.text.buffer)
  const arrays = blocks.flatMap(({cells, values, carried, passages}) => [
    cells,
    values,
    carried?.bytes,
    carried?.ends,
    passages?.bytes,
  ])
  return {result: blocks, transfer: arrays.flatMap((array) => (array?.length ? [array.buffer as ArrayBuffer] : []))}
})
