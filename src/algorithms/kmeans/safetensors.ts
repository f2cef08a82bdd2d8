// A model as .safetensors: the header's length as a u64, the header as JSON, then the f32 tensors `centroids` and `points`.
// The model's other fields are JSON text in the header's metadata.
import {readFile} from 'node:fs/promises'
import {messageOf, systemCodeOf, UserError} from '../../core/errors.ts'
import type {Write} from '../../output/sink.ts'
import {flattened, nested} from './matrices.ts'
import {type KMeansModel, MODEL_FORMAT, STEPS_VERSION} from './types.ts'

const TENSORS = ['centroids', 'points'] as const
const LENGTH_BYTES = 8

interface Header
  extends Partial<Record<(typeof TENSORS)[number], {dtype: string; shape: number[]; data_offsets: number[]}>> {
  __metadata__?: {gpumine?: string}
}

export const isSafetensors = (target: unknown): boolean => typeof target === 'string' && /\.safetensors$/i.test(target)

export async function writeSafetensors(model: KMeansModel, write: Write): Promise<void> {
  const shape = [model.sizes.length, model.columns.length]
  const bytes = 4 * shape[0] * shape[1]
  const header: Header = {__metadata__: {gpumine: JSON.stringify({...model, centroids: undefined, points: undefined})}}
  for (const [at, name] of TENSORS.entries())
    header[name] = {dtype: 'F32', shape, data_offsets: [at * bytes, (at + 1) * bytes]}
  const text = JSON.stringify(header)
  const head = Buffer.alloc(LENGTH_BYTES + 8 * Math.ceil(Buffer.byteLength(text) / 8), ' ')
  head.writeBigUInt64LE(BigInt(head.length - LENGTH_BYTES))
  head.write(text, LENGTH_BYTES)
  await write(head)
  for (const name of TENSORS) await write(new Uint8Array(flattened(model[name], Float32Array).buffer))
}

/** The points keep the digits that an f32 centroid loses beside an offset, such as a timestamp's. */
function restoreDigits({narrowing, factors, centroids, points}: KMeansModel): void {
  for (const [feature, {offset, scale}] of narrowing.entries()) {
    if (offset === 0 && scale === 1) continue
    for (const [cluster, centroid] of centroids.entries()) {
      const fine = (points[cluster][feature] / factors[feature] || 0) / scale + offset
      const rounding = 2 ** -22 * Math.max(Math.abs(fine), Math.abs(offset), 2 ** -126)
      // A greater difference is damage, which the check of the model is to find.
      if (Math.abs(fine - centroid[feature]) <= rounding) centroid[feature] = fine
    }
  }
}

/** The document that the file holds, to be checked as one from JSON is. */
export async function readSafetensors(file: string): Promise<unknown> {
  const cure = 'Make one with `gpumine kmeans FILE --model OUT.safetensors`.'
  const bytes = await readFile(file).catch((cause) => {
    const reason = systemCodeOf(cause) === 'ENOENT' ? 'there is no such file' : messageOf(cause)
    throw new UserError(`Cannot read the k-means model ${file}: ${reason}.`, {code: 'cannot-read', file, cure, cause})
  })
  if (bytes[LENGTH_BYTES] !== '{'.charCodeAt(0)) {
    throw new UserError(`${file} is not a gpumine k-means model: it is not safetensors.`, {
      code: 'foreign-file',
      file,
      cure,
    })
  }
  try {
    const start = LENGTH_BYTES + Number(bytes.readBigUInt64LE())
    const header = JSON.parse(bytes.toString('utf8', LENGTH_BYTES, start)) as Header
    const model = JSON.parse(header.__metadata__?.gpumine ?? '{}') as KMeansModel
    if (model.format !== MODEL_FORMAT || model.version > STEPS_VERSION) return model
    for (const name of TENSORS) {
      const {dtype, shape: [k, width] = [], data_offsets: [from, to] = []} = header[name] ?? {}
      const data = bytes.subarray(start + from, start + to)
      if (dtype !== 'F32' || !(width > 0) || data.length !== 4 * k * width) throw new Error(`Its ${name} do not fit.`)
      model[name] = nested(new Float32Array(new Uint8Array(data).buffer), width)
    }
    restoreDigits(model)
    return model
  } catch (cause) {
    throw new UserError(`${file} is cut off or damaged.`, {code: 'damaged-file', file, cure, cause})
  }
}
