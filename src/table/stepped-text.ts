// A small table behind its steps, for the readers that take a file's text whole.
import {refuseFlag} from '../core/errors.ts'
import type {Run} from '../core/run.ts'
import type {FormatOptions} from '../core/table.ts'
import {MAX_SMALL_FILE_BYTES} from '../formats/limits.ts'
import {withTableOutput} from '../formats/writing/table-output.ts'
import {writeCells} from './convert.ts'
import {openSteppedSource} from './stepped.ts'

/** Clean CSV, and the format in which to read it. */
export async function readSteppedText(
  path: string,
  format: FormatOptions,
  run: Run,
): Promise<{text: string; format: FormatOptions}> {
  const source = await openSteppedSource(path, format, run, {reads: 'once'})
  let text = ''
  const append = async (data: string | Uint8Array): Promise<void> => {
    text += Buffer.from(data).toString()
    if (text.length > MAX_SMALL_FILE_BYTES)
      refuseFlag(
        `The steps leave more than the limit of ${MAX_SMALL_FILE_BYTES / 2 ** 20} MiB for a table that is read whole.`,
        'Keep fewer rows.',
      )
  }
  const {na, names} = format
  await withTableOutput(append, {}, (output) => writeCells(source, output, {na, names}, run)).finally(() =>
    source.close(),
  )
  return {
    text,
    format: {delimiter: ',', quote: '"', decimal: '.', skip: 0, header: source.schema.hasHeader || names !== undefined},
  }
}
