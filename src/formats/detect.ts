// Tells a file's format by its first bytes, never by its name.
import {type ByteSource, firstBytes, makeSeekable} from './bytes.ts'
import {openCsv} from './csv/file.ts'
import {isLibsvm, openLibsvm} from './csv/libsvm.ts'
import {fileError} from './faults.ts'
import {isNpz, unpackNpz} from './npy/npz.ts'
import type {FileContext, TableFile} from './table-file.ts'

const EXPORT = 'Save the table as Parquet or CSV.'
const SAVE_AS_CSV = 'Save the sheet as CSV (File > Save As > CSV UTF-8), or unpack the archive.'

/** First bytes in hexadecimal, what they mean, and the cure. */
const FOREIGN: [RegExp, string, string][] = [
  [/^504b0304/, 'an Excel workbook (.xlsx) or another zip archive', SAVE_AS_CSV],
  [/^d0cf11e0/, 'an Excel workbook (.xls)', 'Save the sheet as CSV (File > Save As > CSV UTF-8).'],
  [/^04224d18/, 'compressed with LZ4', 'Pipe it in: lz4 -dc FILE | gpumine ...'],
  [/^50415245(1|.{6}00)/, 'Parquet with an encrypted footer', 'Write it again without encryption.'],
  [/^425a683[1-9]314159/, 'compressed with bzip2', 'Pipe it in: bzip2 -dc FILE | gpumine ...'],
  [/^fd377a58/, 'compressed with xz', 'Pipe it in: xz -dc FILE | gpumine ...'],
  [/^4152524f573100/, 'an Arrow or Feather file', EXPORT],
  [/^4f5243[01]/, 'an ORC file', EXPORT],
  [/^4f626a01/, 'an Avro file', EXPORT],
  [/^894844460d0a/, 'an HDF5 file', 'Save one of its arrays as .npy, or its table as Parquet.'],
  [/^4d41544c414220352e30204d4154/, 'a MATLAB file', 'Write the matrix as CSV, with writematrix.'],
  [
    /^53514c69746520666f726d6174203300/,
    'an SQLite database',
    "Pipe a table in: sqlite3 -csv -header FILE 'SELECT * FROM t' | gpumine ...",
  ],
  [/^800[2-5](95|63|7d|5d)/, 'a Python pickle', EXPORT],
  [/^(5244583[23]0a)?580a000000/, "R's saved data", EXPORT],
  [/^3c73746174615f6474613e|^7[1-3]0[12]0100/, 'a Stata file', EXPORT],
  [
    /^25254d61747269784d61726b6574/,
    'a Matrix Market file',
    'Save it as .npy: numpy.save(OUT, scipy.io.mmread(FILE).todense())',
  ],
  [/^255044462d/, 'a PDF document', 'Export the table as CSV.'],
  [/^fffe0000|^0000feff/, 'UTF-32 text', 'Save it as UTF-8.'],
  [/^.{514}7573746172(00|2020)/, 'a tar archive', 'Unpack it, and name the files.'],
]

/** An object's first key, perhaps inside a list. */
const JSON_START = /^(efbbbf)?(5b(0d|0a|20|09)*)?7b(0d|0a|20|09)*22/

export async function refuseForeign(source: ByteSource): Promise<string> {
  const start = (await firstBytes(source, 4)).toString('hex')
  const [, what, cure = ''] = FOREIGN.find(([pattern]) => pattern.test(start)) ?? []
  if (what) throw fileError(source.path, 'not-a-table', `is ${what}, which gpumine does not read.`, cure)
  return start
}

/** Undefined for a file that holds nothing. */
export async function openTableFile(source: ByteSource, context: FileContext): Promise<TableFile | undefined> {
  if (isNpz(await firstBytes(source, 4)))
    return (await import('./npy/file.ts')).openNpy(await unpackNpz(source), context)
  const start = await refuseForeign(source)
  // PAR1 could start a header too, but Parquet goes on with a control byte or an empty footer.
  if (/^50415231(1|00)/.test(start)) {
    return (await import('./parquet/file.ts')).openParquet(await makeSeekable(source), context)
  }
  if (start.startsWith('934e554d')) return (await import('./npy/file.ts')).openNpy(await makeSeekable(source), context)
  const json = JSON_START.exec(start)
  if (json?.[2]) {
    const cure = "Write an object on each line: jq -c '.[]' FILE | gpumine ..."
    throw fileError(source.path, 'not-a-table', 'is JSON that holds one list, but gpumine reads only JSON Lines.', cure)
  }
  if (json) return (await import('./jsonl/file.ts')).openJsonLines(source, context)
  const text = context.format.delimiter === undefined ? new TextDecoder().decode(Buffer.from(start, 'hex')) : ''
  return isLibsvm(text) ? openLibsvm(source, context) : openCsv(source, context)
}
