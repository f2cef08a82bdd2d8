// Numbers words by their bytes. A Map would need a string for every word that is read, and holds at most 2^24.
import {discard} from '../../../core/discard.ts'
import type {PackedTexts} from '../../../core/table.ts'

/** Plain data, so that it can be sent. An entry is a word within a group, such as a class. */
export interface WordEntries extends PackedTexts {
  groups: Uint32Array
}

export interface WordIndex extends WordEntries {
  /** A hash table, at most half full. A slot is an entry's hash, and its place + 1. */
  slots: Int32Array
}

export function hashOf(text: Uint8Array, start: number, end: number, group: number): number {
  let hash = Math.imul(group + 1, 0x9e3779b1)
  for (let at = start; at < end; at++) hash = Math.imul(hash ^ text[at], 0x01000193)
  hash = Math.imul(hash ^ (hash >>> 15), 0x85ebca6b)
  return hash ^ (hash >>> 13)
}

export const startOf = ({ends}: PackedTexts, place: number): number => (place > 0 ? ends[place - 1] : 0)

/** The slot that holds the word, or the empty one where it belongs. */
function slotOf(index: WordIndex, text: Uint8Array, start: number, end: number, group: number, hash: number): number {
  const {bytes, ends, groups, slots} = index
  const mask = slots.length - 2
  for (let slot = hash & mask; ; slot = (slot + 2) & mask) {
    const place = slots[slot + 1] - 1
    if (place < 0) return slot
    if (slots[slot] !== hash) continue
    let own = startOf(index, place)
    if (ends[place] - own !== end - start || groups[place] !== group) continue
    let at = start
    while (at < end && text[at] === bytes[own++]) at++
    if (at === end) return slot
  }
}

/** The place of a word of group 0, or −1. */
export function findWord(index: WordIndex, text: Uint8Array, start: number, end: number): number {
  return index.slots[slotOf(index, text, start, end, 0, hashOf(text, start, end, 0)) + 1] - 1
}

/** The array itself, or a longer copy that takes its place. */
export function withRoom<Values extends Uint8Array | Uint32Array | Float64Array>(
  values: Values,
  length: number,
): Values {
  if (length <= values.length) return values
  const longer = new (values.constructor as new (length: number) => Values)(2 * length)
  longer.set(values)
  discard(values.buffer)
  return longer
}

export class WordTable implements WordIndex {
  count = 0
  bytes: Uint8Array
  ends: Uint32Array
  groups: Uint32Array
  slots: Int32Array

  /** It grows past `expectedCount` as it must. */
  constructor(expectedCount: number) {
    const room = 2 ** Math.ceil(Math.log2(Math.max(16, expectedCount)))
    this.bytes = new Uint8Array(8 * room)
    this.ends = new Uint32Array(room)
    this.groups = new Uint32Array(room)
    this.slots = new Int32Array(4 * room)
  }

  get byteCount(): number {
    return startOf(this, this.count)
  }

  /** The entry's place. New entries get the next. */
  add(text: Uint8Array, start: number, end: number, group: number, hash: number): number {
    const slot = slotOf(this, text, start, end, group, hash)
    return this.slots[slot + 1] > 0 ? this.slots[slot + 1] - 1 : this.append(text, start, end, group, hash, slot)
  }

  /** Views of its own memory. */
  entries(): WordEntries {
    const {bytes, ends, groups, count} = this
    return {bytes: bytes.subarray(0, this.byteCount), ends: ends.subarray(0, count), groups: groups.subarray(0, count)}
  }

  /** By entry. */
  hashes(): Int32Array {
    const {slots} = this
    const hashes = new Int32Array(this.count)
    for (let slot = 0; slot < slots.length; slot += 2)
      if (slots[slot + 1] > 0) hashes[slots[slot + 1] - 1] = slots[slot]
    return hashes
  }

  /** Frees the memory at once, and leaves the table unusable. */
  release(): void {
    for (const {buffer} of [this.bytes, this.ends, this.groups, this.slots]) discard(buffer)
  }

  private append(text: Uint8Array, start: number, end: number, group: number, hash: number, slot: number): number {
    let to = this.byteCount
    const place = this.count++
    this.bytes = withRoom(this.bytes, to + end - start)
    this.ends = withRoom(this.ends, this.count)
    this.groups = withRoom(this.groups, this.count)
    for (let at = start; at < end; at++) this.bytes[to++] = text[at]
    this.ends[place] = to
    this.groups[place] = group
    this.slots[slot] = hash
    this.slots[slot + 1] = this.count
    if (4 * this.count > this.slots.length) this.spread()
    return place
  }

  private spread(): void {
    const old = this.slots
    const slots = new Int32Array(2 * old.length)
    const mask = slots.length - 2
    for (let from = 0; from < old.length; from += 2) {
      if (old[from + 1] === 0) continue
      let slot = old[from] & mask
      while (slots[slot + 1] !== 0) slot = (slot + 2) & mask
      slots[slot] = old[from]
      slots[slot + 1] = old[from + 1]
    }
    this.slots = slots
    discard(old.buffer)
  }
}
