import source from '../../../../shaders/kmeans/sum-moves.wgsl'
import localTotals from '../../../../shaders/shared/local-totals.wgsl'
import totalsSource from '../../../../shaders/shared/totals.wgsl'
import {TOTAL_BYTES} from '../../../algorithms/fixed-point.ts'
import {totalsPerCluster} from '../../../algorithms/kmeans/space.ts'
import {paddedRowCount} from '../chunk.ts'
import type {Commands, Read} from '../commands.ts'
import type {BoundKernel} from '../gpu.ts'
import type {GpuPoints, Shader} from './points.ts'
import {tuned} from './tuned.ts'

const ROUND_ROWS = 1024
/** The shader's list of moves takes 8 KiB of workgroup memory, and a total 8 bytes. */
const LIST_BYTES = 8 * ROUND_ROWS + 16
const LOCAL_TOTAL_COUNTS = [1000, 3000]
/** More rounds mean fewer flushes, until there are too few workgroups to fill the device. */
const MIN_WORKGROUP_COUNT = 2000

export function sumsShader({featureCount, chunk}: GpuPoints, totalCount: number): Shader {
  const room = (chunk.gpu.device.limits.maxComputeWorkgroupStorageSize - LIST_BYTES) / 8
  const localCount = LOCAL_TOTAL_COUNTS.find((count) => totalCount <= count && count <= room)
  return {
    label: 'sum-moves',
    sources: [totalsSource, ...(localCount ? [localTotals] : []), source],
    constants: {
      LOCAL: localCount !== undefined,
      LOCAL_TOTALS: localCount ?? 0,
      ROW_LANES: Math.min(32, 2 ** Math.ceil(Math.log2(featureCount))),
    },
  }
}

/** The sums of k clusters. They stay on the device, and only the rows that moved change them. */
export class ClusterSums {
  readonly totals: Read
  private readonly kernel: Promise<BoundKernel>
  private readonly workgroupCount: number

  constructor(points: GpuPoints, k: number) {
    const {chunk} = points
    const totalCount = k * totalsPerCluster(points.space)
    const allRounds = Math.ceil(chunk.rowCount / ROUND_ROWS)
    const roundCount = Math.max(1, Math.min(16, Math.floor(allRounds / tuned('SUM_GROUPS', MIN_WORKGROUP_COUNT))))
    this.workgroupCount = Math.ceil(allRounds / roundCount)
    this.totals = {buffer: chunk.buffer('cluster sums', TOTAL_BYTES * totalCount), bytes: TOTAL_BYTES * totalCount}
    this.kernel = points.bind(sumsShader(points, totalCount), [
      chunk.buffer('sum plan', Uint32Array.of(totalCount, roundCount)),
      points.byRow('assignments'),
      chunk.buffer('summed clusters', 4 * paddedRowCount(chunk.rowCount)),
      this.totals.buffer,
    ])
    this.kernel.catch(() => {})
  }

  async update(commands: Commands): Promise<void> {
    commands.dispatch(await this.kernel, this.workgroupCount)
  }
}
