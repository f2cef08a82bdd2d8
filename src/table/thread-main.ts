// A parsing thread: it turns pieces of files into blocks.
import {workerData} from 'node:worker_threads'
import {discard} from '../core/discard.ts'
import {serveTasks} from '../core/thread-pool.ts'
import {ownBytesOf} from '../formats/pieces.ts'
import {scannerModule} from '../formats/workspace.ts'
import {inTurn, type ThreadData, throughGate} from './parsing-threads.ts'
import {receivedJobOf, type SentTask} from './sent-job.ts'
import {performTask, taskMayUseDuckDb} from './steps/task.ts'

const data = workerData as ThreadData
scannerModule(data.scanner)

async function warmUp(): Promise<void> {
  const [sandbox] = await Promise.all([
    import('./steps/sandbox.ts'),
    import('./steps/block.ts'),
    import('./steps/sql-stage.ts'),
  ])
  await inTurn(data, () => throughGate(data, sandbox.warmUp))
}

serveTasks(async (sent: SentTask | 'warm up') => {
  if (sent === 'warm up') return warmUp().then(() => ({result: [], transfer: []}))
  const task = {...sent, job: receivedJobOf(sent.job)}
  const blocks = await (taskMayUseDuckDb(task) ? throughGate(data, () => performTask(task)) : performTask(task))
  ownBytesOf(task.piece).forEach(discard)
  const arrays = blocks.flatMap(({cells, values, carried, passages, spooled}) => [
    cells,
    values,
    carried?.bytes,
    carried?.ends,
    passages?.bytes,
    spooled?.rows.bytes,
  ])
  return {result: blocks, transfer: arrays.flatMap((array) => (array?.length ? [array.buffer as ArrayBuffer] : []))}
})
