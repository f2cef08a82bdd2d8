// What turns one value of plain data into the next. Parts that are the same object in both are taken to be unchanged.

export type Change =
  | {whole: unknown}
  /** A list keeps its first items. */
  | {keptCount: number; added: unknown[]}
  /** Null for a field that stays. */
  | {fields: Record<string, Change | null>}
  /** A typed array, as 32-bit words: pairs of a start and an end, and those stretches' words end to end. */
  | {stretches: Uint32Array; words: Int32Array}

/** A shorter run of equal words costs less to send than to leave out. */
const MIN_GAP_WORDS = 8

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype

const wordsOf = ({buffer, byteOffset, byteLength}: ArrayBufferView): Int32Array =>
  new Int32Array(buffer, byteOffset, byteLength / 4)

function changedWords(before: ArrayBufferView, after: ArrayBufferView): Change {
  const isAlike = before.constructor === after.constructor && before.byteLength === after.byteLength
  if (!isAlike || [before.byteOffset, after.byteOffset, after.byteLength].some((bytes) => bytes % 4 > 0)) {
    return {whole: after}
  }
  const [old, next] = [wordsOf(before), wordsOf(after)]
  const bounds: number[] = []
  let wordCount = 0
  for (let at = 0; at < next.length; at++) {
    if (old[at] === next[at]) continue
    const start = at
    let end = at + 1
    for (; at < next.length && at < end + MIN_GAP_WORDS; at++) if (old[at] !== next[at]) end = at + 1
    at = end
    bounds.push(start, end)
    wordCount += end - start
    if (wordCount + bounds.length > 0.75 * next.length) return {whole: after}
  }
  const words = new Int32Array(wordCount)
  for (let pair = 0, filled = 0; pair < bounds.length; pair += 2) {
    words.set(next.subarray(bounds[pair], bounds[pair + 1]), filled)
    filled += bounds[pair + 1] - bounds[pair]
  }
  return {stretches: Uint32Array.from(bounds), words}
}

export function changeBetween(before: unknown, after: unknown): Change {
  if (ArrayBuffer.isView(before) && ArrayBuffer.isView(after)) return changedWords(before, after)
  if (Array.isArray(before) && Array.isArray(after)) {
    const sharedCount = Math.min(before.length, after.length)
    let keptCount = 0
    while (keptCount < sharedCount && Object.is(before[keptCount], after[keptCount])) keptCount++
    return {keptCount, added: after.slice(keptCount)}
  }
  if (!isRecord(before) || !isRecord(after)) return {whole: after}
  const changeOf = (key: string): Change | null =>
    Object.is(before[key], after[key]) ? null : changeBetween(before[key], after[key])
  return {fields: Object.fromEntries(Object.keys(after).map((key) => [key, changeOf(key)]))}
}

/** `before` stays as it is, since an earlier call may still be reading it. */
export function applyChange(before: unknown, change: Change): unknown {
  if ('added' in change) return (before as unknown[]).slice(0, change.keptCount).concat(change.added)
  if ('fields' in change) {
    const old = before as Record<string, unknown>
    const fields = Object.entries(change.fields)
    return Object.fromEntries(fields.map(([key, own]) => [key, own ? applyChange(old[key], own) : old[key]]))
  }
  // Asked in this way round, because an undefined `whole` does not travel.
  if (!('stretches' in change)) return change.whole
  const {stretches, words} = change
  const after = (before as Int32Array).slice()
  const target = wordsOf(after)
  for (let pair = 0, taken = 0; pair < stretches.length; pair += 2) {
    const length = stretches[pair + 1] - stretches[pair]
    target.set(words.subarray(taken, taken + length), stretches[pair])
    taken += length
  }
  return after
}
