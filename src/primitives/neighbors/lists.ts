/** The rows that were found for each query of a batch, best first. */
export interface Lists {
  /** Query q has the entries from ends[q − 1] to ends[q]. */
  ends: Uint32Array
  /** Two words an entry: the row, then the key of its score. As a u64 an entry sorts by score, then by row. */
  entries: Uint32Array
  /** The most entries that a list may hold. */
  k: number
  /** How many chunks took part. */
  chunkCount?: number
}

export const startOf = ({ends}: Lists, query: number): number => (query === 0 ? 0 : ends[query - 1])

export const emptyLists = (queryCount: number, k: number): Lists => ({
  ends: new Uint32Array(queryCount),
  entries: new Uint32Array(),
  k,
})

/** The k best of both. */
export function mergeLists(left: Lists, right: Lists): Lists {
  const chunkCount = (left.chunkCount ?? 1) + (right.chunkCount ?? 1)
  if (left.entries.length === 0) return {...right, chunkCount}
  if (right.entries.length === 0) return {...left, chunkCount}
  const {k, entries: first} = left
  const second = right.entries
  const ends = new Uint32Array(left.ends.length)
  const entries = new Uint32Array(Math.min(first.length + second.length, 2 * k * ends.length))
  let end = 0
  for (let query = 0; query < ends.length; query++) {
    let inFirst = 2 * startOf(left, query)
    let inSecond = 2 * startOf(right, query)
    const firstEnd = 2 * left.ends[query]
    const secondEnd = 2 * right.ends[query]
    const last = end + Math.min(2 * k, firstEnd - inFirst + secondEnd - inSecond)
    while (end < last) {
      const takesFirst =
        inSecond === secondEnd ||
        (inFirst < firstEnd && (first[inFirst + 1] - second[inSecond + 1] || first[inFirst] - second[inSecond]) < 0)
      entries[end++] = takesFirst ? first[inFirst++] : second[inSecond++]
      entries[end++] = takesFirst ? first[inFirst++] : second[inSecond++]
    }
    ends[query] = end / 2
  }
  return {ends, entries: entries.subarray(0, end), k, chunkCount}
}

/** The lists of the queries from `from` up to `to`. */
export function sliceLists(lists: Lists, from: number, to: number): Lists {
  const start = startOf(lists, from)
  const ends = lists.ends.subarray(from, to).map((end) => end - start)
  return {ends, entries: lists.entries.subarray(2 * start, 2 * startOf(lists, to)), k: lists.k}
}

export function joinLists(parts: readonly Lists[], k: number): Lists {
  const ends = new Uint32Array(parts.reduce((sum, part) => sum + part.ends.length, 0))
  const entries = new Uint32Array(parts.reduce((sum, part) => sum + part.entries.length, 0))
  let [query, start] = [0, 0]
  for (const part of parts) {
    for (const end of part.ends) ends[query++] = start + end
    entries.set(part.entries, 2 * start)
    start += part.entries.length / 2
  }
  return {ends, entries, k}
}
