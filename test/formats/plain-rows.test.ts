// Plain rows of f32 and f16 must become the very cells that the f64 path makes, wherever that is done.
import {appendFileSync, statSync} from 'node:fs'
import {afterAll, beforeAll, describe, expect, it} from 'vitest'
import {Budget} from '../../src/backends/budget.ts'
import {findAdapter} from '../../src/backends/webgpu/adapter.ts'
import {GpuChunk} from '../../src/backends/webgpu/chunk.ts'
import {Gpu} from '../../src/backends/webgpu/gpu.ts'
import {Uploader} from '../../src/backends/webgpu/uploader.ts'
import {fetchCells, widenHalves} from '../../src/formats/npy/plain-rows.ts'
import {kmeans, predictKMeans} from '../../src/index.ts'
import {scratchFolder} from '../support/cli.ts'
import {needsBackend} from '../support/needs.ts'
import {blocksOf, failureOf, numberField, withSource} from './support.ts'

const scratch = scratchFolder()
const [WIDTH, ROW_COUNT] = [13, 2003]

let state = 1
const draw = () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0)

function writeNpy(name: string, items: Float32Array | Uint16Array) {
  const shape = `(${items.length / WIDTH}, ${WIDTH})`
  const header = `{'descr': '<f${items.BYTES_PER_ELEMENT}', 'fortran_order': False, 'shape': ${shape}, }`
  const start = Buffer.from(`\x93NUMPY\x01\x00\x76\x00${header.padEnd(117)}\n`, 'latin1')
  return scratch.write(name, Buffer.concat([start, new Uint8Array(items.buffer)]))
}

function halfValue(bits: number) {
  const [exponent, fraction] = [(bits >> 10) & 31, bits & 1023]
  return (bits >> 15 ? -1 : 1) * (exponent ? 1024 + fraction : 2 * fraction) * 2 ** (exponent - 25)
}

const cellsBy = <Items>(Type: {from(cells: number[]): Items}, cellAt: (row: number, slot: number) => number) =>
  Type.from(Array.from({length: ROW_COUNT * WIDTH}, (_, at) => cellAt(Math.floor(at / WIDTH), at % WIDTH)))

// Rows of zeros, of subnormals, of every size that f32 has, and of usual cells.
const anyFloat = (row: number) =>
  [0, draw() & 0x807fffff, (draw() & 0x807fffff) | (((draw() >>> 8) % 255) << 23)][row % 7]
const wild = new Float32Array(cellsBy(Uint32Array, (row) => anyFloat(row) ?? (draw() & 0x81ffffff) | 0x3e000000).buffer)
const halves = cellsBy(Uint16Array, (row) => (draw() >>> 16) & (row % 5 === 0 ? 0x83ff : 0xfbff))
const shifted = cellsBy(Float32Array, (_, slot) => (slot === 2 ? 1000 : 0) + draw() / 2 ** 30)

const fields = (offset = 0) =>
  Array.from({length: WIDTH}, (_, slot) => numberField(slot, {missing: 'error', offset: slot === 2 ? offset : 0}))
const CASES = {
  'f32 as it is': [wild, {fields: fields()}],
  'f32 for cosine': [wild, {fields: fields(), normalizedSlotCount: WIDTH}],
  'f32 for cosine, with many near records': [shifted, {fields: fields(), normalizedSlotCount: WIDTH}],
  'f32 with an offset': [shifted, {fields: fields(1001.5)}],
  'f16 as it is': [halves, {fields: fields()}],
  'f16 for cosine': [halves, {fields: fields(), normalizedSlotCount: WIDTH}],
} as const

const read = (input, plan, options = {}) =>
  withSource(input, {}, (source) => blocksOf(source, plan, {minBlockCount: 3, ...options}))
const bitsOf = (blocks) => blocks.flatMap(({cells}) => [...new Uint32Array(cells.buffer)])
const asDoubles = (items) => ({
  values: Float64Array.from(items, items instanceof Uint16Array ? halfValue : Number),
  columnCount: WIDTH,
})
const rangeOf = (blocks, slot: number) => [
  Math.min(...blocks.map(({summaries}) => summaries.mins[slot])),
  Math.max(...blocks.map(({summaries}) => summaries.maxes[slot])),
]

describe('on the host', () => {
  it.each(Object.keys(CASES))('%s', async (name) => {
    const [items, plan] = CASES[name]
    const [path, expected] = [
      writeNpy('rows.npy', items),
      await read(asDoubles(items), {...plan, fixedNarrowing: true}),
    ]
    expect(bitsOf(await read(path, plan))).toEqual(bitsOf(expected))
    const left = await read(path, plan, {leavesRowsInFile: true})
    expect(bitsOf(left)).toEqual([])
    for (const block of left) fetchCells(block.inFile, WIDTH, (block.cells = new Float32Array(block.rowCount * WIDTH)))
    expect(bitsOf(left)).toEqual(bitsOf(expected))
    for (let slot = 0; slot < WIDTH; slot++) expect(rangeOf(left, slot)).toEqual(rangeOf(expected, slot))
  })

  it('leaves only sound blocks in the file, and names a bad cell', async () => {
    const path = writeNpy('gap.npy', shifted.with(1000 * WIDTH + 12, Number.NaN))
    const plan = {fields: fields(), normalizedSlotCount: WIDTH}
    expect(await failureOf(read(path, plan, {leavesRowsInFile: true}))).toMatchObject({line: 1001, column: '13'})
    const dropping = {fields: plan.fields.map((field) => ({...field, missing: 'drop'}))}
    const blocks = await read(path, dropping, {leavesRowsInFile: true})
    expect(blocks.map(({inFile, dropped}) => [!!inFile, dropped.length])).toEqual([
      [true, 0],
      [false, 1],
      [true, 0],
    ])
  })

  it('notices a file that changed after its rows were checked', async () => {
    const path = writeNpy('changing.npy', shifted)
    const [{inFile, rowCount}] = await read(path, {fields: fields()}, {leavesRowsInFile: true})
    appendFileSync(path, 'x')
    expect(() => fetchCells(inFile, WIDTH, new Float32Array(rowCount * WIDTH))).toThrow('changed')
  })
})

describe('on the device', () => {
  needsBackend('webgpu')
  let gpu: Gpu
  beforeAll(async () => {
    const found = await findAdapter()
    if ('adapter' in found) gpu = await Gpu.open(found)
  })
  afterAll(() => gpu?.close())

  async function uploadedBits(blocks) {
    const quadCount = Math.ceil(WIDTH / 4)
    const readRows = async ({rows}) => (await chunk.commands().finish({buffer: rows, bytes: rows.size}))[0]
    const context = {
      gpu,
      uploader: new Uploader(gpu, 4096),
      memory: new Budget(0),
      kernels: {find: () => ({pass: readRows})},
    }
    const chunk = new GpuChunk(context as never, WIDTH, ROW_COUNT)
    await chunk.load(blocks)
    const words = new Uint32Array((await chunk.run('read', {})) as ArrayBuffer)
    await chunk.close()
    return [
      ...cellsBy(
        Uint32Array,
        (row, slot) => words[4 * (((row >> 5) * quadCount + (slot >> 2)) * 32 + (row & 31)) + (slot & 3)],
      ),
    ]
  }

  it.each(Object.keys(CASES))('%s', async (name) => {
    const [items, plan] = CASES[name]
    const path = writeNpy('rows.npy', items)
    const [left, inMemory] = [await read(path, plan, {leavesRowsInFile: true}), await read(path, plan)]
    expect(await uploadedBits(left.with(1, inMemory[1]))).toEqual(bitsOf(inMemory))
  })

  it('rounds twice as f64 does, for quotients on and beside halfway', async () => {
    const tiny = (row: number) => (row % 2 === 0 ? 1 : 2 ** -(110 + (row % 30)))
    const items = cellsBy(Float32Array, (row) => (1 + ((row * 7919) % 2 ** 23) / 2 ** 23) * tiny(row))
    const lengths = Float64Array.from({length: ROW_COUNT}, (_, row) => {
      const below = new Float32Array([items[row * WIDTH] / (2 + draw() / 2 ** 22)])
      const above = new Float32Array(Uint32Array.from(new Uint32Array(below.buffer), (bits) => bits + 1).buffer)
      return (items[row * WIDTH] / ((below[0] + above[0]) / 2)) * (1 + ((row % 5) - 2) * 2 ** -52)
    })
    const path = writeNpy('halfway.npy', items)
    const inFile = {file: {path, handle: path, sizeBytes: statSync(path).size}, position: 128, isHalf: false, lengths}
    const expected = cellsBy(Float32Array, (row) => items[row * WIDTH] / lengths[row])
    const block = {id: 0, rowCount: ROW_COUNT, cells: new Float32Array(), dictionaries: [], inFile}
    expect(await uploadedBits([block])).toEqual(bitsOf([{cells: expected}]))
  })

  it.each(['cpu', 'webgpu'] as const)(
    'gives k-means on %s the model of the f64 path, also when streamed',
    async (backend) => {
      const path = writeNpy('rows.npy', halves)
      const options = {k: 3, metric: 'cosine', maxIter: 4, backend} as const
      const {model} = await kmeans(asDoubles(halves), options)
      expect((await kmeans(path, options)).model).toEqual(model)
      expect((await kmeans(path, {...options, gpuMemoryBytes: 2 ** 20 + 50_000})).model).toEqual(model)
      const [fromFile, fromDoubles] = [
        await predictKMeans(model, path, {backend}),
        await predictKMeans(model, asDoubles(halves), {backend}),
      ]
      expect(fromFile.clusters).toHaveLength(ROW_COUNT)
      expect(fromFile.clusters).toEqual(fromDoubles.clusters)
    },
  )
})

it('widens every half, among like ones and among others', () => {
  const valueOf = (bits: number): number => {
    const [exponent, fraction] = [(bits >> 10) & 31, (bits & 1023) / 1024]
    const size =
      exponent === 31
        ? fraction
          ? Number.NaN
          : Infinity
        : (fraction + Math.sign(exponent)) * 2 ** (Math.max(1, exponent) - 15)
    return bits >> 15 ? -size : size
  }
  for (const step of [1, 40_503]) {
    const halves = Uint16Array.from({length: 2 ** 16}, (_, at) => at * step)
    const cells = widenHalves(new Uint8Array(halves.buffer))
    expect(halves.filter((bits, at) => !Object.is(cells[at], valueOf(bits)))).toHaveLength(0)
  }
})
