import {existsSync, readFileSync} from 'node:fs'
import {beforeAll, describe, expect, it} from 'vitest'
import {repositoryPath, scratchFolder} from '../support/cli.ts'
import {HEADER, kmeans, tableLines} from './jobs.ts'

const scratch = scratchFolder()
const lines = tableLines(900)
const table = scratch.write('table.csv', HEADER + lines.join(''))

async function interrupt(checkpoint: string, progressCount: number, options = {}) {
  const stop = new AbortController()
  const onProgress = ({stage}) => stage === 'iterating' && --progressCount === 0 && stop.abort()
  const run = kmeans(table, {...options, checkpoint, checkpointIntervalMs: 0, onProgress, signal: stop.signal})
  await expect(run).rejects.toMatchObject({name: 'AbortError'})
}

describe("k-means' checkpoint", () => {
  let saved: Buffer
  beforeAll(async () => {
    await interrupt(scratch.path('saved'), 4)
    saved = readFileSync(scratch.path('saved'))
  })

  it.each([1, 11, 12, 30])(
    'resumes to the same bytes after %i iterations of three starts, and is then removed',
    async (count) => {
      const checkpoint = scratch.path(`after-${count}`)
      await interrupt(checkpoint, count, {restarts: 3})
      const {bytes, report} = await kmeans(table, {restarts: 3, checkpoint})
      const calm = await kmeans(table, {restarts: 3})
      expect([bytes, report.shifts]).toEqual([calm.bytes, calm.report.shifts])
      expect(existsSync(checkpoint)).toBe(false)
    },
  )

  it('opens in version 1 of the format', async () => {
    const checkpoint = scratch.write('v1', readFileSync(repositoryPath('test/fixtures/kmeans-v1.checkpoint')))
    const {report} = await kmeans(table, {checkpoint})
    expect(report).toMatchObject({
      iterations: 10,
      notes: expect.arrayContaining([expect.objectContaining({code: 'resumed'})]),
    })
  })

  it.each([
    ['other flags', lines, {k: 5, seed: 2}, '-k was 7 and is now 5; --seed was 0 and is now 2'],
    ['fewer rows', lines.slice(1), {}, 'the data had 891 rows and now has 890'],
    ['one other cell', lines.with(800, lines[800].replace(',1700', ',1701')), {}, 'other values or another order'],
    ['another order', [...lines.slice(1), lines[0]], {}, 'other values or another order'],
  ])('refuses %s, says what differs and stays as it is', async (_, rows, options, words) => {
    const checkpoint = scratch.write('kept', saved)
    const run = kmeans(scratch.write('other.csv', HEADER + rows.join('')), {...options, checkpoint})
    await expect(run).rejects.toMatchObject({
      exitCode: 2,
      code: 'checkpoint-mismatch',
      message: expect.stringContaining(words),
    })
    expect(readFileSync(checkpoint)).toEqual(saved)
  })

  it.each([
    ['damaged-file', () => saved.subarray(0, -1)],
    ['damaged-file', () => saved.map((byte, index) => (index === saved.length - 40 ? byte ^ 1 : byte))],
    ['newer-file', () => Buffer.from(saved.toString('latin1').replace('"version":1', '"version":2'), 'latin1')],
    ['foreign-file', () => Buffer.from(HEADER)],
  ])('refuses a %s and leaves it alone', async (code, content) => {
    const checkpoint = scratch.write('odd', content())
    await expect(kmeans(table, {checkpoint})).rejects.toMatchObject({exitCode: 2, code})
    expect(readFileSync(checkpoint).equals(content())).toBe(true)
  })
})
