import {discard} from '../../core/discard.ts'
import {serveTasks} from '../../core/thread-pool.ts'
import {type RowsTask, writeRows} from './rows.ts'

serveTasks(async (task: RowsTask) => {
  const result = writeRows(task)
  discard(task.templates.values.buffer)
  return {result, transfer: [result.buffer]}
})
