import type {Run} from '../core/run.ts'
import {countOf, displayName} from '../core/terminal-text.ts'
import type {Remark} from '../formats/faults.ts'
import type {BlockTrace} from '../formats/source.ts'

/** `firstLine` is that from which the remark counts its own. */
export function tell({code, text, isWarning, lineOffset}: Remark, path: string, firstLine: number, run: Run): void {
  const message = lineOffset === undefined ? text : `${displayName(path)}:${firstLine + lineOffset}: ${text}`
  if (isWarning) run.warn(code, message)
  else run.note(code, message)
}

export function warnOfSkipped(skippedCount: number, firstSkipped: string | undefined, run: Run): void {
  if (skippedCount > 0) run.warn('rows-skipped', `Skipped ${countOf(skippedCount, 'bad row')}. First: ${firstSkipped}`)
}

/**
 * Ends a read that was shared out with `wanted`, given the traces of all its blocks. False means that some reader took
 * a quoted newline for the end of a record: drop the blocks and read again with `verifiesCuts`.
 */
export function settleTraces(traces: readonly BlockTrace[], run: Run): boolean {
  const ordered = traces.toSorted((left, right) => left.id - right.id)
  const follows = (trace: BlockTrace, before?: BlockTrace): boolean =>
    before?.fileIndex !== trace.fileIndex || before.end === trace.start
  if (!ordered.every((trace, index) => follows(trace, ordered[index - 1]))) return false
  const skippedCount = ordered.reduce((sum, trace) => sum + trace.skippedCount, 0)
  warnOfSkipped(skippedCount, ordered.find((trace) => trace.skippedCount > 0)?.firstSkipped, run)
  return true
}
