// The few kinds of chart that reports use, drawn by Observable Plot into SVG text.
import * as Plot from '@observablehq/plot'
import {parseHTML} from 'linkedom'
import {sumOf} from '../../core/numbers.ts'
import {label, number} from './format.ts'
import {Html, html} from './html.ts'

const WIDTH = 520
const ROW_HEIGHT = 22
const LETTER_WIDTH = 7
const MOST_LINE_POINTS = 1000
/** A wide chart shrinks this far to fit, and then scrolls. */
const LEAST_ZOOM = 0.7
const INK = '#1c2330'
const PALETTE = [
  '#4269d0',
  '#e8930c',
  '#e5534b',
  '#2aa99a',
  '#3ca951',
  '#e377c2',
  '#8d5bd8',
  '#6fb1e8',
  '#9c6b4e',
  '#7a7f8a',
]

/** Past the palette, hues step by the golden angle, which keeps neighbours apart. */
export const colorOf = (series: number): string =>
  PALETTE[series] ?? `hsl(${Math.round(series * 137.5) % 360},60%,${series % 2 ? 38 : 58}%)`

function draw(title: string, options: Plot.PlotOptions): Html {
  const {document} = parseHTML('<html><body></body></html>')
  const svg = Plot.plot({
    width: WIDTH,
    height: 300,
    marginLeft: 56,
    marginBottom: 40,
    marginTop: 26,
    ...options,
    document,
  })
  svg.querySelector('style')?.remove()
  svg.setAttribute('role', 'img')
  svg.setAttribute('aria-label', title)
  svg.setAttribute('font-size', '12')
  // Places on the page need no more than a tenth of a pixel, and a chart may have thousands.
  const shorten = (attribute: string): string => attribute.replace(/(\.\d)\d+/g, '$1')
  return new Html(svg.outerHTML.replace(/ (?:c?[xy][12]?|d|transform|width|height)="[^"<]*"(?=[^<>]*>)/g, shorten))
}

/** Plot's own ticks run to a dozen digits, which no margin holds. */
function compactTick(value: number): string {
  const size = Math.abs(value)
  if (size >= 1e15 || (size > 0 && size < 1e-3)) return Number(value.toPrecision(3)).toExponential()
  return value.toLocaleString('en-US', {notation: size >= 1e4 ? 'compact' : 'standard', maximumSignificantDigits: 6})
}

const marginFor = (names: readonly string[]): number =>
  16 + LETTER_WIDTH * Math.max(2, ...names.map((name) => label(name).length))

/** An axis of names. Places stand for them, so that equal or number-like names stay as they are. */
const namedAxis = (names: readonly string[]): Plot.ScaleOptions => ({
  type: 'band',
  domain: names.map((_, place) => place),
  tickFormat: (place: number) => label(names[place]),
  tickSize: 0,
  label: null,
})

function legend(names: readonly string[]): Html | false {
  const entries = names.map((name, series) => html`<span><i style="background:${colorOf(series)}"></i>${name}</span>`)
  return names.length > 1 && html`<p class="legend">${entries}</p>`
}

export interface Bars {
  title: string
  names: readonly string[]
  /** [name][series]. Several series are stacked. */
  values: readonly (readonly number[])[]
  series?: readonly string[]
  colors?: readonly string[]
  format?: (total: number) => string
}

export function barChart({title, names, values, series = [], colors, format = number}: Bars): Html {
  const bars = values.flatMap((row, y) => row.map((x, index) => ({x, y, fill: colors?.[y] ?? colorOf(index)})))
  const totals = values.map((row, y) => ({x: sumOf(row), y}))
  const chart = draw(title, {
    height: ROW_HEIGHT * names.length + 8,
    marginTop: 4,
    marginBottom: 4,
    marginLeft: marginFor(names),
    marginRight: marginFor(totals.map(({x}) => format(x))),
    x: {axis: null, domain: [0, Math.max(...totals.map(({x}) => x)) || 1]},
    y: namedAxis(names),
    color: {type: 'identity'},
    marks: [
      Plot.barX(bars, {x: 'x', y: 'y', fill: 'fill'}),
      Plot.text(totals, {x: 'x', y: 'y', text: ({x}) => format(x), textAnchor: 'start', dx: 5}),
    ],
  })
  return html`${legend(series)}${chart}`
}

export interface Lines {
  title: string
  xLabel: string
  /** The whole number that the first value of each series belongs to. */
  firstX: number
  series: Record<string, readonly (number | null)[]>
  isLogarithmic?: boolean
  markedX?: number
}

export function lineChart({title, xLabel, firstX, series, isLogarithmic, markedX}: Lines): Html {
  const length = Math.max(...Object.values(series).map((values) => values.length))
  const step = Math.ceil(length / MOST_LINE_POINTS)
  const points = Object.values(series).flatMap((values, index) =>
    values.flatMap((y, at) => {
      const isShown = y !== null && Number.isFinite(y) && !(isLogarithmic && y <= 0)
      return isShown && (at % step === 0 || at === length - 1) ? {x: firstX + at, y, color: colorOf(index)} : []
    }),
  )
  const ticks = length <= 20 ? Array.from({length}, (_, at) => firstX + at) : undefined
  const chart = draw(title, {
    height: 260,
    x: {label: xLabel, labelAnchor: 'center', labelArrow: false, ticks, tickFormat: compactTick, inset: 8},
    y: {type: isLogarithmic ? 'log' : 'linear', label: null, grid: true, nice: true, ticks: 5, tickFormat: compactTick},
    color: {type: 'identity'},
    marks: [
      Plot.ruleX(markedX === undefined ? [] : [markedX], {stroke: colorOf(2), strokeDasharray: '4 3'}),
      Plot.line(points, {x: 'x', y: 'y', z: 'color', stroke: 'color', strokeWidth: 2}),
      Plot.dot(length <= 60 ? points : [], {x: 'x', y: 'y', fill: 'color', r: 3}),
    ],
  })
  return html`${legend(Object.keys(series))}${chart}`
}

export interface Heat {
  title: string
  rowNames: readonly string[]
  columnNames: readonly string[]
  /** [row][column], from 0 to 1, or where `isSigned` from −1 to 1. */
  shades: readonly (readonly number[])[]
  isSigned?: boolean
  text: (row: number, column: number) => string
}

export function heatMap({title, rowNames, columnNames, shades, isSigned, text}: Heat): Html {
  const cells = shades.flatMap((row, y) => row.map((shade, x) => ({x, y, shade, text: text(y, x)})))
  const cellWidth = Math.max(36, marginFor(cells.map((cell) => cell.text)) - 10)
  const isSlanted = marginFor(columnNames) > cellWidth
  const [marginLeft, marginTop] = [marginFor(rowNames), isSlanted ? 10 + 0.7 * marginFor(columnNames) : 24]
  const marginRight = isSlanted ? marginTop - 20 : 4
  const width = marginLeft + cellWidth * columnNames.length + marginRight
  const chart = draw(title, {
    width,
    height: marginTop + 24 * rowNames.length + 4,
    marginLeft,
    marginTop,
    marginRight,
    marginBottom: 4,
    padding: 0.04,
    x: {...namedAxis(columnNames), axis: 'top', tickRotate: isSlanted ? -45 : 0},
    y: namedAxis(rowNames),
    color: {type: 'linear', scheme: isSigned ? 'BuRd' : 'Blues', domain: [isSigned ? -1 : 0, 1], clamp: true},
    marks: [
      Plot.cell(cells, {x: 'x', y: 'y', fill: 'shade'}),
      ...[INK, 'white'].map((fill) => {
        const filter = ({shade}: {shade: number}): boolean => Math.abs(shade) > 0.6 === (fill === 'white')
        return Plot.text(cells, {x: 'x', y: 'y', text: 'text', fill, filter, fontSize: 11})
      }),
    ],
  })
  return html`<div class="scroll"><div style="min-width:${Math.round(LEAST_ZOOM * width)}px">${chart}</div></div>`
}

export interface Point {
  x: number
  y: number
  series: number
}

export function scatterChart(title: string, axes: string[], points: readonly Point[], centres: readonly Point[]): Html {
  const axis = (name: string): Plot.ScaleOptions => ({
    label: name,
    labelArrow: false,
    inset: 10,
    tickFormat: compactTick,
  })
  const fill = ({series}: Point): string => colorOf(series)
  const [r, fillOpacity] = points.length > 500 ? [2, 0.55] : [3.5, 0.7]
  return draw(title, {
    height: 420,
    grid: true,
    x: axis(axes[0]),
    y: axis(axes[1]),
    color: {type: 'identity'},
    marks: [
      Plot.dot(points, {x: 'x', y: 'y', fill, r, fillOpacity}),
      Plot.dot(centres, {x: 'x', y: 'y', fill: 'white', fillOpacity: 0.9, stroke: fill, strokeWidth: 2, r: 9}),
      Plot.text(centres, {
        x: 'x',
        y: 'y',
        text: ({series}) => String(series),
        fill: INK,
        fontSize: 10,
        fontWeight: 600,
      }),
    ],
  })
}

/** A closed path with equal scales on both axes. Its first stop is marked. */
export function routeChart(title: string, stops: [number, number][]): Html {
  const projection = {type: 'reflect-y' as const, domain: {type: 'MultiPoint' as const, coordinates: stops}, inset: 10}
  return draw(title, {
    height: 420,
    margin: 0,
    marginLeft: 0,
    marginTop: 0,
    marginBottom: 0,
    projection,
    marks: [
      Plot.line([...stops, stops[0]], {
        curve: 'linear',
        stroke: colorOf(0),
        strokeWidth: stops.length > 1000 ? 0.7 : 1.5,
      }),
      Plot.dot(stops.length > 1000 ? [] : stops, {fill: INK, r: 2.5}),
      Plot.dot([stops[0]], {fill: colorOf(2), r: 6}),
    ],
  })
}

export interface Curve {
  title: string
  xLabel: string
  yLabel: string
  /** Both axes run from 0 to 1. */
  points: readonly [number, number][]
  /** The heights at both ends of a dashed line to compare with. */
  chance: readonly number[]
}

export function curveChart({title, xLabel, yLabel, points, chance}: Curve): Html {
  const axis = (name: string): Plot.ScaleOptions => ({label: name, labelArrow: false, domain: [0, 1], inset: 4})
  return draw(title, {
    height: 380,
    grid: true,
    x: {...axis(xLabel), labelAnchor: 'center'},
    y: axis(yLabel),
    marks: [
      Plot.line([...chance.entries()], {stroke: colorOf(9), strokeDasharray: '4 3'}),
      Plot.line(points, {stroke: colorOf(0), strokeWidth: 2}),
    ],
  })
}
