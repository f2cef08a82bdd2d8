import {createReadStream} from 'node:fs'
import {tmpdir} from 'node:os'
import {join} from 'node:path'
import type {Run} from '../../core/run.ts'
import {type Draft, withDraft} from '../../output/drafts.ts'
import type {FileOutput, Write} from '../../output/sink.ts'
import type {Encoders} from './encoders.ts'

/** Where a format's writer puts its bytes, and what it works with. */
export interface Destination {
  /** For messages. */
  path: string
  write: Write
  encoders: Encoders
  run: Run
  threads?: number
  /** In place of `write`, for a writer that needs a real file. */
  asFile(fill: (file: Draft) => Promise<void>): Promise<void>
  /** A temporary file, on the output's own disk if it has one. */
  withScratch(use: (file: Draft) => Promise<void>): Promise<void>
}

/** `isDirect` says that `write` only adds to the file's draft. */
export function destinationOf(
  parts: Omit<Destination, 'asFile' | 'withScratch'>,
  file: FileOutput | undefined,
  isDirect: boolean,
): Destination {
  const target = file?.target ?? join(tmpdir(), 'gpumine-output')
  const withScratch: Destination['withScratch'] = (use) =>
    withDraft({target, shownPath: file ? parts.path : `a temporary file in ${tmpdir()}`, mode: 0o600}, use)
  const copied: Destination['asFile'] = (fill) =>
    withScratch(async (scratch) => {
      await fill(scratch)
      const chunks = createReadStream(scratch.path, {highWaterMark: 1 << 20})
      for await (const chunk of chunks) {
        parts.run.signal.throwIfAborted()
        await parts.write(chunk as Buffer)
      }
    })
  return {...parts, withScratch, asFile: file && isDirect ? (fill) => fill(file.draft) : copied}
}
