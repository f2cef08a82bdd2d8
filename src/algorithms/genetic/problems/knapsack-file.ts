// Reads a knapsack's items from a table, or from the plain format of published instances.
import {refuseFlag, UserError} from '../../../core/errors.ts'
import type {Run} from '../../../core/run.ts'
import type {FormatOptions} from '../../../core/table.ts'
import {quotedNames} from '../../../table/columns.ts'
import type {Items} from './knapsack-items.ts'
import {badProblem, isUsableNumber, type Line, type ProblemTable, readProblemText, TextTable} from './table.ts'

/** Names or 1-based positions. */
export interface ItemColumns {
  value?: string | number
  weight?: string | number
}

interface ItemList {
  items: Items
  table: ProblemTable
}

const PLAIN_FORMAT = 'The format is "COUNT CAPACITY", then "VALUE WEIGHT" for each item. A table needs --capacity.'

/** Published files end in a line that gives an optimal choice. It is passed over. */
function parsePlain([head, ...rest]: Line[], path: string, capacity?: number): ListOrFault {
  const count = Number(head.words[0])
  const listed = rest.slice(0, count)
  const surplus = rest.slice(count).find(({words}, at) => at > 0 || (words.length === 2 && count !== 2))
  if (surplus)
    return badProblem(path, surplus.number, `the first line promises ${count} items, and here is more.`, PLAIN_FORMAT)
  for (const {number, words} of [head, ...listed]) {
    const odd = words.find((word) => !isUsableNumber(Number(word)))
    if (odd !== undefined) return badProblem(path, number, `"${odd}" is not a usable number.`, PLAIN_FORMAT)
    if (words.length !== 2)
      return badProblem(path, number, `expected 2 numbers and found ${words.length}.`, PLAIN_FORMAT)
    if (Number(words[1]) < 0)
      return badProblem(path, number, `${words[1]} is negative.`, 'Weights and the capacity must be at least 0.')
  }
  if (listed.length < count) {
    return badProblem(
      path,
      (listed.at(-1) ?? head).number,
      `the list ends after ${listed.length} of ${count} items.`,
      PLAIN_FORMAT,
    )
  }
  const [values, weights] = [0, 1].map((column) => listed.map(({words}) => Number(words[column])))
  return {
    items: {values, weights, capacity: capacity ?? Number(head.words[1])},
    table: {names: ['item', 'value', 'weight'], rows: listed.map(({words}, item) => [String(item + 1), ...words])},
  }
}

type ListOrFault = ItemList | UserError

function chooseColumns(table: TextTable, options: ItemColumns, run: Run): [value: number, weight: number] {
  const given = (list: string | number | undefined, flag: string): number | undefined =>
    list === undefined ? undefined : table.column(list, flag)
  const value = given(options.value, '--value') ?? table.named(/^(values?|profits?)(?![a-z])/i)
  const weight = given(options.weight, '--weight') ?? table.named(/^weights?(?![a-z])/i)
  if (value !== undefined && weight !== undefined) return [value, weight]
  const numeric = table.numericColumns()
  if (!table.hasNames && numeric.length === 2 && (value ?? weight) === undefined) {
    run.note(
      'columns-chosen',
      `Took column ${numeric[0] + 1} as the value and ${numeric[1] + 1} as the weight. Choose with --value and --weight.`,
    )
    return [numeric[0], numeric[1]]
  }
  const wanted = value === undefined ? 'value' : 'weight'
  throw new UserError(`${table.path}: cannot tell which column is the ${wanted}.`, {
    code: 'missing-column',
    file: table.path,
    cure: `Give --${wanted} one of ${quotedNames(table.names)}.`,
  })
}

function itemsOfTable(table: TextTable, options: ItemColumns & {capacity?: number}, run: Run): ItemList {
  const {capacity} = options
  if (capacity === undefined) {
    refuseFlag(`${table.path} is a table, so it gives no capacity.`, 'Give the most weight that fits with --capacity.')
  }
  const [value, weight] = chooseColumns(table, options, run)
  const [values, weights] = table.numbers([{column: value}, {column: weight, range: [0, Infinity]}])
  return {items: {values, weights, capacity}, table: table.cells}
}

export async function readItems(
  file: string | undefined,
  options: FormatOptions & ItemColumns & {capacity?: number},
  run: Run,
): Promise<ItemList & {path: string; droppedCount?: number}> {
  const source = await readProblemText(file, options, run)
  const {path, text} = source
  const isToldOfTable =
    (options.value ?? options.weight ?? options.header ?? options.names ?? options.delimiter) !== undefined
  if (!isToldOfTable && /^\s*0*[1-9]\d*[ \t]+[^\s,;]+[ \t]*(?:[\r\n]|$)/.test(text)) {
    const lines = text.split(/\r\n?|\n/).map((line, at) => ({number: at + 1, words: line.match(/\S+/g) ?? []}))
    const plain = parsePlain(
      lines.filter(({words}) => words.length > 0),
      path,
      options.capacity,
    )
    if (plain instanceof UserError) {
      // With --capacity, two columns that do not add up to the plain format are a table.
      if (options.capacity === undefined) throw plain
    } else {
      if (options.capacity !== undefined) {
        run.note(
          'capacity-replaced',
          `Line 1 of ${path} was read as the item count and a capacity, which --capacity replaces. If it is an item, pass --no-header.`,
        )
      }
      return {...plain, path}
    }
  }
  const table = await TextTable.of(source, options, run)
  return {...itemsOfTable(table, options, run), path, droppedCount: table.droppedCount}
}
