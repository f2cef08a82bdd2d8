import {type Change, isRecord} from './changes.ts'

const MIN_SHARED_BYTES = 2 ** 16

export function inSharedMemory(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(inSharedMemory)
  if (isRecord(value))
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, inSharedMemory(item)]))
  if (!ArrayBuffer.isView(value)) return value
  // Posting a view would copy all of its buffer.
  if (value.byteLength < MIN_SHARED_BYTES) return (value as Uint8Array).slice()
  const memory = new SharedArrayBuffer(value.byteLength)
  new Uint8Array(memory).set(new Uint8Array(value.buffer, value.byteOffset, value.byteLength))
  return new (value.constructor as new (buffer: SharedArrayBuffer) => ArrayBufferView)(memory)
}

const sharedChanges = new WeakMap<Change, Change>()

/** A broadcast's large arrays are copied once, however many threads read them. */
export function shareChange(change: Change): Change {
  const shared = sharedChanges.get(change) ?? (inSharedMemory(change) as Change)
  sharedChanges.set(change, shared)
  return shared
}
