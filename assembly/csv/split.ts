// Finds the cells of one record, 64 bytes at a time.
//
// A quote opens a cell only as its first byte after padding. Cell i is the bytes after cellEnds[i] up to
// cellEnds[i + 1], padding and quotes included. The text is followed by a line feed and 64 readable bytes.

export const RECORD = 0
export const BLANK = 1
/** The record may go on past the text that is in memory. */
export const INCOMPLETE = 2
export const OPEN_QUOTE = 3
export const TOO_LONG = 4
/** A comment, or the header again. */
export const SKIPPED = 5

const LINE_FEED: u32 = 10
const RETURN: u32 = 13
/** It equals no byte, and in a vector it finds only the line feeds. */
const NO_QUOTE: u32 = 256 + LINE_FEED

export let splitState = RECORD
export let cellCount = 0
/** Line ends passed since the caller last set this. */
export let lineCount = 0
export let cellEnds: u32 = 0
export let delimiter: u32 = 0
export let quote: u32 = 0

let mostEndsBytes: u32 = 0
let textEnd: u32 = 0
let isFinal = false
let maxRecordBytes: u32 = 0
let otherDelimiter: u32 = 0
let mergesRuns = false

// V8 rebuilds a vector constant at every use, so these are loaded.
const SPLATS = memory.data(96, 16)

export function setDelimiter(first: u32, second: u32, runs: bool): void {
  delimiter = first
  otherDelimiter = second
  mergesRuns = runs
  v128.store(SPLATS, i8x16.splat(<i8>first))
  v128.store(SPLATS, i8x16.splat(<i8>second), 16)
  v128.store(SPLATS, i8x16.splat(<i8>LINE_FEED), 32)
  v128.store(SPLATS, i8x16.splat(<i8>RETURN), 48)
}

/** Inside a quoted cell a quote is doubled, or else comes after `escape`, which is the quote itself where there is none. */
export function setQuote(byte: u32, escape: u32): void {
  quote = byte
  v128.store(SPLATS, i8x16.splat(<i8>byte), 64)
  v128.store(SPLATS, i8x16.splat(<i8>escape), 80)
}

/** `ends` has room for a group of records, and then for twice `maxCellCount` + 80 words. */
export function setText(end: u32, final: bool, ends: u32, maxCellCount: u32, maxBytes: u32): void {
  textEnd = end
  isFinal = final
  cellEnds = ends
  mostEndsBytes = 4 * maxCellCount + 8
  maxRecordBytes = maxBytes
  store<u8>(end, LINE_FEED)
}

export function isPadding(byte: u32): bool {
  return byte == 32 || byte == 9
}

export function trimmedStart(start: u32, end: u32): u32 {
  while (start < end && isPadding(load<u8>(start))) start++
  return start
}

export function trimmedEnd(start: u32, end: u32): u32 {
  while (start < end && isPadding(load<u8>(end - 1))) end--
  return end
}

export function setCellEnds(address: u32): void {
  cellEnds = address
}

function isDelimiter(byte: u32): bool {
  return byte == delimiter || byte == otherDelimiter
}

function isQuote(at: u32): bool {
  return <u32>load<u8>(at) == quote
}

function isLineEnd(byte: u32): bool {
  return byte == LINE_FEED || byte == RETURN
}

function isAllPadding(start: u32, end: u32): bool {
  while (start < end && isPadding(load<u8>(start))) start++
  return start == end
}

/** Delimiters and padding alone. Empty quotes count too, but for a lone "", which is how one missing cell is written. */
function isBlank(start: u32, end: u32): bool {
  for (let at = start; at < end; at++) {
    const byte = <u32>load<u8>(at)
    if (byte == quote && cellCount > 1 && isQuote(at + 1) && !isQuote(at + 2)) at++
    else if (!isPadding(byte) && !isDelimiter(byte) && byte != 26) return false
  }
  return true
}

function afterLineEnd(at: u32): u32 {
  return min(at + 1 + u32(load<u16>(at) == ((LINE_FEED << 8) | RETURN)), textEnd)
}

/** Where to go on after the quote at `open`, or 0 if it never closes. With text after its partner it is plain text. */
function passQuoted(open: u32, recordStart: u32): u32 {
  const end = min(textEnd, recordStart + maxRecordBytes)
  let lines = 0
  let at = open + 1
  while (true) {
    const bytes = v128.load(at)
    const lineEnds = v128.or(i8x16.eq(bytes, v128.load(SPLATS, 32)), i8x16.eq(bytes, v128.load(SPLATS, 48)))
    const marks = v128.or(i8x16.eq(bytes, v128.load(SPLATS, 64)), i8x16.eq(bytes, v128.load(SPLATS, 80)))
    const stops = i8x16.bitmask(v128.or(lineEnds, marks))
    at += ctz(stops | 0x10000)
    if (at >= end) {
      splitState = isFinal || end < textEnd ? OPEN_QUOTE : INCOMPLETE
      return 0
    }
    if (stops == 0) continue
    if (isLineEnd(load<u8>(at))) {
      lines++
      at = afterLineEnd(at)
    } else if (isQuote(at + 1)) at += 2
    else if (!isQuote(at)) at += 1 + u32(load<u8>(at, 1) == load<u8>(at))
    else break
  }
  let next = at + 1
  while (isPadding(load<u8>(next)) && !isDelimiter(load<u8>(next))) next++
  if (isDelimiter(load<u8>(next)) || isLineEnd(load<u8>(next))) {
    lineCount += lines
    return at + 1
  }
  splitState = OPEN_QUOTE
  return lines == 0 ? open + 1 : 0
}

// @inline
function maskOf(a: v128, b: v128, c: v128, d: v128): u64 {
  const low = <u32>(i8x16.bitmask(a) | (i8x16.bitmask(b) << 16))
  const high = <u32>(i8x16.bitmask(c) | (i8x16.bitmask(d) << 16))
  return <u64>low | ((<u64>high) << 32)
}

// @inline
function matches(at: u32, splat: v128): u64 {
  return maskOf(
    i8x16.eq(v128.load(at), splat),
    i8x16.eq(v128.load(at, 16), splat),
    i8x16.eq(v128.load(at, 32), splat),
    i8x16.eq(v128.load(at, 48), splat),
  )
}

// @inline
function stopsIn(bytes: v128, lineFeeds: v128, returns: v128, quotes: v128): v128 {
  return v128.or(v128.or(i8x16.eq(bytes, lineFeeds), i8x16.eq(bytes, returns)), i8x16.eq(bytes, quotes))
}

/** Stores five positions whether or not there are as many, because a branch for each would be mispredicted. */
// @inline
function storeFive(out: u32, at: u32, bits: u64): u64 {
  store<u32>(out, at + <u32>ctz(bits))
  bits &= bits - 1
  store<u32>(out, at + <u32>ctz(bits), 4)
  bits &= bits - 1
  store<u32>(out, at + <u32>ctz(bits), 8)
  bits &= bits - 1
  store<u32>(out, at + <u32>ctz(bits), 12)
  bits &= bits - 1
  store<u32>(out, at + <u32>ctz(bits), 16)
  return bits & (bits - 1)
}

/** A record with an open quote ends with its first line, so that reading can go on after it. */
function abandon(start: u32, linesBefore: i32): u32 {
  lineCount = linesBefore
  cellCount = 0
  if (splitState == INCOMPLETE) return start
  let at = start
  while (!isLineEnd(load<u8>(at))) at++
  lineCount++
  return afterLineEnd(at)
}

/** Splits the record at `start`, sets `splitState` and `cellCount`, and returns where the next one starts. */
export function splitRecord(start: u32): u32 {
  const linesBefore = lineCount
  const lastOut = cellEnds + mostEndsBytes
  const runs = mergesRuns
  let out = cellEnds + 4
  let at = start
  let inRun: u64 = 1
  store<u32>(cellEnds, start - 1)
  while (true) {
    const lineFeeds = v128.load(SPLATS, 32)
    const returns = v128.load(SPLATS, 48)
    const quotes = v128.load(SPLATS, 64)
    const stops = maskOf(
      stopsIn(v128.load(at), lineFeeds, returns, quotes),
      stopsIn(v128.load(at, 16), lineFeeds, returns, quotes),
      stopsIn(v128.load(at, 32), lineFeeds, returns, quotes),
      stopsIn(v128.load(at, 48), lineFeeds, returns, quotes),
    )
    let bits = matches(at, v128.load(SPLATS))
    if (runs) {
      const all = bits | matches(at, v128.load(SPLATS, 16))
      bits = all & ~((all << 1) | inRun)
      inRun = all >> 63
    }
    bits &= (stops - 1) & ~stops
    const nextOut = out + 4 * <u32>popcnt(bits)
    do {
      bits = storeFive(out + 20, at, storeFive(out, at, bits))
      out += 40
    } while (bits != 0)
    out = min(nextOut, lastOut)
    at += <u32>ctz(stops)
    if (stops == 0) continue
    if (!isQuote(at)) break
    inRun = 0
    at = isAllPadding(load<u32>(out - 4) + 1, at) ? passQuoted(at, start) : at + 1
    if (at == 0) return abandon(start, linesBefore)
  }

  store<u32>(out, at)
  cellCount = (out - cellEnds) >> 2
  if (runs && cellCount > 1 && isAllPadding(load<u32>(out - 4) + 1, at)) cellCount--
  if (at - start > maxRecordBytes) {
    splitState = TOO_LONG
    lineCount = linesBefore
    return start
  }
  if (!isFinal && at + u32(load<u8>(at) == RETURN) >= textEnd) {
    splitState = INCOMPLETE
    return abandon(start, linesBefore)
  }
  lineCount++
  const first = <u32>load<u8>(start)
  splitState = (first <= 32 || first == quote || first == delimiter) && isBlank(start, at) ? BLANK : RECORD
  return afterLineEnd(at)
}

/**
 * Whether the first two lines of the record just split have `width` cells or more if quotes are plain text. That record
 * stays as it was split.
 */
export function hasWideLines(start: u32, width: i32): bool {
  const ends = cellEnds
  const count = cellCount
  const lines = lineCount
  const ownQuote = quote
  const escape = <u32>load<u8>(SPLATS, 80)
  cellEnds += 4 * (count + 1)
  setQuote(NO_QUOTE, NO_QUOTE)
  const second = splitRecord(start)
  if (cellCount >= width) splitRecord(second)
  const areWide = cellCount >= width
  setQuote(ownQuote, escape)
  cellEnds = ends
  cellCount = count
  lineCount = lines
  splitState = RECORD
  return areWide
}
