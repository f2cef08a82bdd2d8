import {existsSync} from 'node:fs'
import {afterAll, describe, expect, it} from 'vitest'
import {kmeans, openFleet} from '../../../src/index.ts'
import {scratchFolder} from '../../support/cli.ts'

const scratch = scratchFolder()
const GAPS = scratch.write('gaps.csv', 'a,b,c\n1,9,1\n2,,2\n9,1,\n8,3,4\n3,7,5\n9,2,6\n')

describe('k-means on a loaded table', async () => {
  const fleet = await openFleet({backend: 'cpu'})
  afterAll(() => fleet.close())

  it.each([{missing: 'mean'}, {missing: 'drop'}, {missing: 'mean', metric: 'cosine'}] as const)(
    "gives the file's model with %j",
    async (rules) => {
      const options = {k: 2, columns: 'b,a', assignments: true, ...rules} as const
      const [{model, clusters}, expected] = [
        await (await fleet.load(GAPS)).kmeans(options),
        await kmeans(GAPS, options),
      ]
      expect([model, clusters]).toEqual([expected.model, expected.clusters])
    },
  )

  it('leaves out the rows that the load dropped, also when it reads again', async () => {
    const dataset = await fleet.load(GAPS, {missing: 'drop'})
    expect((await dataset.kmeans({k: 2, columns: 'a,b', metric: 'cosine'})).report.rows).toBe(4)
  })

  it('resumes from a checkpoint', async () => {
    const [dataset, stop] = [await fleet.load(GAPS), new AbortController()]
    const options = {k: 2, columns: 'a', restarts: 4, checkpoint: scratch.path('fit.checkpoint')}
    const onProgress = () => existsSync(options.checkpoint) && stop.abort('enough')
    await expect(dataset.kmeans({...options, signal: stop.signal, onProgress})).rejects.toBe('enough')
    const {model, report} = await dataset.kmeans(options)
    expect(report.notes).toMatchObject([{code: 'resumed'}])
    expect(model).toEqual((await dataset.kmeans({...options, checkpoint: undefined})).model)
  })
})
