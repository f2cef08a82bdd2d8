// Imports run one way. docs/architecture.md says why.
import {readdirSync, readFileSync} from 'node:fs'
import {posix} from 'node:path'
import {describe, expect, it} from 'vitest'
import {repositoryPath} from './support/cli.ts'

/** From the top down: each part, and the parts or files below it that it may import. */
const LAYERS: Record<string, string[]> = {
  commands: ['library', 'generate', 'tables', 'algorithms', 'output', 'input/limits.ts', 'input/paths.ts']
    // The two commands that need no algorithm.
    .concat('fleet/doctor.ts', 'fleet/doctor-text.ts', 'fleet/clean.ts')
    .concat('backends/webgpu/adapter.ts'),
  'index.ts': ['library', 'generate', 'tables', 'algorithms', 'fleet/doctor.ts', 'fleet/clean.ts'],
  library: ['report', 'algorithms', 'fleet/open.ts', 'fleet/waiting.ts', 'output', 'input'],
  report: ['algorithms'],
  generate: ['tables', 'output', 'input'],
  tables: ['output', 'input'],
  'job.ts': ['fleet/open.ts'],
  fleet: [
    'worker/service.ts',
    'worker/cache-files.ts',
    'protocol',
    'backends/budget.ts',
    'output/aligned-text.ts',
    'input',
  ],
  worker: ['protocol', 'backends', 'algorithms/kmeans/kernels.ts', 'algorithms/kmeans/space.ts', 'input'],
  protocol: ['backends/probe.ts', 'input'],
  backends: ['algorithms', 'user-code'],
  algorithms: ['user-code', 'output', 'input'],
  'user-code': [],
  output: [],
  input: [],
}

/** The interfaces between the parts, and text helpers. Anything may import these, and the other files directly in src/. */
const SEAMS = [
  'job.ts',
  'fleet/types.ts',
  'backends/types.ts',
  'algorithms/kernel.ts',
  'input/types.ts',
  'protocol/codec.ts',
  'output/csv.ts',
  'output/terminal-text.ts',
]

/** Packages that one part alone may use. */
const OWNERS = {'@oclif/core': 'commands', ssh2: 'fleet', 'gpu.js': 'backends', '@observablehq/plot': 'report'}

const inSource = (path: string) => path.replace(/^src\//, '')
const partOf = (path: string) => inSource(path).split('/')[0]
const isHelper = (path: string) => !inSource(path).includes('/') && !(inSource(path) in LAYERS)

function isAllowed(file: string, specifier: string): boolean {
  if (!specifier.startsWith('.')) return (OWNERS[specifier] ?? partOf(file)) === partOf(file)
  const target = inSource(posix.join(posix.dirname(file), specifier))
  if (partOf(target) === partOf(file) || SEAMS.includes(target) || isHelper(target)) return true
  if (partOf(target) === 'shaders') return ['backends', 'algorithms'].includes(partOf(file))
  return (LAYERS[partOf(file)] ?? []).some((allowed) => allowed === partOf(target) || allowed === target)
}

const files = ['commands', 'src'].flatMap((folder) =>
  readdirSync(repositoryPath(folder), {recursive: true, encoding: 'utf8'})
    .filter((name) => name.endsWith('.ts'))
    .map((name) => posix.join(folder, name)),
)
const imports = files.flatMap((file) =>
  [...readFileSync(repositoryPath(file), 'utf8').matchAll(/(?:\bfrom |\bimport ?\(?\s*)'([^']+)'/g)].map(
    ([, specifier]) => [file, specifier],
  ),
)

describe('imports', () => {
  it('run only where the layers allow', () => {
    expect(imports.length).toBeGreaterThan(files.length)
    expect(imports.filter(([file, specifier]) => !isAllowed(file, specifier))).toEqual([])
  })

  it('are allowed only downwards, and every folder has a layer', () => {
    const order = Object.keys(LAYERS)
    const upwards = order.flatMap((part, at) => LAYERS[part].filter((allowed) => order.indexOf(partOf(allowed)) <= at))
    expect(upwards).toEqual([])
    expect(files.filter((file) => !isHelper(file) && !order.includes(partOf(file)))).toEqual([])
  })

  it.each([
    ['src/algorithms/kmeans/fit.ts', '../../backends/webgpu/gpu.ts'],
    ['src/algorithms/kmeans/fit.ts', '../../fleet/roster.ts'],
    ['src/fleet/roster.ts', '../algorithms/kmeans/fit.ts'],
    ['src/core/run.ts', './fleet/roster.ts'],
    ['src/algorithms/kmeans/library.ts', '../../commands/index.ts'],
    ['src/algorithms/kmeans/library.ts', '@oclif/core'],
  ])('from %s of %s would be refused', (file, specifier) => {
    expect(isAllowed(file, specifier)).toBe(false)
  })
})
