import fc from 'fast-check'
import {afterAll, beforeAll, describe, expect, it} from 'vitest'
import totalsSource from '../../shaders/shared/totals.wgsl'
import {Budget} from '../../src/backends/budget.ts'
import {findAdapter} from '../../src/backends/webgpu/adapter.ts'
import {GpuChunk} from '../../src/backends/webgpu/chunk.ts'
import {Commands, foldGrid} from '../../src/backends/webgpu/commands.ts'
import {Gpu} from '../../src/backends/webgpu/gpu.ts'
import {Uploader} from '../../src/backends/webgpu/uploader.ts'
import {specialize} from '../../src/backends/webgpu/wgsl.ts'
import {addToTotal, addTotals, createTotals, exactTotal, roundToEven} from '../../src/primitives/fixed-point.ts'
import {needsBackend} from '../support/needs.ts'

describe('shader templates and grids', () => {
  it('unrolls nested loops and chooses lines', () => {
    const source =
      '//#unroll a N\n//#unroll ab 2\nx$a_$ab\n//#end\n//#end\n//#if ON\nyes\n//#else\nno\n//#end\nenable f16;'
    expect(specialize({N: 2, ON: false}, source).trim().split('\n')).toEqual([
      'enable f16;',
      'const N = 2;',
      'const ON = false;',
      'x0_0',
      'x0_1',
      'x1_0',
      'x1_1',
      'no',
    ])
  })

  it('folds any workgroup count into the limit of an axis', () => {
    fc.assert(
      fc.property(fc.integer({min: 1, max: 2 ** 30}), (count) => {
        const [x, y] = foldGrid(count)
        return x <= 65_535 && y <= 65_535 && x * y >= count && x * y < count + y
      }),
      {seed: 1},
    )
  })
})

describe('exact totals', () => {
  it('equal a BigInt sum however the values are split', () => {
    const values = fc.array(
      fc.integer({min: -(2 ** 24), max: 2 ** 24}).map((value) => value * 2 ** Math.abs(value % 40)),
    )
    fc.assert(
      fc.property(values, values, (left, right) => {
        const [first, second] = [createTotals(1), createTotals(1)]
        for (const value of left) addToTotal(first, 0, value)
        for (const value of right) addToTotal(second, 0, value)
        return exactTotal(addTotals(first, second), 0) === [...left, ...right].reduce((sum, v) => sum + BigInt(v), 0n)
      }),
      {seed: 2},
    )
  })
})

describe('the device', () => {
  needsBackend('webgpu')
  let gpu: Gpu
  beforeAll(async () => {
    const found = await findAdapter()
    if ('adapter' in found) gpu = await Gpu.open(found)
  })
  afterAll(() => gpu?.close())

  it('tiles uploaded rows, across staging buffers and blocks', async () => {
    const [width, rowCounts] = [5, [37, 1, 300]]
    const chunk = new GpuChunk({gpu, uploader: new Uploader(gpu, 1024), memory: new Budget(0)} as never, width, 338)
    let next = 1
    const blocks = rowCounts.map((rowCount, id) => {
      const cells = Float32Array.from({length: rowCount * width}, () => next++)
      return {id, rowCount, cells, dictionaries: []}
    })
    await chunk.load(blocks.slice(0, 1))
    await chunk.load(blocks.slice(1))
    const tiled = new Float32Array((await chunk.commands().finish({buffer: chunk.rows, bytes: chunk.rows.size}))[0])
    for (let row = 0; row < 338; row++) {
      const slots = Array.from({length: 8}, (_, slot) => slot)
      const found = slots.map((slot) => tiled[(((row >> 5) * 2 + (slot >> 2)) * 32 + (row % 32)) * 4 + (slot % 4)])
      expect(found).toEqual(slots.map((slot) => (slot < width ? row * width + slot + 1 : 0)))
    }
  })

  it('sums exactly, with carries and signs', async () => {
    const values = Float32Array.from({length: 6400}, (_, index) => Math.sin(index) * 2 ** (index % 63))
    values.set([0.5, 1.5, -2.5, -0.25, -(2 ** 32), 2 ** 32])
    const kernel = `
      @group(0) @binding(0) var<storage, read> values: array<f32>;
      @group(0) @binding(1) var<storage, read_write> totals: array<atomic<u32>>;
      @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
        add_to_total(0u, to_wide(values[id.x]));
        add_to_total(1u, to_wide(-abs(values[id.x])));
      }`
    const [input, totals] = [gpu.createBuffer('values', values.byteLength), gpu.createBuffer('totals', 24)]
    gpu.write(input, values)
    const bound = gpu.bind(await gpu.pipeline('sum', specialize({}, totalsSource, kernel)), [input, totals])
    const sums = new Uint32Array((await new Commands(gpu).dispatch(bound, 100).finish({buffer: totals, bytes: 24}))[0])
    const sumOf = (numbers: Float32Array) => [...numbers].reduce((sum, value) => sum + BigInt(roundToEven(value)), 0n)
    expect([exactTotal(sums, 0), exactTotal(sums, 1)]).toEqual([sumOf(values), sumOf(values.map((v) => -Math.abs(v)))])
  })

  it('binds the same buffers once, and tells their parts apart', async () => {
    const kernel = `
      @group(0) @binding(0) var<storage, read_write> count: u32;
      @compute @workgroup_size(1) fn main() { count++; }`
    const [pipeline, buffer] = [await gpu.pipeline('count', kernel), gpu.createBuffer('counts', 512)]
    const [first, second, again] = [0, 256, 256].map((offset) => gpu.bind(pipeline, [{buffer, offset, size: 4}]))
    expect(again).toBe(second)
    const commands = new Commands(gpu).dispatch(first, 1).dispatch(second, 1).dispatch(again, 1)
    const counts = new Uint32Array((await commands.finish({buffer, bytes: 512}))[0])
    expect([counts[0], counts[64]]).toEqual([1, 2])
  })

  it('names the line and column of a compile error', async () => {
    await expect(gpu.pipeline('broken', '\nfn main() { nothing(); }')).rejects.toThrow(/broken:2:13: .*nothing/)
  })
})
