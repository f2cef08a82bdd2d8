// The frame of a report, and the parts that every job has.
import type {JobReport} from '../../core/job.ts'
import {displayName} from '../../core/terminal-text.ts'
import {barChart} from './charts.ts'
import {duration, label, largestPlaces, number} from './format.ts'
import {type Content, Html, html} from './html.ts'
import {STEPS_STYLE, stepGraph} from './steps.ts'

const MOST_WORKERS = 64
const MOST_TABLE_ROWS = 200
const MOST_TABLE_COLUMNS = 40

const STYLE = new Html(`
body{margin:0;background:#f4f5f7;color:#1c2330;font:15px/1.45 system-ui,sans-serif}
main{max-width:1140px;margin:auto;padding:28px 16px;display:grid;grid-auto-flow:dense;gap:16px;grid-template-columns:repeat(2,minmax(0,1fr))}
header,.wide{grid-column:1/-1}
h1{margin:0;font-size:26px}h2{margin:0;font-size:17px}p{margin:4px 0 10px}
.about,dt{color:#5a6373;font-size:13px}.about,h1,dd,li,pre{overflow-wrap:anywhere}
section,dl div{background:#fff;border:1px solid #dfe2e8;border-radius:8px;padding:14px 18px;break-inside:avoid}
dl{display:flex;flex-wrap:wrap;gap:12px;margin:14px 0 0}dl div{flex:1;min-width:110px;padding:10px 16px}
dd{margin:0;font-size:21px;font-weight:600}
svg{display:block;max-width:100%;height:auto}svg text{white-space:pre}.scroll{overflow-x:auto}
.legend{font-size:13px;margin:0}.legend span{margin-right:14px;white-space:nowrap}
.legend i{display:inline-block;width:10px;height:10px;margin-right:5px;border-radius:2px}
table{border-collapse:collapse;width:100%;font-size:13px;font-variant-numeric:tabular-nums}
th,td{padding:4px 8px;border-bottom:1px solid #eceef2;text-align:right;white-space:pre}.text{text-align:left}
ul{margin:6px 0 0;padding-left:20px}.warning{color:#9a4a00}pre{white-space:pre-wrap;margin:6px 0 0;font-size:13px}
@media(max-width:760px){main{grid-template-columns:minmax(0,1fr)}}`)

export function section(title: string, about: string, body: Content, isWide = false): Html {
  return html`<section class="${isWide ? 'wide' : ''}"><h2>${title}</h2><p class="about">${about}</p>${body}</section>\n`
}

/** The first `textCount` columns are aligned left. A very large table is cut, and says so. */
export function table(names: readonly string[], rows: readonly (readonly string[])[], textCount = 1): Html {
  const line = (tag: Html, cells: readonly string[]): Html =>
    html`<tr>${cells
      .slice(0, MOST_TABLE_COLUMNS)
      .map((cell, at) => html`<${tag}${at < textCount && html` class="text"`}>${label(cell, 120)}</${tag}>`)}</tr>`
  const body = rows.slice(0, MOST_TABLE_ROWS).map((row) => line(html`td`, row))
  const cuts = [
    rows.length > MOST_TABLE_ROWS && `The first ${MOST_TABLE_ROWS} of ${number(rows.length)} rows. `,
    names.length > MOST_TABLE_COLUMNS && `The first ${MOST_TABLE_COLUMNS} of ${number(names.length)} columns.`,
  ]
  const note = cuts.some(Boolean) && html`<p class="about">${cuts}</p>`
  return html`<div class="scroll"><table>${line(html`th`, names)}${body}</table></div>${note}`
}

/** Text as it is, up to a length that keeps the page small. */
export const verbatim = (text: string): Html =>
  html`<pre>${text.length > 50_000 ? `${text.slice(0, 50_000)}…` : text}</pre>`

function timeSections({timings, workers, workerTimings, lostHosts, reproducible}: JobReport): Html {
  const {totalMs, ...stages} = timings
  const byStage = barChart({
    title: 'Time by stage',
    names: Object.keys(stages).map((name) => name.replace(/Ms$/, '')),
    values: Object.values(stages).map((ms) => [ms]),
    format: duration,
  })
  const times = workerTimings.map(({deviceMs, loadMs, computeMs}) => [deviceMs, loadMs, computeMs])
  const shown = largestPlaces(
    times.map((row) => row[0] + row[1] + row[2]),
    MOST_WORKERS,
  )
  const byHost = barChart({
    title: 'Time by host',
    names: shown.map((place) => workerTimings[place].host),
    values: shown.map((place) => times[place]),
    series: ['opening the device', 'taking rows', 'computing'],
    format: duration,
  })
  const cut = shown.length < times.length ? ` These are the ${MOST_WORKERS} slowest.` : ''
  const fleet = [
    reproducible
      ? 'The workers are alike, so a rerun gives the same bytes.'
      : 'The workers are unlike, or a step is not exact, so a rerun may differ.',
    lostHosts.length > 0 ? ` Lost on the way: ${lostHosts.join(', ')}.` : '',
  ]
  const rows = workers.map(({host, backend, device, rows}) => [host, backend, device, rows > 0 ? number(rows) : '–'])
  return html`${section('Time by stage', `${duration(totalMs)} in all. Stages may overlap.`, byStage)}${section(
    'Time by host',
    `How long each worker was waited for, the network included.${cut}`,
    byHost,
  )}${section('Workers', fleet.join(''), table(['host', 'backend', 'device', 'rows'], rows, 3), true)}`
}

function noticeSection({warnings, notes}: JobReport): Html | false {
  const items = [
    ...warnings.map(({message}) => html`<li class="warning">Warning: ${message}</li>`),
    ...notes.map(({message}) => html`<li>${message}</li>`),
  ]
  return items.length > 0 && html`<section class="wide"><h2>Notes</h2><ul>${items}</ul></section>\n`
}

export interface Page {
  title: string
  report: JobReport
  /** The few figures that come first. */
  facts: Record<string, string>
  sections: Content
}

/** One file that needs no script and loads nothing. */
export function page({title, report, facts, sections}: Page): string {
  const paths = [...new Set(report.inputs.map(({path}) => displayName(path)))]
  const source = paths.slice(0, 5).join(', ') + (paths.length > 5 ? ` and ${paths.length - 5} more` : '')
  const figures = Object.entries({...facts, Time: duration(report.timings.totalMs)})
  const about = 'From the files to the result. Where threads share a step, its time is the sum of theirs.'
  const graph = report.steps.length > 0 && section('Steps', about, stepGraph(source, title, report), true)
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>${title} · gpumine</title>
<style>${STYLE}${graph && STEPS_STYLE}</style>
</head>
<body><main>
<header><h1>${title}</h1><p class="about">${source}</p>
<dl>${figures.map(([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}</dl></header>
${sections}${graph}${noticeSection(report)}${timeSections(report)}</main></body>
</html>
`.markup
}
