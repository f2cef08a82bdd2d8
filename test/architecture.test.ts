// Imports run one way. docs/architecture.md says why.
import {describe, expect, it} from 'vitest'
import {cyclesIn, importsByFile, sourceFiles} from './support/imports.ts'

/** From the top down. A file may import from its own layer and from those below. */
const LAYERS = [
  'commands/',
  'src/index.ts',
  'src/entries/',
  'src/library/',
  'src/algorithms/index.ts',
  'src/algorithms/',
  'src/primitives/',
  'src/fleet/',
  'src/worker/',
  'src/protocol/',
  'src/backends/',
  'src/table/',
  'src/formats/',
  'src/output/',
  'src/core/',
]

/** Packages that one layer alone may use. */
const OWNERS = {
  '@oclif/core': 'commands/',
  ssh2: 'src/fleet/',
  'gpu.js': 'src/backends/',
  '@observablehq/plot': 'src/output/',
}

const depthOf = (path: string) => LAYERS.findIndex((layer) => path.startsWith(layer))
const algorithmOf = (path: string) => /^src\/algorithms\/(\w+)\//.exec(path)?.[1]

function isAllowed(file: string, target: string): boolean {
  if (target in OWNERS) return file.startsWith(OWNERS[target])
  if (!/^(src|commands)\//.test(target)) return true
  if (algorithmOf(file) && algorithmOf(target)) return algorithmOf(file) === algorithmOf(target)
  return depthOf(target) >= depthOf(file)
}

const imports = [...importsByFile].flatMap(([file, targets]) => targets.map((target) => [file, target]))

describe('imports', () => {
  it('run down the layers, and never from one algorithm to another', () => {
    expect(imports.length).toBeGreaterThan(sourceFiles.length)
    expect(sourceFiles.filter((file) => depthOf(file) < 0)).toEqual([])
    expect(imports.filter(([file, target]) => !isAllowed(file, target))).toEqual([])
  })

  it('bring no file into the mathematics', () => {
    const isMathematics =
      /^src\/(algorithms|primitives)\/.*\/(fit|kernels|passes|reference|(cpu|webgpu|gpujs)\/.*)\.ts$/
    const ofMathematics = imports.filter(([file]) => isMathematics.test(file))
    expect(ofMathematics.length).toBeGreaterThan(100)
    expect(ofMathematics.filter(([, target]) => /^(node:fs|src\/(formats|table|output|fleet)\/)/.test(target))).toEqual(
      [],
    )
  })

  it('form no cycle', () => {
    expect(cyclesIn(importsByFile)).toEqual([])
    expect(cyclesIn(new Map(Object.entries({a: ['b'], b: ['c', 'd'], c: ['a'], d: []})))).toEqual([['a', 'b', 'c']])
  })

  it.each([
    ['src/backends/shard.ts', 'src/algorithms/kmeans/kernels.ts'],
    ['src/algorithms/kmeans/fit.ts', 'src/algorithms/bayes/fit.ts'],
    ['src/algorithms/kmeans/fit.ts', 'src/algorithms/index.ts'],
    ['src/core/run.ts', 'src/fleet/roster.ts'],
    ['src/library/fleet.ts', 'commands/index.ts'],
    ['src/library/fleet.ts', '@oclif/core'],
  ])('from %s of %s would be refused', (file, target) => {
    expect(isAllowed(file, target)).toBe(false)
  })
})
