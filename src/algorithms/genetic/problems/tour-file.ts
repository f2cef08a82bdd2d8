// Reads the cities of a tour from TSPLIB's format or from a table of coordinates or distances.
import {refuseFlag, UserError} from '../../../core/errors.ts'
import type {Run} from '../../../core/run.ts'
import type {FormatOptions} from '../../../core/table.ts'
import {type ColumnList, quotedNames} from '../../../table/columns.ts'
import {citiesOfSquare, findSquare} from './distance-table.ts'
import {readProblemText, TextTable} from './table.ts'
import {checkCityCount, type TourInput} from './tour-input.ts'
import {isTsplib, parseTsplib} from './tsplib.ts'

export interface CityOptions {
  /** For a table. By default haversine, in kilometres, where the columns are named as latitude and longitude. */
  metric?: 'euclidean' | 'haversine'
  /** The coordinates' columns. On a sphere, latitude first unless their names say otherwise. */
  columns?: ColumnList
}

const LATITUDE = /(?<![a-z])lat(itude)?(?![a-z])/i
const LONGITUDE = /(?<![a-z])(lon|lng|long|longitude)(?![a-z])/i
const AXES = [/^x$/i, /^y$/i, /^z$/i]

function chooseColumns(table: TextTable, {metric, columns}: CityOptions, run: Run): number[] {
  if (columns !== undefined) return table.columns(columns, '--columns')
  const found = (patterns: RegExp[]): number[] => patterns.flatMap((pattern) => table.named(pattern) ?? [])
  const [sphere, flat] = [found([LATITUDE, LONGITUDE]), found(AXES)]
  const named = (metric === 'euclidean' ? [flat, sphere] : [sphere, flat]).find(({length}) => length >= 2)
  if (named) return named
  const numeric = table.numericColumns()
  if (numeric.length !== 2) {
    throw new UserError(`${table.path}: cannot tell which columns are the coordinates.`, {
      code: 'missing-column',
      file: table.path,
      cure: `Choose among ${quotedNames(table.names)} with --columns. A matrix of distances must be square, with zeros on its diagonal.`,
    })
  }
  if (table.names.length > 2) {
    run.note(
      'columns-chosen',
      `Took ${quotedNames(numeric.map((column) => table.names[column]))} as the coordinates. Choose others with --columns.`,
    )
  }
  return numeric
}

function citiesOnSphere(table: TextTable, columns: number[]): TourInput {
  if (columns.length !== 2) {
    refuseFlag(`--metric haversine takes 2 columns, not ${columns.length}.`, 'Give --columns LATITUDE,LONGITUDE.')
  }
  // On a map, x is the longitude.
  const isEastFirst = [LONGITUDE, AXES[0]].some((pattern) => pattern.test(table.names[columns[0]]))
  const [north, east] = isEastFirst ? columns.toReversed() : columns
  const cure = 'Give degrees, with --columns LATITUDE,LONGITUDE. For a flat map, pass --metric euclidean.'
  const [norths, easts] = table.numbers([
    {column: north, range: [-90, 90], cure},
    {column: east, range: [-180, 360], cure},
  ])
  return {
    cities: {
      count: norths.length,
      metric: 'haversine',
      numbers: Float64Array.from(norths.flatMap((degrees, city) => [degrees, easts[city]])),
    },
    table: table.cells,
    coordinates: norths.map((degrees, city) => [easts[city], degrees]),
  }
}

function citiesOfTable(table: TextTable, options: CityOptions, run: Run): TourInput {
  const hasNamedPlaces = [AXES.slice(0, 2), [LATITUDE, LONGITUDE]].some((patterns) =>
    patterns.every((pattern) => table.named(pattern) !== undefined),
  )
  const square = hasNamedPlaces && table.lines.length <= 4 ? undefined : findSquare(table)
  if (square) {
    const flag = options.columns === undefined ? options.metric && '--metric' : '--columns'
    if (flag === undefined) return citiesOfSquare(table, square)
    const cure = `Leave out ${flag} to use them.`
    run.warn('distance-matrix', `${table.path} looks like a matrix of distances, but is read as coordinates. ${cure}`)
  }
  const columns = chooseColumns(table, options, run)
  const isNamedAsSphere =
    columns.length === 2 &&
    [LATITUDE, LONGITUDE].every((pattern) => columns.some((column) => pattern.test(table.names[column])))
  if (options.metric === undefined && isNamedAsSphere) {
    run.note('metric-chosen', 'Lengths are kilometres over the Earth. For a flat map, pass --metric euclidean.')
  }
  if (options.metric === undefined ? isNamedAsSphere : options.metric === 'haversine')
    return citiesOnSphere(table, columns)
  const axes = table.numbers(columns.map((column) => ({column})))
  const places = axes[0].map((_, city) => axes.map((axis) => axis[city]))
  return {
    cities: {count: places.length, metric: 'euclidean', numbers: Float64Array.from(places.flat())},
    table: table.cells,
    coordinates: places.map(([x, y = 0]) => [x, y]),
  }
}

export async function readCities(
  file: string | undefined,
  options: FormatOptions & CityOptions,
  run: Run,
): Promise<TourInput & {path: string; droppedCount?: number}> {
  const {metric, columns} = options
  if (metric !== undefined && metric !== 'euclidean' && metric !== 'haversine') {
    refuseFlag(`--metric cannot be ${String(metric)}.`, 'Give euclidean or haversine.')
  }
  const source = await readProblemText(file, options, run)
  const {path, text} = source
  if (!isTsplib(text)) {
    const table = await TextTable.of(source, options, run)
    const input = citiesOfTable(table, options, run)
    checkCityCount(input.cities.count, path, input.cities.metric)
    return {...input, path, droppedCount: table.droppedCount}
  }
  const input = parseTsplib(text, path)
  if (columns !== undefined || (metric !== undefined && (metric !== 'euclidean' || input.cities.metric !== 'EUC_2D'))) {
    refuseFlag(
      `${path} is a TSPLIB file, which sets its own coordinates and metric (${input.cities.metric}).`,
      `Leave out ${columns === undefined ? '--metric' : '--columns'}.`,
    )
  }
  return {...input, path}
}
