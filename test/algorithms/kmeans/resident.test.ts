import {describe, expect, it} from 'vitest'
import {ALL_KERNELS} from '../../../src/algorithms/index.ts'
import {measureGeometry} from '../../../src/algorithms/kmeans/geometry.ts'
import {descend} from '../../../src/algorithms/kmeans/lloyd.ts'
import {devicePass, residentPass} from '../../../src/algorithms/kmeans/resident.ts'
import {Seeding} from '../../../src/algorithms/kmeans/seeding.ts'
import {Run} from '../../../src/core/run.ts'
import {withFleet} from '../../../src/fleet/job.ts'
import {seeded} from '../../support/backends.ts'
import {needsBackend} from '../../support/needs.ts'
import {upTo} from './support.ts'

const [ROW_COUNT, FEATURE_COUNT, K] = [900, 67, 256]

describe('centroids that stay on the device', () => {
  needsBackend('webgpu')

  it.each([
    {metric: 'euclidean', weightSlot: undefined, standardize: true},
    {metric: 'cosine', weightSlot: FEATURE_COUNT, standardize: false},
  ] as const)("move to the bit as the combiner's do: $metric", (rules) =>
    withFleet(ALL_KERNELS, {backend: 'webgpu'}, async (fleet) => {
      const random = seeded(1)
      const columnCount = FEATURE_COUNT + 1
      // Columns of both signs and of every size, one constant and one nearly empty. The last is the weight.
      const cell = (column: number) => {
        if (column === FEATURE_COUNT) return random() ** 4
        if (column === 5) return Number(random() < 0.01) * 1e-36
        return column === 3 ? 0 : (random() ** 5 - 0.1) * 10 ** -((column % 4) ** 2)
      }
      const values = Float32Array.from(upTo(ROW_COUNT * columnCount), (at) => cell(at % columnCount))
      const table = await fleet.openTable({values, columnCount}, {}, new Run())
      const fields = upTo(columnCount).map(
        (column) => ({kind: 'number', column, offset: 0, scale: 1, missing: 'error'}) as const,
      )
      const dataset = await table.load({fields, fixedNarrowing: true}, {operationsPerRow: 1e9})
      const slots = upTo(FEATURE_COUNT)
      const geometry = await measureGeometry(dataset, {names: slots.map(String), slots, ...rules})
      // Some centroids are alike, so their clusters start empty.
      const centroids = Float64Array.from(
        upTo(K).flatMap((cluster) => slots.map((slot) => values[(cluster % 250) * columnCount + slot])),
      )

      async function fit(change: (pass: object, count: number) => unknown) {
        const names: string[] = []
        const pass = async (pass, parameters) => change(pass, names.push(pass.name)) ?? dataset.pass(pass, parameters)
        const stopping = {maxIterations: 4, tolerance: 0}
        const solution = await descend({...dataset, pass}, geometry, {centroids, shifts: []}, stopping, () => {})
        return {solution: {...solution, centroids: solution.centroids.join()}, names}
      }
      const [resident, combined] = [await fit(() => {}), await fit((pass) => (pass === devicePass ? '' : undefined))]
      expect(resident.names).toContain('kmeans.farthest')
      expect([resident, combined].map(({names}) => names.includes('kmeans.step'))).toEqual([false, true])
      expect(resident.solution).toEqual(combined.solution)
      const lost = await fit((pass, count) => (pass === residentPass && count > 4 ? {isLost: true} : undefined))
      expect(lost.solution).toEqual(combined.solution)
      const seeds = async (device?: string) => {
        const pass = async (pass, parameters) =>
          (pass === devicePass ? device : undefined) ?? dataset.pass(pass, parameters)
        return (await new Seeding({...dataset, pass}, geometry, [1], new Run()).plusPlus(80)).join()
      }
      if (rules.metric === 'cosine') expect(await seeds()).toBe(await seeds(''))
      // Two fits on the same rows take each other's state.
      for (const {solution} of await Promise.all([fit(() => {}), fit(() => {})]))
        expect(solution).toEqual(combined.solution)
    }),
  )
})
