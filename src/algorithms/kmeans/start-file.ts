// --init FILE: k rows of the chosen columns, or gpumine's own centroids or model.
import {UserError} from '../../core/errors.ts'
import {Run} from '../../core/run.ts'
import {countOf} from '../../core/terminal-text.ts'
import {parseDocument} from '../../output/model-file.ts'
import {parseRecords, readText} from '../../table/records.ts'
import {KMEANS_MODEL} from './model-format.ts'

/** Where each feature lies among the columns of gpumine's own output: by name if all are there, or else by position. */
function positionsIn(own: readonly string[], names: readonly string[], file: string): number[] {
  if (names.every((name) => own.includes(name))) return names.map((name) => own.indexOf(name))
  return byPosition(own.length, names, file)
}

function byPosition(width: number, names: readonly string[], file: string): number[] {
  if (width === names.length) return [...names.keys()]
  throw new UserError(
    `${file} has ${countOf(width, 'value')} a centroid, but the job clusters ${countOf(names.length, 'column')}.`,
    {
      code: 'bad-init',
      file,
      cure: 'Give one value for each chosen column, or choose the columns with --columns.',
    },
  )
}

const startsAsOwn = ([first, second]: readonly string[]): boolean => first === 'cluster' && second === 'size'

/** A header that puts a chosen column's name in another place shows that matching by position is not what was meant. */
function warnOfOrder(header: readonly string[], names: readonly string[], file: string, run: Run): void {
  const misplaced = header.findIndex((name, position) => name !== names[position] && names.includes(name))
  if (misplaced < 0) return
  run.warn(
    'init-order',
    `${file} is matched by position, so its column "${header[misplaced]}" starts "${names[misplaced]}". ` +
      'Put its columns in the order of the chosen ones, or give that order with --columns.',
  )
}

async function readTextOf(file: string): Promise<string> {
  try {
    return await readText(file)
  } catch (error) {
    if (!(error instanceof UserError) || error.line !== undefined) throw error
    throw new UserError(`--init: ${error.message}`, {
      code: error.code,
      file,
      cure: '--init takes kmeans++, random, or a file of centroids.',
    })
  }
}

/** In the file's own units. */
export async function readStartFile(
  file: string,
  names: readonly string[],
  k: number | undefined,
  run: Run,
): Promise<number[][]> {
  const text = await readTextOf(file)
  if (/^\s*\{/.test(text)) {
    const {columns, centroids} = parseDocument(text, file, KMEANS_MODEL)
    const positions = positionsIn(columns, names, file)
    return centroids.map((centroid) => positions.map((position) => centroid[position]))
  }

  // What the reader would remark on is about data, not about this file.
  const records = await parseRecords(text, file, {}, new Run())
  const {numberOf} = records
  const isOwn = startsAsOwn(records.names) && !(startsAsOwn(names) && records.names.length === names.length)
  const positions = isOwn
    ? positionsIn(records.names.slice(2), names, file).map((position) => position + 2)
    : byPosition(records.names.length, names, file)
  if (!isOwn && records.hasHeader) warnOfOrder(records.names, names, file, run)
  let {rows} = records
  if (isOwn) rows = rows.toSorted((left, right) => numberOf(left.cells[0]) - numberOf(right.cells[0]))
  // A header of numbers, such as 1,5,6, looks like a centroid.
  else if (rows.length - 1 === k && rows[0].cells.join() === names.join()) rows = rows.slice(1)

  return rows.map(({line, cells}) =>
    positions.map((position) => {
      const value = numberOf(cells[position])
      if (Number.isFinite(value)) return value
      const column = records.names[position]
      throw new UserError(
        `${file}:${line}: column "${column}" holds "${cells[position]}", which is not a finite number.`,
        {
          code: 'bad-init',
          file,
          line,
          column,
          cure: 'Correct the cell. A starting centroid cannot have gaps.',
        },
      )
    }),
  )
}
