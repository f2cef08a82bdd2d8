// Crossover and mutation of one child. The shaders take the same draws in the same order:
// shaders/genetic/{crossover,mutation}.wgsl.
import {allocate, allocateInts, intAt, setInt} from './arrays'
import {draw, drawBits, drawEvenly, drawFraction} from './draws'
import {code, codeMask, firstBits, geneCount, nudge, real, redraw, setCode, setReal, swap, wordCount} from './genes'

// Places in ISLAND_CROSSOVERS and MUTATIONS, in src/algorithms/genetic/operators.ts.
const ONE_POINT = 0
const TWO_POINT = 1
const UNIFORM = 2
const ORDER = 3
const REDRAW = 0
const SWAP = 1
const FLIP = 2
const INVERSION = 4

const GAP_INDEX_BITS = 12

/** u32[geneCount], as gapThresholds gives them, and one that no draw falls below. */
export let gaps: usize = 0
/** By a draw's first bits: the least gap that it can stand for. */
let leastGaps: usize = 0
let isTaken: usize = 0
let crossover = 0
let mutation = 0
let moveThreshold: u32 = 0
let mutationScale: f64 = 0
let lowestBits = 0
// What drawPair drew.
let low = 0
let high = 0

export function openOperators(crossing: i32, mutating: i32, threshold: u32, scale: f64, lowest: i32): void {
  crossover = crossing
  mutation = mutating
  moveThreshold = threshold
  mutationScale = scale
  lowestBits = lowest
  gaps = allocateInts(geneCount + 1)
  leastGaps = allocateInts(1 << GAP_INDEX_BITS)
  isTaken = allocate(geneCount)
}

export function indexGaps(): void {
  for (let at = (1 << GAP_INDEX_BITS) - 1, gap = 0; at >= 0; at--) {
    while (<u32>intAt(gaps, gap) >> (31 - GAP_INDEX_BITS) > <u32>at) gap++
    setInt(leastGaps, at, gap)
  }
}

/** Two different positions. */
// @inline
function drawPair(): void {
  const one = drawEvenly(geneCount)
  const other = (one + 1 + drawEvenly(max(1, geneCount - 1))) % geneCount
  low = min(one, other)
  high = max(one, other)
}

/** How many genes escape before the next one mutates. */
// @inline
function drawGap(): i32 {
  const drawn = draw()
  let gap = intAt(leastGaps, drawn >> (31 - GAP_INDEX_BITS))
  while (drawn < <u32>intAt(gaps, gap)) gap++
  return gap
}

/** The bits of word `at` that lie before the genome's bit `end`. It has no branch, as `end` is random. */
// @inline
function bitsBefore(end: i32, at: i32): i32 {
  const count = end - 32 * at
  return (~(-1 << count) | ((31 - count) >> 31)) & ~(count >> 31)
}

/** Takes positions `from` to `to` − 1 from the mate, and the others from the parent. */
// @inline
function splice(child: usize, parent: usize, mate: usize, from: i32, to: i32): void {
  const firstBit = intAt(firstBits, from)
  const endBit = intAt(firstBits, to)
  for (let at = 0, end = wordCount; at < end; at++) {
    const own = intAt(parent, at)
    setInt(child, at, own ^ ((own ^ intAt(mate, at)) & bitsBefore(endBit, at) & ~bitsBefore(firstBit, at)))
  }
}

/** Keeps a stretch in place, and fills in the rest after it in the mate's order. */
function crossInOrder(child: usize, parent: usize, mate: usize): void {
  const last = geneCount - 1
  drawPair()
  memory.copy(child, parent, (<usize>wordCount) << 2)
  memory.fill(isTaken, 0, geneCount)
  for (let position = low; position <= high; position++) store<u8>(isTaken + code(child, position), 1)
  for (let step = 0, source = high, target = high; step <= last; step++) {
    source = source == last ? 0 : source + 1
    const element = code(mate, source)
    if (load<u8>(isTaken + element)) continue
    target = target == last ? 0 : target + 1
    setCode(child, target, element)
  }
}

/** BLX-0.5: uniform over the parents' interval, widened by half its length on each side. */
function blend(child: usize, parent: usize, mate: usize): void {
  for (let position = 0; position < geneCount; position++) {
    const own = real(parent, position)
    setReal(child, position, own + (2 * drawFraction() - 0.5) * (real(mate, position) - own))
  }
}

// @inline
export function cross(child: usize, parent: usize, mate: usize): void {
  if (crossover == UNIFORM) {
    for (let at = 0; at < wordCount; at++) {
      const own = intAt(parent, at)
      setInt(child, at, own ^ ((own ^ intAt(mate, at)) & ((<i32>drawBits() & lowestBits) * codeMask)))
    }
  } else if (crossover == ONE_POINT) splice(child, parent, mate, 1 + drawEvenly(max(1, geneCount - 1)), geneCount)
  else if (crossover == TWO_POINT) {
    drawPair()
    splice(child, parent, mate, low, high)
  } else if (crossover == ORDER) crossInOrder(child, parent, mate)
  else blend(child, parent, mate)
}

function moveGenes(child: usize): void {
  drawPair()
  swap(child, low, high)
  if (mutation == INVERSION) while (++low < --high) swap(child, low, high)
}

// @inline
export function mutate(child: usize): void {
  if (mutation == SWAP || mutation == INVERSION) {
    if (draw() < moveThreshold) moveGenes(child)
    return
  }
  for (let position = drawGap(); position < geneCount; position += 1 + drawGap()) {
    if (mutation == REDRAW) redraw(child, position)
    else if (mutation == FLIP) setCode(child, position, code(child, position) ^ 1)
    else nudge(child, position, mutationScale)
  }
}
