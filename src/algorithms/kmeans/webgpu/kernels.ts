import potentialsSource from '../../../../shaders/kmeans/potentials.wgsl'
import localTotals from '../../../../shaders/shared/local-totals.wgsl'
import totalsSource from '../../../../shaders/shared/totals.wgsl'
import type {GpuChunk} from '../../../backends/webgpu/chunk.ts'
import {TOTAL_BYTES, totalAsNumber} from '../../../primitives/fixed-point.ts'
import {gatherSlots} from '../../../primitives/gather.ts'
import type {Shader} from '../../../primitives/nearest/webgpu/points.ts'
import {type GpuSearch, gpuSearchOf} from '../../../primitives/nearest/webgpu/search.ts'
import {type KMeansEngine, kmeansKernels} from '../engine-kernels.ts'
import {type ChoiceParameters, type KMeansPartial, MAX_TRIAL_COUNT} from '../kernels.ts'
import {chooseCandidates} from './choose.ts'
import {ClusterSums} from './sums.ts'

const POTENTIALS: Shader = {
  label: 'potentials',
  sources: [totalsSource, localTotals, potentialsSource],
  constants: {TRIALS: MAX_TRIAL_COUNT},
}

/** The rows of one workgroup. */
const POTENTIAL_ROWS = 2048

export class GpuEngine implements KMeansEngine {
  readonly search: GpuSearch

  constructor(search: GpuSearch) {
    this.search = search
    void search.points.compile(POTENTIALS)
  }

  async step(centroids: Float32Array): Promise<KMeansPartial> {
    const {search} = this
    const {points} = search
    const sums = ClusterSums.of(points, centroids.length / points.featureCount)
    const assigner = search.assignerFor(centroids, sums)
    let commands = points.chunk.commands()
    await search.assign(centroids, async () => {
      commands = await assigner.begin(centroids)
      return 0
    })
    await sums.update(commands)
    const {results, runOffCount} = await assigner.finish(commands, sums.totals)
    return {totals: new Uint32Array(results[0]), runOffCount}
  }

  async potentials(trials: Float32Array, scale: number): Promise<number[][]> {
    const {points} = this.search
    const {chunk} = points
    const stride = 1 + MAX_TRIAL_COUNT
    const bytes = TOTAL_BYTES * stride * chunk.blocks.length
    const {plan, pieces, totals} = chunk.cached('kmeans.potentials', points.shapeKey, () => {
      const listed = chunk.blocks.flatMap(({start, rowCount}, block) =>
        Array.from({length: Math.ceil(rowCount / POTENTIAL_ROWS)}, (_, piece) => [
          start + piece * POTENTIAL_ROWS,
          start + Math.min(rowCount, (piece + 1) * POTENTIAL_ROWS),
          block,
          0,
        ]),
      )
      return {
        plan: chunk.buffer('trials', 16 * (1 + MAX_TRIAL_COUNT * points.quadCount)),
        pieces: chunk.buffer('pieces', Uint32Array.from(listed.flat())),
        totals: chunk.buffer('potentials', bytes),
      }
    })
    // Any bits but 0 say that there are trials.
    chunk.gpu.write(plan, Float32Array.of(scale, trials.length))
    chunk.gpu.write(plan, points.padded(trials), 16)
    const kernel = await points.bind(POTENTIALS, [plan, pieces, points.byRow('costs'), totals])
    const [read] = await chunk
      .commands()
      .clear(totals)
      .dispatch(kernel, pieces.size / 16)
      .finish({buffer: totals, bytes})
    const words = new Uint32Array(read)
    const length = 1 + trials.length / points.featureCount
    return chunk.blocks.map((_, block) =>
      Array.from({length}, (_, column) => totalAsNumber(words, block * stride + column)),
    )
  }

  gather(rows: Uint32Array): Promise<Float32Array> {
    const {chunk, space} = this.search.points
    return gatherSlots(chunk, rows, space.slots)
  }

  choose(parameters: ChoiceParameters): Promise<number[]> {
    return chooseCandidates(this.search.points.chunk, parameters)
  }
}

export const kernels = kmeansKernels((chunk: GpuChunk, space) => new GpuEngine(gpuSearchOf(chunk, space)))
