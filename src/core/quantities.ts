// Numbers as people type them. Text that is no such quantity gives NaN.

export const parseNumber = (text: string): number => (text.trim() === '' ? Number.NaN : Number(text))

/** Takes 1e6, 10M and 20k too. */
export const parseScaled = (text: string): number => parseNumber(text.replace(/k$/i, 'e3').replace(/M$/, 'e6'))

/** MB is 10^6 and MiB is 2^20. */
export function parseBytes(text: string): number {
  const [, amount, prefix = '', binary] = /^([\d.]+)\s*(?:([kmgt])(i)?)?b?$/i.exec(text) ?? []
  return Math.round(Number(amount) * (binary ? 1024 : 1000) ** ['', 'k', 'm', 'g', 't'].indexOf(prefix.toLowerCase()))
}

const UNIT_MS: Record<string, number> = {ms: 1, s: 1000, m: 60_000, h: 3_600_000}

/** A bare number is seconds. */
export function parseMs(text: string): number {
  const [, amount, unit = 's'] = /^([\d.]+)\s*(ms|s|m|h)?$/.exec(text) ?? []
  return Number(amount) * UNIT_MS[unit]
}

/** `spam=0.2,ham=0.8`. A name may hold commas and equals signs: a pair ends where `=NUMBER` meets a comma or the end. */
export function parseShares(text: string): Record<string, number> | undefined {
  const pairs = [...text.matchAll(/(.*?)=\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*(?:,\s*|$)/gisy)]
  const shares = Object.fromEntries(pairs.map(([, name, share]) => [name, Number(share)]))
  const isWhole = pairs.length > 0 && pairs.map(([pair]) => pair).join('') === text
  return isWhole && Object.keys(shares).length === pairs.length ? shares : undefined
}
