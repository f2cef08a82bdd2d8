// WebGPU does not tell how much memory is free. So with each chunk a shard also claims what its kernels will need, listens
// for a refusal, and holds the claim until they start.
import type {Gpu} from './gpu.ts'

const MEBIBYTE = 2 ** 20
/** For models, and for the chunks through which rows are streamed. Few rows claim less: twice their own size. */
const MAX_HEADROOM_BYTES = 384 * MEBIBYTE
/** A stream opens a shard for every block, which should not wait for a claim to be freed. */
const MAX_UNCLAIMED_BYTES = 16 * MEBIBYTE

export interface Need {
  rowBytes: number
  stateBytes: number
}

/** The device memory of one shard. */
export class Room {
  private readonly gpu: Gpu
  private readonly claims: GPUBuffer[] = []
  private claimedBytes = 0
  /** Of the chunks since the claims were last freed. */
  private need: Need = {rowBytes: 0, stateBytes: 0}

  constructor(gpu: Gpu) {
    this.gpu = gpu
  }

  /** Undefined where the device has no room for the chunk and all that goes with it. */
  async tryChunk<Chunk extends {close(): Promise<void>}>(more: Need, create: () => Chunk): Promise<Chunk | undefined> {
    const {gpu} = this
    const [rowBytes, stateBytes] = [this.need.rowBytes + more.rowBytes, this.need.stateBytes + more.stateBytes]
    const isSmall = rowBytes + stateBytes <= MAX_UNCLAIMED_BYTES
    const wantedBytes = isSmall ? 0 : stateBytes + Math.min(MAX_HEADROOM_BYTES, 2 * rowBytes)
    gpu.device.pushErrorScope('out-of-memory')
    const chunk = create()
    const claims: GPUBuffer[] = []
    for (let leftBytes = wantedBytes - this.claimedBytes; leftBytes > 0; leftBytes -= gpu.maxBindingBytes - 16) {
      claims.push(gpu.createBuffer('headroom', Math.min(leftBytes, gpu.maxBindingBytes - 16)))
    }
    if (await gpu.device.popErrorScope()) {
      await chunk.close()
      await gpu.free(claims)
      return undefined
    }
    this.claims.push(...claims)
    this.claimedBytes = wantedBytes
    this.need = {rowBytes, stateBytes}
    return chunk
  }

  async freeClaims(): Promise<void> {
    this.claimedBytes = 0
    this.need = {rowBytes: 0, stateBytes: 0}
    if (this.claims.length > 0) await this.gpu.free(this.claims.splice(0))
  }
}
