// Which columns --pca takes, and what the flags that name columns mean once it has replaced them.
import {UserError} from '../../core/errors.ts'
import {Run} from '../../core/run.ts'
import type {Schema} from '../../core/table.ts'
import {
  allNames,
  chooseFeatures,
  type ColumnList,
  type ColumnOptions,
  folded,
  listItems,
  namesAt,
  resolveColumns,
  withPlaces,
} from '../../table/columns.ts'

export interface Roles extends ColumnOptions {
  label?: string | number
  weights?: string | number
  keep?: ColumnList
  categorical?: ColumnList
  text?: ColumnList
  regress?: boolean
  standardize?: boolean
  missing?: string
}

export interface ColumnUse {
  /** It has a label, and takes a model's cluster or class as a category. */
  isClassifier?: boolean
  hasLabel?: boolean
  /** It writes the table, so a column that is no feature of --pca stays, whatever the lists say. */
  writesAll?: boolean
}

/** A column in one of these roles is no feature of --pca. */
const RESERVING = ['label', 'weights', 'keep', 'categorical', 'text'] as const

/** A list's columns here, and the items that can only name those of a later step. */
interface Split {
  positions: number[]
  later: string[]
}

function split(
  list: ColumnList | number | undefined,
  schema: Schema,
  flag: string,
  isLater: (item: string) => boolean,
): Split {
  const found: Split = {positions: [], later: []}
  for (const item of list === undefined ? [] : listItems(typeof list === 'number' ? [list] : list, allNames(schema))) {
    try {
      found.positions.push(...resolveColumns([item], schema, flag))
    } catch (error) {
      if (!(error instanceof UserError) || !isLater(item)) throw error
      found.later.push(item)
    }
  }
  return found
}

export interface Division<Options> {
  features: number[]
  /** With names in place of positions, which the step will shift. `components` are the names of the new columns. */
  optionsAfter(components: string[], use: ColumnUse): Options
}

/** The features are chosen as the job would choose them, among the numbers. */
export function divideColumns<Options extends Roles>(
  schema: Schema,
  options: Options,
  isLast: boolean,
  run: Run,
): Division<Options> {
  const isComponent = (item: string): boolean => /^pc\d+(_\d+)?$/.test(item.toLowerCase())
  const splitOf = (key: keyof Roles & ((typeof RESERVING)[number] | keyof ColumnOptions)): Split =>
    split(options[key], schema, `--${key}`, (item) => !isLast || isComponent(item))
  const [listed, excluded] = [splitOf('columns'), splitOf('exclude')]
  const roles = RESERVING.filter((key) => options[key] !== undefined).map((key) => ({key, ...splitOf(key)}))
  const namesOf = ({positions, later}: Split): string[] => [...namesAt(schema, positions), ...later]
  const isNumeric = (position: number): boolean => {
    const {kind, isBoolean = false} = schema.columns[position]
    return kind === 'number' || kind === 'vector' || isBoolean
  }
  const features = chooseFeatures(
    schema,
    {
      columns: listed.positions.length > 0 ? namesAt(schema, listed.positions.filter(isNumeric)) : undefined,
      exclude: namesAt(schema, excluded.positions),
    },
    {reserved: roles.flatMap(({positions}) => positions), kinds: ['number']},
    // The job will say which columns it skips.
    new Run({onWarning: ({code, message}) => run.warn(code, message)}),
  )
  const taken = new Set(features)
  const stays = (position: number): boolean => !withPlaces(schema, [position]).some((place) => taken.has(place))
  return {
    features,
    optionsAfter(components, {writesAll}) {
      const isNamed = listed.later.some((item) => components.includes(folded(item)))
      const added = isNamed || listed.positions.length === 0 ? [] : components
      const others = namesOf({...listed, positions: listed.positions.filter(stays)})
      const isSingle = (key: string): boolean => key === 'label' || key === 'weights'
      return {
        ...options,
        ...Object.fromEntries(
          roles.map((role) => [role.key, isSingle(role.key) ? namesOf(role).join() : namesOf(role)]),
        ),
        columns:
          options.columns === undefined || (writesAll && listed.later.length === 0) ? undefined : [...added, ...others],
        exclude: writesAll ? excluded.later : namesOf(excluded),
        standardize: undefined,
      }
    },
  }
}

/** Takes out of the lists what steps added to them, where a later step has removed those columns. */
export function withoutLostColumns<Options extends Roles>(options: Options, given: Options, schema: Schema): Options {
  const names = allNames(schema)
  const pruned = (key: 'columns' | 'exclude' | 'categorical'): Roles => {
    const list = options[key]
    if (list === given[key] || list === undefined) return {}
    const typed = key === 'exclude' ? [] : listItems(given[key] ?? [], names)
    const left = listItems(list, names).filter((item) => names.includes(item) || typed.includes(item))
    return {[key]: left.length > 0 ? left : undefined}
  }
  return {...options, ...pruned('columns'), ...pruned('exclude'), ...pruned('categorical')}
}

/** Finds an unknown column in the job's own flags, given the table that leaves the steps. Undefined where they name none. */
export function listCheckOf(given: Roles): ((after: {options: Roles; table: {schema: Schema}}) => void) | undefined {
  const keys = (['columns', 'exclude', 'keep', 'label', 'weights'] as const).filter((key) => given[key] !== undefined)
  if (keys.length === 0) return undefined
  return ({options, table: {schema}}) => {
    const lists = withoutLostColumns(options, given, schema)
    for (const key of keys) split(lists[key], schema, `--${key}`, () => false)
  }
}
