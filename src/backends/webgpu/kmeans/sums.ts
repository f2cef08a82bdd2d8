import source from '../../../../shaders/kmeans/sum-moves.wgsl'
import localTotals from '../../../../shaders/shared/local-totals.wgsl'
import totalsSource from '../../../../shaders/shared/totals.wgsl'
import {TOTAL_BYTES} from '../../../algorithms/fixed-point.ts'
import {totalsPerCluster} from '../../../algorithms/kmeans/space.ts'
import type {Commands, Read} from '../commands.ts'
import type {BoundKernel} from '../gpu.ts'
import type {GpuPoints, Shader} from './points.ts'
import {tuned} from './tuned.ts'

const ROUND_ROWS = 1024
/** The shader's list of moves takes 8 KiB of workgroup memory, and a total 8 bytes. */
const LIST_BYTES = 8 * ROUND_ROWS + 16
const LOCAL_TOTAL_COUNTS = [1100, 3000]
/** More rounds mean fewer flushes, until there are too few workgroups to fill the device. */
const MIN_WORKGROUP_COUNT = 2000

/** All the totals lie in workgroup memory if they fit, or else those of a slice of the features, or else none. */
function sumsShader({featureCount, chunk, space}: GpuPoints, k: number): Shader {
  const room = (chunk.gpu.device.limits.maxComputeWorkgroupStorageSize - LIST_BYTES) / 8
  const lanes = Math.min(32, 2 ** Math.ceil(Math.log2(featureCount)))
  const fitting = (count: number): number | undefined => LOCAL_TOTAL_COUNTS.find((size) => count <= size && size <= room)
  const whole = fitting(k * totalsPerCluster(space))
  const localCount = whole ?? fitting(k * (lanes + 2))
  return {
    label: 'sum-moves',
    sources: [totalsSource, localTotals, source],
    constants: {
      LOCAL: localCount !== undefined,
      SLICED: localCount !== whole,
      LOCAL_TOTALS: localCount ?? 1,
      ROW_LANES: lanes,
    },
  }
}

/** The sums of k clusters. They stay on the device, and only the rows that moved change them. */
export class ClusterSums {
  readonly totals: Read
  private readonly kernel: Promise<BoundKernel>
  private readonly workgroupCount: number
  private stale?: GPUBuffer

  constructor(points: GpuPoints, k: number) {
    const {chunk} = points
    const bytes = TOTAL_BYTES * k * totalsPerCluster(points.space)
    const allRounds = Math.ceil(chunk.rowCount / ROUND_ROWS)
    const roundCount = Math.max(1, Math.min(16, Math.floor(allRounds / tuned('SUM_GROUPS', MIN_WORKGROUP_COUNT))))
    this.workgroupCount = Math.ceil(allRounds / roundCount)
    this.totals = {buffer: chunk.buffer('cluster sums', bytes), bytes, into: new ArrayBuffer(bytes)}
    this.stale = points.byRow('summed')
    const plan = chunk.buffer('sum plan', Uint32Array.of(k, roundCount))
    this.kernel = points.bind(sumsShader(points, k), [plan, points.byRow('assignments'), this.stale, this.totals.buffer])
    this.kernel.catch(() => {})
  }

  async update(commands: Commands): Promise<void> {
    if (this.stale) commands.clear(this.stale)
    this.stale = undefined
    commands.dispatch(await this.kernel, this.workgroupCount)
  }
}
