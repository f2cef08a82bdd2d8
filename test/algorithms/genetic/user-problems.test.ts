import {describe, expect, it} from 'vitest'
import {evolveProblem} from '../../../src/algorithms/genetic/problems/user.ts'
import {gpumine, scratchFolder} from '../../support/cli.ts'
import {needsBackend} from '../../support/needs.ts'

const scratch = scratchFolder()

const BITS = "genome: {type: 'bits', length: 4}"
const MAXIMIZE = "direction: 'maximize'"
const FIRST_GENE = 'fitness: (genes) => genes[0]'

/** The first of `lines` is line 2 of the file. */
const problemFile = (lines) => scratch.write('problem.ts', `export default {\n${lines.join(',\n')}\n}`)
const evolve = (lines, options = {}) =>
  evolveProblem(problemFile(lines), {population: 320, generations: 25, ...options})
const wgsl = (body) => `wgsl: \`fn fitness() -> f32 { ${body} }\``

describe.each(['cpu', 'webgpu'])('on %s', (backend) => {
  needsBackend(backend)

  it('gives symbols as indices and returns a text', async () => {
    const lines = [
      "genome: {type: 'symbols', length: 2, alphabet: 'ACGT'}",
      MAXIMIZE,
      'fitness: (genes: Float64Array) => genes[0] - genes[1]',
      wgsl('return f32(gene(0)) - f32(gene(1));'),
    ]
    expect(await evolve(lines, {backend})).toMatchObject({best: 'TA', fitness: 3})
  })

  it("reads every kind of constant, and lets the user take the kernel's names", async () => {
    const lines = [
      "genome: {type: 'permutation', length: 3}",
      "direction: 'minimize'",
      'data: {word: 0.5, costs: [[5, 1, 9], [7, 8, 2], [3, 6, 9]], island: Int32Array.of(10, 20), many: Array(20000).fill(4)}',
      'fitness: (genes, data) => genes.reduce((sum, gene, at) => sum + data.costs[at][gene], data.word + data.island[1] + data.many[19999])',
      `wgsl: \`fn draw(at: u32) -> f32 { return data.costs[at][gene(at)]; }
       fn fitness() -> f32 { return draw(0) + draw(1) + draw(2) + data.word + f32(data.island[1]) + data.many[many_length - 1]; }\``,
    ]
    expect(await evolve(lines, {backend})).toMatchObject({best: [1, 2, 0], fitness: 30.5})
  })

  it('ranks NaN and infinite fitness last, and counts them in one note', async () => {
    const lines = [
      "genome: {type: 'integers', length: 1, min: -3, max: 0}",
      MAXIMIZE,
      'data: {bits: Uint32Array.of(0xc0000000, 0xff800000, 0x7fc00000, 0x7f800000)}',
      'fitness: (genes) => [-2, -Infinity, NaN, Infinity][genes[0] + 3]',
      wgsl('return bitcast<f32>(data.bits[gene(0) + 3]);'),
    ]
    const {best, fitness, notes, history} = await evolve(lines, {backend, generations: 0})
    expect({best, fitness, history}).toEqual({best: [-3], fitness: -2, history: {best: [-2], mean: [-2]}})
    expect(notes).toEqual([
      {code: 'invalid-fitness', message: expect.stringMatching(/^2[2-5]\d individuals had a NaN/)},
    ])
  })
})

describe('WGSL', () => {
  needsBackend('webgpu')

  it("has its compile error shown at the user's line", async () => {
    const file = problemFile([BITS, MAXIMIZE, 'wgsl: `\nfn fitness() -> f32 {\n  let x = 1.0;\n  return x + typo;\n}`'])
    const {status, stderr} = await gpumine(['ga', 'run', file, '--backend', 'webgpu'])
    expect([status, stderr]).toEqual([2, expect.stringMatching(/problem\.ts:7: WGSL: .*typo.*\n {4}return x \+ typo;/)])
  })

  it.each([
    [['wgsl: "fn score() -> f32 { return 1.0; }"'], 'fn fitness() -> f32'],
    [[FIRST_GENE], 'Add `wgsl`'],
    [['data: {target: 1}', wgsl('return 1.0;')], 'Rename'],
  ])('is asked for when it is amiss in %j', async (lines, cure) => {
    await expect(evolve([BITS, MAXIMIZE, ...lines], {backend: 'webgpu'})).rejects.toMatchObject({
      exitCode: 2,
      cure: expect.stringContaining(cure),
    })
  })
})

it("takes a table in place of the problem's own, and lets flags overrule its defaults", async () => {
  const lines = [
    "table: 'absent.csv'",
    "data: (table) => ({gains: table.numbers('gain')})",
    "genome: (data) => ({type: 'bits', length: data.gains.length})",
    MAXIMIZE,
    'fitness: (genes, data) => genes.reduce((sum, gene, at) => sum + gene * data.gains[at], 0)',
    'defaults: {elite: 3, population: 99}',
  ]
  const result = await evolve(lines, {table: scratch.write('gains.csv', 'name,gain\na,2\nb,-1\nc,5\n')})
  expect(result).toMatchObject({best: [1, 0, 1], fitness: 7, rows: 3, settings: {elite: 3, population: 320}})
})

it.each([
  [[BITS, MAXIMIZE, 'fitness: (genes) => {\nreturn genes.nothing.here\n}'], ':5: TypeError'],
  [[BITS, MAXIMIZE, 'fitness: () => {}'], 'fitness() returned nothing'],
  [[BITS, MAXIMIZE, 'fitness: () => NaN'], 'NaN or infinite for all'],
  [[BITS, MAXIMIZE, 'fitness: ) =>'], ':4: SyntaxError'],
  [[BITS, MAXIMIZE], 'has no fitness'],
  [[BITS, MAXIMIZE, wgsl('return 1.0;')], 'its fitness is in WGSL only'],
  [[BITS, "direction: 'up'", FIRST_GENE], ':3: direction must be "maximize" or "minimize"'],
  [[BITS, MAXIMIZE, 'fitnes: () => 1'], ':4: the problem has "fitnes", which is none of'],
  [["genome: {type: 'floats', length: 2}", MAXIMIZE, FIRST_GENE], ':2: genome.type must be one of'],
  [["genome: {type: 'bits', length: 0}", MAXIMIZE, FIRST_GENE], 'genome.length must be a whole number'],
  [
    ["genome: {type: 'reals', length: 2, min: [0], max: 1}", MAXIMIZE, FIRST_GENE],
    'genome.min has 1 bounds for 2 genes',
  ],
  [["genome: {type: 'integers', length: 2, min: [0, 5], max: 1}", MAXIMIZE, FIRST_GENE], 'above the max for gene 1'],
  [[BITS, MAXIMIZE, FIRST_GENE, 'data: {grid: [[1, 2], [3]]}'], ':5: data.grid must be'],
  [[BITS, MAXIMIZE, FIRST_GENE, 'data: (table) => ({a: table.numbers(1)})'], 'reads a table, and none was given'],
  [[BITS, MAXIMIZE, FIRST_GENE, "defaults: {crossover: 'blend'}"], 'blend does not fit this genome of bits'],
  [
    [
      "genome: {type: 'integers', length: 2, min: 0, max: [1, 9]}",
      MAXIMIZE,
      FIRST_GENE,
      "defaults: {mutation: 'swap'}",
    ],
    'swap does not fit',
  ],
])('refuses %j', async (lines, message) => {
  await expect(evolve(lines, {backend: 'cpu'})).rejects.toMatchObject({
    exitCode: 2,
    message: expect.stringContaining(message),
  })
})
