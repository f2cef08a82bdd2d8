// A checkpoint file is one line of JSON, then the state as the protocol encodes it, then a SHA-256 of all that.
import {createHash} from 'node:crypto'
import {type FileHandle, open, rm} from 'node:fs/promises'
import {decode, encode} from '../core/codec.ts'
import {messageOf, systemCodeOf, UserError} from '../core/errors.ts'
import type {Run} from '../core/run.ts'
import {type Step, type StepOptions, stepText} from '../core/steps.ts'
import {withOutput} from './sink.ts'

const FORMAT = 'gpumine-checkpoint'
const VERSION = 1
const DIGEST_BYTES = 32
const MAX_HEADER_BYTES = 1 << 24
const PIECE_BYTES = 1 << 30

/** The default wait between saves. It grows so that saving takes at most a twentieth of the run. */
const INTERVAL_MS = 5000
const SAVE_COST_FACTOR = 20

export interface CheckpointOptions {
  /** The file to resume from and save to. */
  checkpoint?: string
  checkpointIntervalMs?: number
}

/** What must be the same for a run to resume. Leave out the fleet and the names of files. */
export interface CheckpointIdentity {
  /** The command, such as `kmeans` or `ga tsp`. */
  job: string
  /** Plain data by the name that the user knows: {'-k': 3, '--seed': 0}. */
  flags: Record<string, unknown>
  /** `Dataset` fits: load it with `{fingerprint: true}`. */
  data?: {rowCount: number; fingerprint?: string}
}

export interface Checkpoint<State> {
  /** The state to go on from, or undefined on a first run. */
  readonly resumed?: State
  /** Whether it is time to save. Always false without a file. */
  readonly isDue: boolean
  /** Saves now, whole or not at all. The state is plain data, and must not change until this resolves. */
  save(state: State): Promise<void>
  /** Removes the file. Call it once the results are safe. */
  finish(): Promise<void>
}

interface Header {
  format: string
  version: number
  job: string
  flags: Record<string, string>
  data?: CheckpointIdentity['data']
  /** The state's JSON, then each of its binary parts. */
  partBytes: number[]
}

/** Short values stay readable. Long or binary ones become a hash. */
function describeFlag(value: unknown): string {
  const {json, parts} = encode(value)
  if (parts.length === 0 && json.length <= 200) return typeof value === 'number' ? String(value) : json
  const hash = createHash('sha256').update(json)
  for (const part of parts) hash.update(part)
  return `hash ${hash.digest('hex').slice(0, 16)}`
}

/** Without the paths of files. What those hold shows in the data's fingerprint. */
function stepFlags(steps: readonly Step[]): Record<string, string> {
  const pathless = (step: Step): Step =>
    'join' in step ? {...step, join: 'FILE'} : 'apply' in step ? {apply: {}} : step
  return Object.fromEntries(steps.map((step, at) => [`step ${at + 1}`, stepText(pathless(step))]))
}

function differences(saved: Header, wanted: Omit<Header, 'partBytes'>): string[] {
  if (saved.job !== wanted.job) return [`it is from \`gpumine ${saved.job}\`, not \`gpumine ${wanted.job}\``]
  const found = Object.keys({...saved.flags, ...wanted.flags})
    .filter((name) => saved.flags[name] !== wanted.flags[name])
    .map((name) => `${name} was ${saved.flags[name] ?? 'not given'} and is now ${wanted.flags[name] ?? 'not given'}`)
  if (saved.data?.rowCount !== wanted.data?.rowCount) {
    found.push(`the data had ${saved.data?.rowCount ?? 0} rows and now has ${wanted.data?.rowCount ?? 0}`)
  } else if (saved.data?.fingerprint !== wanted.data?.fingerprint) {
    found.push('the data has as many rows, but other values or another order')
  }
  return found
}

async function readExactly(handle: FileHandle, position: number, byteCount: number): Promise<Uint8Array<ArrayBuffer>> {
  const bytes = new Uint8Array(byteCount)
  for (let done = 0; done < byteCount; ) {
    const {bytesRead} = await handle.read(bytes, done, Math.min(PIECE_BYTES, byteCount - done), position + done)
    if (bytesRead === 0) break
    done += bytesRead
  }
  return bytes
}

async function readState(handle: FileHandle, file: string, wanted: Omit<Header, 'partBytes'>): Promise<unknown> {
  const refusal = (code: string, problem: string, cure: string): UserError =>
    new UserError(`${file} ${problem}.`, {code, file, cure})
  const damaged = (): UserError => refusal('damaged-file', 'is cut off or damaged', 'Remove it to start afresh.')
  const {size} = await handle.stat()
  // As `mktemp` leaves it.
  if (size === 0) return undefined
  const head = Buffer.from((await readExactly(handle, 0, Math.min(size, MAX_HEADER_BYTES))).buffer)
  if (!head.toString('utf8', 0, 64).startsWith(`{"format":"${FORMAT}"`)) {
    throw refusal(
      'foreign-file',
      'is not a gpumine checkpoint',
      'Give --checkpoint a path of its own. This file is unchanged.',
    )
  }
  const line = head.subarray(0, head.indexOf('\n') + 1)
  let header: Header
  try {
    header = JSON.parse(line.toString())
  } catch {
    throw damaged()
  }
  if (header.version > VERSION) throw refusal('newer-file', 'was written by a newer gpumine', 'Upgrade gpumine.')
  const {partBytes} = header
  if (!Array.isArray(partBytes) || !partBytes.every((count) => Number.isInteger(count) && count >= 0)) throw damaged()
  if (partBytes.reduce((sum, count) => sum + count, line.length + DIGEST_BYTES) !== size) throw damaged()

  const hash = createHash('sha256').update(line)
  const parts: ArrayBuffer[] = []
  let position = line.length
  for (const byteCount of partBytes) {
    const part = await readExactly(handle, position, byteCount)
    hash.update(part)
    parts.push(part.buffer)
    position += byteCount
  }
  if (!hash.digest().equals(await readExactly(handle, position, DIGEST_BYTES))) throw damaged()
  const found = differences(header, wanted)
  if (found.length === 0) return decode(Buffer.from(parts[0]).toString(), parts.slice(1))
  throw refusal(
    'checkpoint-mismatch',
    `belongs to another run: ${found.join('; ')}`,
    'Repeat the first command to resume it. To start afresh, remove the file or name another.',
  )
}

async function resume(file: string, wanted: Omit<Header, 'partBytes'>): Promise<unknown> {
  let handle: FileHandle | undefined
  try {
    handle = await open(file)
    if (!(await handle.stat()).isFile()) throw new Error('it is not a regular file')
    return await readState(handle, file, wanted)
  } catch (cause) {
    if (cause instanceof UserError) throw cause
    if (systemCodeOf(cause) === 'ENOENT') return undefined
    const details = {code: 'cannot-read', file, cause, cure: 'Choose another path.'}
    throw new UserError(`Cannot read the checkpoint ${file}: ${messageOf(cause)}.`, details)
  } finally {
    await handle?.close()
  }
}

/**
 * Reads the checkpoint if there is one, and refuses one of another run. In the loop:
 * `if (checkpoint.isDue) await checkpoint.save(state)`. The first save is due at once, so a wrong path fails early.
 */
export async function openCheckpoint<State>(
  {checkpoint: file, checkpointIntervalMs, steps = []}: CheckpointOptions & StepOptions,
  {job, flags, data}: CheckpointIdentity,
  run: Run,
): Promise<Checkpoint<State>> {
  if (file === undefined) return {isDue: false, save: async () => {}, finish: async () => {}}
  if (file === '-' || file === '') {
    throw new UserError('--checkpoint needs a file that can be read back.', {code: 'bad-flag', cure: 'Name a file.'})
  }
  const given = Object.entries({...flags, ...stepFlags(steps)}).filter(([, value]) => value !== undefined)
  const identity = {
    format: FORMAT,
    version: VERSION,
    job,
    flags: Object.fromEntries(given.map(([name, value]) => [name, describeFlag(value)])),
    data: data && {rowCount: data.rowCount, fingerprint: data.fingerprint},
  }
  const resumed = (await resume(file, identity)) as State | undefined
  if (resumed !== undefined) run.note('resumed', `Resuming from ${file}.`)
  let dueMs = 0
  return {
    resumed,
    get isDue(): boolean {
      return performance.now() >= dueMs
    },
    async save(state: State): Promise<void> {
      const startedMs = performance.now()
      const {json, parts} = encode(state)
      const body = [Buffer.from(json), ...parts]
      const header: Header = {...identity, partBytes: body.map(({length}) => length)}
      const hash = createHash('sha256')
      await withOutput(file, async (write) => {
        for (const piece of [`${JSON.stringify(header)}\n`, ...body]) {
          hash.update(piece)
          await write(piece)
        }
        await write(hash.digest())
      })
      const nowMs = performance.now()
      dueMs = nowMs + (checkpointIntervalMs ?? Math.max(INTERVAL_MS, SAVE_COST_FACTOR * (nowMs - startedMs)))
    },
    finish: () => rm(file, {force: true}),
  }
}
