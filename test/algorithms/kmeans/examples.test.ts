import {readFileSync} from 'node:fs'
import {expect, it} from 'vitest'
import {kmeans} from '../../../src/algorithms/kmeans/library.ts'
import {gpumine, scratchFolder} from '../../support/cli.ts'

const scratch = scratchFolder()
const TABLE = scratch.write(
  'kept.csv',
  'x,age,kind,note\n0,10,a,n0\n,99,b,n1\n1,20,a,<i>n2\n5,,b,n3\n20,40,b,n4\n21,50,b,"n,5"\n22,60,b,n6\n',
)
const OPTIONS = {init: [[0], [20]], columns: 'x', missing: 'drop', examples: 2} as const

it('gives the rows nearest each centroid, ties to the earlier', async () => {
  expect((await kmeans(TABLE, OPTIONS)).report.examples).toEqual([
    [
      {row: 1, distance: 1},
      {row: 0, distance: 2},
    ],
    [
      {row: 4, distance: 0},
      {row: 3, distance: 1},
    ],
  ])
  expect((await kmeans(TABLE, {...OPTIONS, examples: 50})).report.examples?.[0]).toHaveLength(3)
})

it('shows the examples, and how the clusters differ in kept columns', async () => {
  const report = scratch.path('kept.html')
  await kmeans(TABLE, {...OPTIONS, keep: 'age,kind,note', report})
  const lines = readFileSync(report, 'utf8')
    .replace(/<\/t[dh]>/g, '|')
    .replace(/<[^>]*>/g, '')
  expect(lines).toMatch(
    /cluster\|age\|kind\|0\|15\|a: 66.7% \(33.3% of all\)\|1\|50\|b: 100% \(66.7% of all\)\|all\|36\|b: 66.7%\|/,
  )
  expect(lines).toMatch(/0\|1\|1\|20\|a\|&(lt|#60);i.*1\|4\|0\|50\|b\|n,5\|/)
})

it('refuses examples that no report would show', async () => {
  const {status, stderr} = await gpumine(['kmeans', TABLE, '--examples', 2])
  expect([status, stderr]).toEqual([2, expect.stringContaining('--json')])
})
