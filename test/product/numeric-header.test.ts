import {describe, expect, it} from 'vitest'
import {gpumine, scratchFolder} from '../support/cli.ts'

const scratch = scratchFolder()
const model = scratch.path('model.json')

describe('a header of numbers that training was told of', () => {
  it.each([[[]], [['--workers', 2, '--data', 'shared']]])('is known to kmeans predict with %j', async (flags) => {
    const start = scratch.write('start.csv', '0,9\n9,0\n')
    await gpumine(['kmeans', '--header', '--init', start, '--model', model], {stdin: '2019,2020\n1,8\n8,1\n'})
    const swapped = scratch.write('swapped.csv', '2020,2019\n8,1\n1,8\n')
    expect(await gpumine(['kmeans', 'predict', model, swapped, ...flags])).toMatchObject({
      stdout: 'cluster\n0\n1\n',
      stderr: expect.not.stringContaining('first row'),
    })
  })

  it('is known to bayes predict, without the label', async () => {
    await gpumine(['bayes', 'train', '--header', '--model', model], {stdin: '2019,kind\n1,a\n2,a\n8,b\n9,b\n'})
    expect((await gpumine(['bayes', 'predict', model], {stdin: '2019\n9\n1\n'})).stdout).toBe('prediction\nb\na\n')
  })
})

it('the row 1,2 stays data for a model whose columns had no names', async () => {
  await gpumine(['kmeans', '-k', 1, '--model', model], {stdin: '5,3\n7,1\n'})
  expect((await gpumine(['kmeans', 'predict', model], {stdin: '1,2\n3,4\n'})).stdout).toBe('cluster\n0\n0\n')
})
