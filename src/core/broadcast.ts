// A large parameter, such as centroids or the trees so far, crosses each link once and then only by its changes. A link
// is the way to a worker or to a compute thread. Its sender knows what the other end holds, so nothing is ever asked.
import {applyChange, type Change, changeBetween, isRecord} from './changes.ts'

/** It may stand anywhere in the parameters of a pass or a map, and the kernel finds it there. */
export interface Broadcast<Value> {
  /** The same for a value and all its successors. */
  readonly $series: string
  /** Names this very value, so it can be the key of a chunk's cache. */
  readonly handle: string
  readonly value: Value
}

/** A link keeps the broadcasts that were used last, within these limits, and always those of the latest call. */
const MAX_HELD_COUNT = 64
const MAX_HELD_BYTES = 256 * 2 ** 20

// A worker may make broadcasts of its own, which meet the combiner's in its threads.
const origin = Math.random().toString(36).slice(2)
let madeCount = 0

/**
 * `value` is plain data, and nothing in it may be written to afterwards. With `previous`, a link that holds that sends
 * only a list's new items, an object's new fields, and the stretches of a typed array that differ.
 */
export function broadcast<Value>(value: Value, previous?: Broadcast<Value>): Broadcast<Value> {
  const handle = `${origin}.${++madeCount}`
  return {$series: previous?.$series ?? handle, handle, value}
}

/** A broadcast on its way. It has no `change` where the other end holds this very value. */
interface Travelling extends Omit<Broadcast<unknown>, 'value'> {
  change?: Change
}

/** A message as it crosses a link. With no broadcast in it, `content` is the message itself and `held` is absent. */
export interface Packed {
  content: unknown
  /** The series that the receiver is to keep. */
  held?: string[]
}

/** Copies only the lists and objects that lead to a broadcast. */
function replaceBroadcasts<Found>(value: unknown, replace: (found: Found) => unknown): unknown {
  if (!Array.isArray(value) && !isRecord(value)) return value
  if ('$series' in value && 'handle' in value) return replace(value as Found)
  let copy: Record<string, unknown> | undefined
  for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
    const item = (value as Record<string, unknown>)[key]
    const replaced = typeof item === 'object' ? replaceBroadcasts(item, replace) : item
    if (Object.is(replaced, item)) continue
    copy ??= (Array.isArray(value) ? [...value] : {...value}) as Record<string, unknown>
    copy[key] = replaced
  }
  return copy ?? value
}

function roughBytes(value: unknown): number {
  if (ArrayBuffer.isView(value)) return value.byteLength
  if (typeof value === 'string') return value.length
  if (typeof value !== 'object' || value === null) return 8
  return Object.values(value).reduce((sum: number, item) => sum + roughBytes(item), 0)
}

/** By the handle that they start from. Most links hold the same value, so one comparison serves all. */
const knownChanges = new WeakMap<Broadcast<unknown>, Map<string | undefined, Change>>()

function changeTo(next: Broadcast<unknown>, held?: Broadcast<unknown>): Change {
  const known = knownChanges.get(next) ?? new Map<string | undefined, Change>()
  const change = known.get(held?.handle) ?? changeBetween(held?.value, next.value)
  knownChanges.set(next, known.set(held?.handle, change))
  return change
}

/** The sending end of a link. Every message that it packs must reach the receiver, in order. */
export class BroadcastSender {
  /** By series, the least recently used first. */
  private readonly held = new Map<string, Broadcast<unknown>>()
  private readonly prepare: (change: Change) => Change

  constructor(prepare = (change: Change): Change => change) {
    this.prepare = prepare
  }

  pack(message: unknown): Packed {
    const used = new Set<string>()
    const content = replaceBroadcasts(message, (next: Broadcast<unknown>): Travelling => {
      const {$series, handle} = next
      const last = this.held.get($series)
      const change = last?.handle === handle ? undefined : this.prepare(changeTo(next, last))
      this.held.delete($series)
      this.held.set($series, change ? next : (last ?? next))
      used.add($series)
      return {$series, handle, change}
    })
    if (used.size === 0) return {content}
    this.trim(used)
    return {content, held: [...this.held.keys()]}
  }

  /** For a packed message that could not be sent. Everything then goes whole again. */
  forget(): void {
    this.held.clear()
  }

  private trim(used: ReadonlySet<string>): void {
    let [count, bytes] = [0, 0]
    for (const [series, idle] of [...this.held].reverse()) {
      if (used.has(series)) continue
      bytes += sizeOf(idle)
      if (++count > MAX_HELD_COUNT || bytes > MAX_HELD_BYTES) this.held.delete(series)
    }
  }
}

const knownSizes = new WeakMap<Broadcast<unknown>, number>()

function sizeOf(held: Broadcast<unknown>): number {
  const bytes = knownSizes.get(held) ?? roughBytes(held.value)
  knownSizes.set(held, bytes)
  return bytes
}

/** The receiving end of a link. It must unpack each message as it arrives. */
export class BroadcastReceiver {
  private readonly held = new Map<string, Broadcast<unknown>>()

  unpack({content, held}: Packed): unknown {
    if (!held) return content
    const message = replaceBroadcasts(content, ({$series, handle, change}: Travelling) => {
      if (change) this.held.set($series, {$series, handle, value: applyChange(this.held.get($series)?.value, change)})
      const found = this.held.get($series)
      if (found?.handle !== handle) throw new Error(`The broadcast ${handle} has not arrived.`)
      return found
    })
    for (const series of this.held.keys()) if (!held.includes(series)) this.held.delete(series)
    return message
  }
}
