import {UserError} from '../../core/errors.ts'
import type {Run} from '../../core/run.ts'
import {shown} from '../faults.ts'
import {namesOf} from '../writing/cells.ts'
import type {Destination} from '../writing/destination.ts'
import type {OutputColumn, Pieces, Result, TableLayout} from '../writing/types.ts'
import type {NumberRows} from './write-rows.ts'

/** The items start at byte 128, which keeps them aligned. */
function npyHeader(itemType: NumberRows['itemType'], shape: string): Buffer {
  const description = `{'descr': '<${itemType}', 'fortran_order': False, 'shape': (${shape}), }`
  return Buffer.from(`\x93NUMPY\x01\x00\x76\x00${description.padEnd(117)}\n`, 'latin1')
}

export function refuseText(path: string, {name}: OutputColumn, holding = 'text'): never {
  throw new UserError(`${path} can hold numbers only, but column ${shown(name)} holds ${holding}.`, {
    code: 'bad-flag',
    column: name,
    cure: 'Write .parquet or .csv, or leave that column out.',
  })
}

const isText = (result: Result): boolean =>
  result.kind === 'choice' && !result.texts.every((text) => text.trim() !== '' && Number.isFinite(Number(text)))

const isWhole = (result: Result): boolean =>
  result.kind === 'choice' ? result.texts.map(Number).every(Number.isSafeInteger) : result.kind === 'integer'

function rowsOf({path, run}: Destination, layout: TableLayout, float32: boolean): NumberRows {
  const {columns, carriedCount, missingTexts, results} = layout
  const carriedText = columns.slice(0, carriedCount).find(({isNumeric}) => !isNumeric)
  if (carriedText) refuseText(path, carriedText)
  if (results.length > 0 && results.every(isText)) refuseText(path, columns[carriedCount])
  for (const [name] of results.filter(isText).map(namesOf)) {
    run.warn('text-left-out', `${path} can hold numbers only, so column ${shown(name)} is left out.`)
  }
  return {
    itemType: carriedCount === 0 && results.every(isWhole) ? 'i8' : float32 ? 'f4' : 'f8',
    carriedCount,
    missingTexts,
    results: results.map((result) => ({
      width: isText(result) ? 0 : namesOf(result).length,
      digits: result.kind === 'number' ? result.digits : undefined,
      numbers: result.kind === 'choice' ? Float64Array.from(result.texts, Number) : undefined,
    })),
  }
}

export async function writeNpy(to: Destination, layout: TableLayout, pieces: Pieces, float32: boolean): Promise<void> {
  const rows = rowsOf(to, layout, float32)
  const {itemType, carriedCount, results} = rows
  const width = results.reduce((sum, result) => sum + result.width, carriedCount)
  // The header holds the row count, so it is written last.
  await to.asFile(async (file) => {
    let rowCount = 0
    await file.write(npyHeader(itemType, ''))
    await to.encoders.each(
      pieces,
      (piece) => {
        rowCount += piece.recordCount
        return {to: 'numbers', piece, rows}
      },
      ({bytes, stray, roundedColumn}) => {
        if (stray) refuseText(to.path, layout.columns[stray.column], shown(stray.text))
        if (roundedColumn !== undefined) warnOfRounding(to.run, layout.columns[roundedColumn].name)
        return file.write(bytes)
      },
    )
    // Labels alone are a vector, as NumPy's users expect them.
    await file.overwrite(
      npyHeader(itemType, itemType === 'i8' && width === 1 ? `${rowCount},` : `${rowCount}, ${width}`),
    )
  })
}

export function warnOfRounding(run: Run, name: string): void {
  run.warn(
    'digits-lost',
    `Column ${shown(name)} holds IDs with more digits than a float keeps. Parquet keeps them all.`,
  )
}
