import {readFileSync} from 'node:fs'
import {describe, expect, it} from 'vitest'
import {shortenDecimals} from '../../../src/algorithms/kmeans/centroids-table.ts'
import {loadKMeansModel} from '../../../src/algorithms/kmeans/model-file.ts'
import {shortestDecimal} from '../../../src/core/numbers.ts'
import {convertTable, kmeans, predictKMeans} from '../../../src/index.ts'
import {serializeDocument} from '../../../src/output/model-file.ts'
import {seeded} from '../../support/backends.ts'
import {gpumineJson, repositoryPath, scratchFolder} from '../../support/cli.ts'
import {needsPython} from '../../support/needs.ts'
import {python} from '../../support/python.ts'
import {column, upTo} from './support.ts'

const scratch = scratchFolder()
const IRIS = repositoryPath('datasets/iris.csv')
const matrix = (rowCount: number, columnCount: number) => ({
  values: Float64Array.from(upTo(rowCount * columnCount), seeded(1)),
  columnCount,
})

describe('a large model', async () => {
  const [json, tensors] = [scratch.path('large.json'), scratch.path('large.safetensors')]
  const rows = matrix(400, 300)
  const options = {k: 250, init: 'random', maxIter: 2}
  const {model, clusters} = await kmeans(rows, {...options, model: json, assignments: true})
  await kmeans(rows, {...options, model: tensors})

  it('is written in pieces as the JSON that it would be whole', () => {
    expect(readFileSync(json, 'utf8') === serializeDocument(model)).toBe(true)
  })

  it('is printed in pieces by --json', async () => {
    const file = scratch.path('large.npy')
    await convertTable(rows, {output: file})
    const report = await gpumineJson(['kmeans', file, '-k', 250, '--init', 'random', '--max-iter', 2])
    expect([report.centroids.flat().length, report.shifts.length]).toEqual([250 * 300, 2])
  })

  it('predicts from .safetensors as training assigned, at about twice the size of its f32 centroids', async () => {
    expect((await predictKMeans(tensors, rows)).clusters).toEqual(clusters)
    expect(readFileSync(tensors).length).toBeLessThan(2.2 * 4 * 250 * 300)
  })

  describe('in Python', () => {
    needsPython()
    it('loads with safetensors', async () => {
      const script = `import sys, json, numpy, safetensors.numpy
found = safetensors.numpy.load_file(sys.argv[1])["centroids"]
print(json.dumps([str(found.dtype), numpy.array_equal(found, numpy.float32(json.load(open(sys.argv[2]))["centroids"]))]))`
      expect(python(script, tensors, json)).toEqual(['float32', true])
    })
  })

  it.each([
    ['cut off', (bytes: Buffer) => bytes.subarray(0, -5), 'damaged-file'],
    [
      'with a changed point',
      (bytes: Buffer) => Buffer.concat([bytes.subarray(0, -4), Buffer.alloc(4)]),
      'damaged-file',
    ],
    ["another program's", () => Buffer.from('\x08\0\0\0\0\0\0\0{}      '), 'foreign-file'],
    ['JSON under that name', () => readFileSync(json), 'foreign-file'],
  ])('is refused as .safetensors when %s', async (_, change, code) => {
    const file = scratch.write('changed.safetensors', change(readFileSync(tensors)))
    await expect(predictKMeans(file, rows)).rejects.toMatchObject({code, file})
  })
})

it('keeps the digits of timestamps in .safetensors', async () => {
  const model = scratch.path('times.safetensors')
  await kmeans(column([0, 1, 10, 11].map((second) => 1_700_000_000 + second)), {
    init: [[1_700_000_000], [1_700_000_010]],
    model,
  })
  expect((await loadKMeansModel(model)).centroids).toEqual([[1_700_000_000.5], [1_700_000_010.5]])
})

it('reads version 1 of .safetensors', async () => {
  const {clusters} = await predictKMeans(repositoryPath('test/fixtures/kmeans-v1.safetensors'), IRIS)
  expect(
    upTo(3)
      .map((cluster) => clusters.filter((found) => found === cluster).length)
      .sort((left, right) => left - right),
  ).toEqual([38, 50, 62])
})

describe('an edited model', async () => {
  const {model} = await kmeans(IRIS, {k: 3})
  const edited = (edit: (copy: typeof model) => unknown) => {
    const copy = structuredClone(model)
    edit(copy)
    return scratch.write('edited.json', JSON.stringify(copy))
  }

  it.each([
    ['a factor of 0', ({factors}) => (factors[1] = 0)],
    ['another factor', ({factors}) => (factors[1] *= 2)],
    ['a point of 1e300', ({points}) => (points[0][0] = 1e300)],
    ['a repeated column', ({columns}) => (columns[1] = columns[0])],
    ['another offset', ({narrowing}) => (narrowing[0].offset += 1)],
    ['a moved centroid', ({centroids}) => (centroids[2][3] += 0.01)],
    ['a negative size', ({sizes}) => (sizes[0] = -1)],
    ['outlier lines out of order', ({outlierLines}) => outlierLines.distances.reverse()],
  ])('is refused with %s', async (_, edit) => {
    await expect(predictKMeans(edited(edit), IRIS)).rejects.toMatchObject({code: 'damaged-file'})
  })

  it('may start a fit from its moved centroids', async () => {
    const init = edited(({centroids}) => (centroids[2][3] += 0.01))
    expect((await kmeans(IRIS, {init})).model.sizes).toEqual(model.sizes)
  })
})

describe('--init', async () => {
  const start = scratch.write('start.csv', 'a,b,c,d\n5.1,3.4,1.5,0.2\n5.9,2.8,4.3,1.3\n6.6,3,5.6,2\n')
  const {model} = await kmeans(IRIS, {init: start, maxIter: 1})

  it.each(['npy', 'parquet', 'jsonl', 'tsv.gz'])('takes centroids from .%s', async (ending) => {
    const init = scratch.path(`start.${ending}`)
    await convertTable(start, {output: init})
    expect((await kmeans(IRIS, {init, maxIter: 1})).model).toEqual(model)
  })

  it.each(['npy', 'parquet', 'jsonl', 'safetensors'])("takes gpumine's own .%s", async (ending) => {
    const init = scratch.path(`own.${ending}`)
    const first = await kmeans(IRIS, {k: 4, tol: 0, [ending === 'safetensors' ? 'model' : 'output']: init})
    expect((await kmeans(IRIS, {init})).report).toMatchObject({iterations: 1, sizes: first.report.sizes})
  })

  it('names the row and the column of a gap in a typed table', async () => {
    const init = scratch.path('gap.parquet')
    await convertTable(scratch.write('gap.csv', 'a,b,c,d\n1,2,3,4\n1,,3,4\n'), {output: init})
    await expect(kmeans(IRIS, {init})).rejects.toThrow(/row 2: column "b"/)
  })
})

it('rounds centroids by arithmetic as it would by printing', () => {
  const random = seeded(5)
  const values = upTo(20_000).map((at) => {
    const value = (random() - 0.5) * 10 ** (30 * random() - 18)
    return at % 2 ? value : Math.fround(Number(value.toPrecision(1 + (at % 7))))
  })
  const sizeOf = (value: number, at: number) => Math.abs(value) * [1, 1, 0.3, 1e-4, 0][at % 5]
  const printed = (value: number, at: number) =>
    shortestDecimal(value, (short) => Math.abs(short - value) <= Math.min(0.5, sizeOf(value, at) * 2 ** -24))
  const short = Float64Array.from(values)
  shortenDecimals(short, Float64Array.from(values, sizeOf))
  expect(values.filter((value, at) => short[at] !== printed(value, at))).toEqual([])
})
