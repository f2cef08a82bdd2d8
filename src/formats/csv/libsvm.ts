// LIBSVM's lines of `label index:value …`, written out as the table of tabs that they stand for.
import {type ByteSource, chunksOf, makeSeekable} from '../bytes.ts'
import type {DiskFile} from '../disk.ts'
import {errorAt, shown} from '../faults.ts'
import type {Declared} from '../head.ts'
import {MAX_COLUMN_COUNT, MAX_RECORD_BYTES} from '../limits.ts'
import type {FileContext, TableFile} from '../table-file.ts'
import {TOO_LONG, TOO_WIDE} from './complaints.ts'
import {openCsv} from './file.ts'

const LABEL = /^[-+\d][-+\d.,e]*$/i
const PAIR = /^\d+:[-+.\d][-+.\de]*$/i
const BATCH_BYTES = 1 << 20

const tokensOf = (line: string): string[] => line.replace(/#.*|\sqid:\d+/g, '').match(/\S+/g) ?? []
const isRow = ([label, ...pairs]: string[]): boolean => LABEL.test(label) && pairs.every((pair) => PAIR.test(pair))

/** From the start of a text, whose last line may be cut short. Times of day, as in `7 10:30 11:45`, are no pairs. */
export function isLibsvm(start: string): boolean {
  if (!start.includes(':')) return false
  const rows = start
    .slice(0, 1 + Math.max(start.lastIndexOf(' '), start.lastIndexOf('\n')))
    .split('\n')
    .map(tokensOf)
    .filter(({length}) => length > 0)
  const isClock = (pair: string): boolean => /^[012]?\d:[0-5]\d$/.test(pair)
  return rows.every(isRow) && rows.some((tokens) => !tokens.slice(1).every(isClock))
}

async function* linesOf(file: DiskFile): AsyncGenerator<string[]> {
  const decoder = new TextDecoder()
  let [rest, lineCount] = ['', 0]
  for await (const chunk of chunksOf(file)) {
    const lines = (rest + decoder.decode(chunk, {stream: true})).split('\n')
    rest = lines.pop() as string
    lineCount += lines.length
    if (rest.length > MAX_RECORD_BYTES) throw errorAt(file.path, lineCount + 1, TOO_LONG)
    yield lines
  }
  yield [rest]
}

/** Checks every line, and returns the lowest and the highest index. */
async function indexRange(file: DiskFile, {run}: FileContext): Promise<[number, number]> {
  let [lowest, highest, line] = [1, 1, 0]
  for await (const lines of linesOf(file)) {
    run.signal.throwIfAborted()
    for (const tokens of lines.map(tokensOf)) {
      line++
      if (tokens.length > 0 && !isRow(tokens)) {
        const text = `${shown(tokens.join(' '))} is not in LIBSVM's format, as the lines above are.`
        throw errorAt(file.path, line, {code: 'bad-row', text, cure: 'Write it as a label and then index:value pairs.'})
      }
      for (const index of tokens.slice(1).map((pair) => Number.parseInt(pair, 10))) {
        ;[lowest, highest] = [Math.min(lowest, index), Math.max(highest, index)]
      }
      if (highest - lowest + 2 > MAX_COLUMN_COUNT) {
        throw errorAt(file.path, line, {...TOO_WIDE, cure: "gpumine spells out LIBSVM's zeros. Keep fewer features."})
      }
    }
  }
  return [lowest, highest]
}

async function* denseText(file: DiskFile, lowest: number, highest: number): AsyncGenerator<Buffer> {
  for await (const lines of linesOf(file)) {
    let text = ''
    for (const [label, ...pairs] of lines.map(tokensOf)) {
      const cells = Array<string>(label ? highest - lowest + 1 : 0).fill('0')
      for (const pair of pairs) cells[Number.parseInt(pair, 10) - lowest] = pair.slice(pair.indexOf(':') + 1)
      text += label ? `${cells.join('\t')}\t${label}\n` : '\n'
      if (text.length < BATCH_BYTES) continue
      yield Buffer.from(text)
      text = ''
    }
    yield Buffer.from(text)
  }
}

/** The columns are named by their indices, and the last is `label`. */
export async function openLibsvm(source: ByteSource, context: FileContext): Promise<TableFile | undefined> {
  const file = await makeSeekable(source)
  // A file need not mention every index of the files before it, or of the one that a model was trained on.
  const known = (context.earlier?.names ?? context.format.knownNames ?? []).filter((name) => /^\d{1,5}$/.test(name))
  const indices = [...(await indexRange(file, context)), ...known.map(Number)].sort((left, right) => left - right)
  const [lowest, highest] = [indices[0], indices[indices.length - 1]]
  const dense = {...source, seekable: undefined, isLive: false, chunks: () => denseText(file, lowest, highest)}
  const names = [...Array.from({length: highest - lowest + 1}, (_, index) => String(lowest + index)), 'label']
  const format = {...context.format, delimiter: 'tab', quote: 'none', header: false, skip: 0, decimal: '.', names}
  const table = await openCsv(dense, {...context, format})
  const declared = names.map((name): Declared => ({kind: name === 'label' ? 'text' : 'number'}))
  return (
    table && {...table, names, declared, format: {format: 'csv', compression: source.compression, dialect: 'libsvm'}}
  )
}
