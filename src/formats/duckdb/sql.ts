// Pieces of SQL: quoting, and the one spelling of each type's values as text.

export const sqlText = (text: string): string =>
  text.includes('\0') ? `(${text.split('\0').map(sqlText).join(' || chr(0) || ')})` : `'${text.replaceAll("'", "''")}'`

export const sqlName = (name: string): string => `"${name.replaceAll('"', '""')}"`

/** For a function that reads files, which would take these characters for a glob. The path must be absolute. */
export const sqlPath = (path: string): string => sqlText(path.replace(/[*?[]/g, '[$&]'))

export const isFloat = (type: string): boolean => type === 'FLOAT' || type === 'DOUBLE'

export const isNumber = (type: string): boolean =>
  /^(FLOAT|DOUBLE|INTEGER|UINTEGER|U?(TINY|SMALL|BIG|HUGE)INT|DECIMAL\(\d+, ?\d+\))$/.test(type)

/** The type of a list's items, if they are numbers. */
export function numberItemOf(type: string): string | undefined {
  const item = /^(.*)\[\d*\]$/.exec(type)?.[1]
  return item && isNumber(item) ? item : undefined
}

/** JSON has no way to hold bytes, so a nested value with some keeps DuckDB's own spelling. */
const isSpelledAsJson = (type: string): boolean => /^(STRUCT|MAP|VARIANT)|\]$/.test(type) && !/\bBLOB\b/.test(type)

function timestampText(value: string, type: string): string {
  const [isNanos, isZoned] = [type.endsWith('_NS'), /TZ|ZONE/.test(type)]
  const plain = !isZoned
    ? value
    : isNanos
      ? `make_timestamp_ns(epoch_ns(${value}))`
      : `make_timestamp(epoch_us(${value}))`
  const digits = `strftime(${plain}, '%Y-%m-%dT%H:%M:%S.${isNanos ? '%n' : '%f'}')`
  const iso = `regexp_replace(${digits}, '(\\.\\d{3}(\\d{3})??)(000)+$', '\\1')${isZoned ? " || 'Z'" : ''}`
  return `CASE WHEN year(${plain}) BETWEEN 1 AND 9999 THEN ${iso} ELSE ${value}::VARCHAR END`
}

/**
 * An expression that spells a value with all its digits, as docs/tables.md says. `fromText` undoes it. `value` is
 * repeated, so it should be a column's name.
 */
export function toText(value: string, type: string): string {
  const text = `${value}::VARCHAR`
  if (isFloat(type)) return `replace(replace(${text} || ' ', '.0 ', ''), ' ', '')`
  if (type.startsWith('TIMESTAMP') && !type.endsWith(']')) return timestampText(value, type)
  if (type === 'BLOB') {
    // Older writers store strings as plain bytes.
    const isText = `NOT regexp_matches(try(decode(${value})), '^\\\\x|[\\x00-\\x08\\x0b\\x0c\\x0e-\\x1f]')`
    return `CASE WHEN ${isText} THEN try(decode(${value})) ELSE '\\x' || lower(hex(${value})) END`
  }
  const item = numberItemOf(type)
  if (item) {
    const list = `replace(replace(${text}, ' ', ''), 'NULL', 'null')`
    return isFloat(item) ? `replace(replace(${list}, '.0,', ','), '.0]', ']')` : list
  }
  return isSpelledAsJson(type) ? `${value}::JSON::VARCHAR` : text
}

export function fromText(text: string, type: string): string {
  if (type === 'BLOB') return `CASE WHEN starts_with(${text}, '\\x') THEN unhex(${text}[3:]) ELSE encode(${text}) END`
  return `CAST(${isSpelledAsJson(type) && !numberItemOf(type) ? `CAST(${text} AS JSON)` : text} AS ${type})`
}
