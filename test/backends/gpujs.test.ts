import {afterAll, describe, expect, it} from 'vitest'
import {deviceOf, findContext} from '../../src/backends/gpujs/context.ts'
import {GpuJs, tilesOf} from '../../src/backends/gpujs/gpujs.ts'
import {gpumine, gpumineJson, repositoryPath} from '../support/cli.ts'

const IRIS = repositoryPath('datasets/iris.csv')
const NO_DISPLAY = {env: {DISPLAY: undefined}}

describe.runIf(process.platform === 'linux')('the gpujs backend with no display', () => {
  it('works, and says that it runs on the CPU and why', async () => {
    const report = await gpumineJson(['kmeans', IRIS, '-k', 3, '--backend', 'gpujs'], NO_DISPLAY)
    expect(report.workers).toMatchObject([{backend: 'gpujs', device: 'GPU.js cpu mode'}])
    expect(report.warnings).toContainEqual({
      code: 'software-adapter',
      message: expect.stringContaining('the package gl'),
    })
    expect(report.centroids).toEqual((await gpumineJson(['kmeans', IRIS, '-k', 3, '--backend', 'cpu'])).centroids)
  })

  it('does not pass for a GPU', async () => {
    const result = await gpumine(['bayes', 'train', IRIS, '--backend', 'gpujs', '--require-gpu'], NO_DISPLAY)
    expect(result).toMatchObject({
      status: 1,
      stdout: '',
      stderr: expect.stringContaining('--require-gpu cannot be met'),
    })
  })
})

describe('GPU.js, in the best mode that it gets here', () => {
  const found = findContext()
  const gpuJs = new GpuJs('context' in found ? found.context : undefined)
  afterAll(() => gpuJs.close())
  const source = `function (grid) {
    let sum = 0;
    for (let x = 0; x < this.constants.width; x++) sum += grid[this.thread.x][x];
    return sum;
  }`
  const rowSums = (values: Float32Array, width: number) =>
    gpuJs.run({source, constants: {width}}, values.length / width, {values, width})

  it('knows the name of its renderer', () => {
    expect(deviceOf(found).device).toMatch('context' in found ? /headlessgl mode on (?!an unknown)/ : /cpu mode/)
  })

  it('loops past 1,000 turns, and takes grids of changing height', () => {
    for (const height of [1, 7, 3]) {
      const values = new Float32Array(1500 * height).map((_, at) => Math.floor(at / 1500) + 1)
      expect([...rowSums(values, 1500)]).toEqual(Array.from({length: height}, (_, row) => 1500 * (row + 1)))
    }
  })

  it('refuses a grid past 2^24 elements, and reads its last element in tiles', () => {
    const [height, width] = [2 ** 18 + 3, 64]
    const values = new Float32Array(height * width).fill(5, -1)
    expect(() => rowSums(values, width)).toThrow('GPU.js reads at most')
    const sums = tilesOf(height, width).flatMap(({first, count}) => [
      ...rowSums(values.subarray(first * width, (first + count) * width), width),
    ])
    expect([sums.length, sums.indexOf(5)]).toEqual([height, height - 1])
  })
})
