// The graph of a job: its files, each step with the files that it brings in, and the job itself.
import type {JobReport} from '../../core/job.ts'
import type {StepReport} from '../../core/steps.ts'
import {countOf} from '../../core/terminal-text.ts'
import {duration, label} from './format.ts'
import {Html, html} from './html.ts'

export const STEPS_STYLE = new Html(`
.flow{display:grid;grid-template-columns:minmax(0,3fr) minmax(0,1fr);font-size:13px}
.node{grid-column:1;border:1px solid #b9c0cc;border-radius:6px;padding:6px 10px;overflow-wrap:anywhere}
.node code{display:block}.node span{color:#5a6373}.end{background:#eef1f6}
.node i{display:block;height:4px;margin-top:4px;border-radius:2px;background:#4269d0}
.edge{grid-column:1;margin-left:24px;padding:4px 10px;border-left:2px solid #8892a4;position:relative}
.edge:after{content:"";position:absolute;left:-6px;bottom:0;border:5px solid transparent;border-top:7px solid #8892a4;border-bottom:0}
.side{grid-column:2;display:flex;align-items:center}.side:before{content:"←";padding:0 8px;color:#8892a4;font-size:20px}`)

const edge = (rowCount: number): Html => html`<div class="edge">${countOf(rowCount, 'row')}</div>`

function stepNode({step, ranOn, rowsOut, ms}: StepReport, longestMs: number): Html {
  const [, joined, applied] = /^--(?:join (.*) --on |apply (.*))/s.exec(step) ?? []
  const file = joined ?? applied
  const side = file !== undefined && html`<div class="side"><div class="node end">${label(file, 80)}</div></div>`
  const bar = html`<i style="width:${Math.round((100 * ms) / longestMs)}%"></i>`
  return html`<div class="node"><code>${label(step, 600)}</code><span>${duration(ms)} on the ${ranOn}</span>${bar}</div>${side}${edge(rowsOut)}`
}

export function stepGraph(source: string, title: string, {steps, workers}: JobReport): Html {
  const longestMs = Math.max(Number.MIN_VALUE, ...steps.map(({ms}) => ms))
  const devices = [...new Set(workers.map(({device}) => device))].join(', ')
  return html`<div class="flow"><div class="node end">${source || 'The input'}</div>${edge(steps[0].rowsIn)}${steps.map(
    (step) => stepNode(step, longestMs),
  )}<div class="node end">${title}${devices && html`<span> on ${devices}</span>`}</div></div>`
}
