/** An i64 holds this many 48-bit values twice over. Short calls also let V8 swap in optimised code early. */
export const BATCH_ROWS = 2 ** 14

export function inBatches(start: number, end: number, sweep: (from: number, to: number) => void): void {
  for (let from = start; from < end; from += BATCH_ROWS) sweep(from, Math.min(end, from + BATCH_ROWS))
}
