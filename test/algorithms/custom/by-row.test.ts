import {describe, expect, it} from 'vitest'
import {runJob} from '../../../src/index.ts'
import {scratchFolder} from '../../support/cli.ts'
import {needsBackend} from '../../support/needs.ts'

const scratch = scratchFolder()
const TABLE = scratch.write('table.csv', 'id,x\n7,1\n8,-2\n9,\n10,0.5\n')

const WGSL =
  'if cell(0) > 0 { set_twice(2 * cell(0)); } set_sign(f32(cell(0) > 0)); set_more(1, cell(0) + model.by[0]);'
const JS = 'if (cell(0) > 0) set.twice(2 * cell(0)); set.sign(Number(cell(0) > 0)); set.more(1, cell(0) + model.by[0])'

function jobFile({columns = "{twice: {}, sign: {texts: ['low', 'a,b']}, more: {length: 2}}", ending = ''} = {}) {
  const lines = [
    `export default {kernels: {k: {wgsl: 'fn row(part: u32) { ${WGSL} }', row({cell, set, model}) { ${JS} }}},`,
    '  run(table) {',
    `    table.output('k', {columns: ${columns}, model: {by: [10]}})`,
    `    ${ending}`,
    '}}',
  ]
  return scratch.write('job.js', lines.join('\n'))
}

async function textOf(job: string, target: string, options: object, input: unknown = TABLE) {
  let text = ''
  const write = async (piece: string | Uint8Array) => void (text += String(piece))
  await runJob(job, input as never, {missing: 'drop', [target]: write, ...options})
  return text
}

describe.each(['cpu', 'webgpu'])("a job's output by row on %s", (backend) => {
  needsBackend(backend)

  it('has a line for every record, and stands in for an absent result', async () => {
    const expected = 'id,twice,sign,more[0],more[1]\n7,2,"a,b",,11\n8,,low,,8\n9,,,,\n10,1,"a,b",,10.5\n'
    expect(await textOf(jobFile(), 'output', {backend, keep: 'id'})).toBe(expected)
    expect(await textOf(jobFile({ending: 'return 1'}), 'byRow', {backend, keep: 'id'})).toBe(expected)
    expect(await textOf(jobFile({ending: 'return 1'}), 'output', {backend, keep: 'id'})).toBe('1\n')
  })

  it('keeps the order of rows in many blocks', async () => {
    const values = Array.from({length: 200_000}, (_, row) => row + 1)
    const text = await textOf(jobFile(), 'output', {backend}, scratch.write('long.csv', `x\n${values.join('\n')}\n`))
    expect(text.split('\n').slice(1, -1).join()).toBe(values.map((x) => `${2 * x},"a,b",,${x + 10}`).join())
  })

  it.each([
    ["{twice: {}, sign: {texts: ['low']}, more: {length: 2}}", /job.js:3: .*set "sign" to 1, .* from 0 to 0/],
    ['{twice: {}, sign: {}, more: {length: 1}}', /job.js:3: .*"more" at index 1, and the last is 0/],
    ['{}', /job.js:3: .*from 1 to 256 columns/],
  ])('names the line of a fault in %s', async (columns, message) => {
    await expect(textOf(jobFile({columns}), 'output', {backend, keep: 'id'})).rejects.toThrow(message)
  })
})

it('refuses --by-row for a job without such output', async () => {
  const job = scratch.write('plain.js', 'export default {kernels: {}, run: () => 1}')
  await expect(textOf(job, 'byRow', {})).rejects.toThrow('the job gives no output by row')
})
