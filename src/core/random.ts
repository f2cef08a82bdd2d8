/** Mixes 32 bits so that every input bit reaches every output bit (the finaliser of MurmurHash3). */
function mix(value: number): number {
  value = Math.imul(value ^ (value >>> 16), 0x85ebca6b)
  value = Math.imul(value ^ (value >>> 13), 0xc2b2ae35)
  return (value ^ (value >>> 16)) >>> 0
}

/** 32 random bits that depend on the keys alone. Keys are whole numbers below 2^53. */
export function hashKeys(...keys: number[]): number {
  let state = 0x9e3779b9
  for (const key of keys) state = mix(mix(state ^ key) + Math.floor(key / 2 ** 32) + 0x7f4a7c15)
  return state
}

/** A whole number from 0 to `limit` − 1 that depends on the keys alone. */
export function drawBelow(limit: number, ...keys: number[]): number {
  let bits = 0n
  for (let word = 0; word < 3; word++) bits = (bits << 32n) | BigInt(hashKeys(...keys, word))
  return Number((bits * BigInt(limit)) >> 96n)
}
