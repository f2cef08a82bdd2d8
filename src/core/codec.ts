// Plain data as JSON text plus binary parts. What JSON lacks becomes an object {"$": kind, "v": value}.

const ARRAY_TYPES = {
  Int8Array,
  Uint8Array,
  Int16Array,
  Uint16Array,
  Int32Array,
  Uint32Array,
  Float32Array,
  Float64Array,
  BigInt64Array,
  BigUint64Array,
}

export interface Encoded {
  json: string
  /** Views of the typed arrays themselves, not copies. Little-endian, as every platform of Node with a GPU is. */
  parts: Uint8Array[]
}

function flatten(value: unknown, parts: Uint8Array[]): unknown {
  switch (typeof value) {
    case 'string':
    case 'boolean':
      return value
    case 'number':
      if (Object.is(value, -0)) return {$: 'number', v: '-0'}
      return Number.isFinite(value) ? value : {$: 'number', v: String(value)}
    case 'bigint':
      return {$: 'bigint', v: String(value)}
    case 'undefined':
      return {$: 'undefined'}
    case 'object':
      return value && flattenObject(value, parts)
    default:
      throw new TypeError(`A ${typeof value} is not plain data.`)
  }
}

function flattenObject(value: object, parts: Uint8Array[]): unknown {
  if (Array.isArray(value)) return Array.from(value, (item) => flatten(item, parts))
  const kind = Object.prototype.toString.call(value).slice('[object '.length, -1)
  if (ArrayBuffer.isView(value) && Object.hasOwn(ARRAY_TYPES, kind)) {
    return {$: kind, v: parts.push(new Uint8Array(value.buffer, value.byteOffset, value.byteLength)) - 1}
  }
  if (kind !== 'Object') throw new TypeError(`A ${kind} is not plain data.`)
  const entries = Object.entries(value).flatMap(([key, item]) =>
    item === undefined ? [] : [[key, flatten(item, parts)]],
  )
  return Object.hasOwn(value, '$') ? {$: 'entries', v: entries} : Object.fromEntries(entries)
}

export function encode(value: unknown): Encoded {
  const parts: Uint8Array[] = []
  return {json: JSON.stringify(flatten(value, parts)), parts}
}

function revive(value: unknown, parts: readonly ArrayBuffer[]): unknown {
  if (typeof value !== 'object' || value === null) return value
  if (Array.isArray(value)) return value.map((item) => revive(item, parts))
  const object = (entries: [string, unknown][]): unknown =>
    Object.fromEntries(entries.map(([key, item]) => [key, revive(item, parts)]))
  if (!('$' in value)) return object(Object.entries(value))
  const {$: kind, v} = value as {$: string; v: never}
  if (kind === 'undefined') return undefined
  if (kind === 'number') return Number(v)
  if (kind === 'bigint') return BigInt(v)
  if (kind === 'entries') return object(v)
  if (!Object.hasOwn(ARRAY_TYPES, kind) || !Number.isInteger(v) || !parts[v])
    throw new TypeError('Unknown kind of value.')
  return new ARRAY_TYPES[kind as keyof typeof ARRAY_TYPES](parts[v])
}

/** Each typed array takes its part over as its own buffer. Throws where the text or a part is malformed. */
export function decode(json: string, parts: readonly ArrayBuffer[]): unknown {
  return revive(JSON.parse(json), parts)
}
