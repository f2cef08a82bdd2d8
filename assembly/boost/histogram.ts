// Sums the gradients and hessians of some nodes' rows by bin. Twins: route.wgsl and histogram.wgsl in shaders/boost.
import {Task} from './task'
import {stepDown} from './walk'

/** Moves each row of a stripe down `task.depth` levels, and lists those that are wanted as node << 16 | row. */
function route(
  task: Task,
  tree: usize,
  bins: usize,
  gradients: usize,
  nodes: usize,
  rowCount: u32,
  list: usize,
): usize {
  const rowBytes = task.wordCount * 4
  const nodeCount = task.nodeCount
  const depth = task.depth
  for (let row: u32 = 0; row < rowCount; row++, bins += rowBytes) {
    let offset = load<u32>(nodes + row * 4)
    for (let level: u32 = 0; level < depth; level++) offset = stepDown(tree, offset, bins)
    store<u32>(nodes + row * 4, offset)
    const node = load<u32>(tree + offset, 12)
    store<u32>(list, (node << 16) | row)
    list += (u32(node < nodeCount) & u32(load<u64>(gradients + row * 8) !== 0)) << 2
  }
  return list
}

/** A counting sort. Afterwards `ends[node]` is the address at which that node's rows end. */
function sortByNode(list: usize, listEnd: usize, nodeCount: u32, ends: usize, sorted: usize): void {
  memory.fill(ends, 0, nodeCount * 4)
  for (let at = list; at < listEnd; at += 4) {
    const count = ends + u32(load<u16>(at, 2)) * 4
    store<u32>(count, load<u32>(count) + 4)
  }
  for (let at = ends; at < ends + nodeCount * 4; at += 4) {
    const bytes = load<u32>(at)
    store<u32>(at, sorted)
    sorted += bytes
  }
  for (let at = list; at < listEnd; at += 4) {
    const end = ends + u32(load<u16>(at, 2)) * 4
    const place = load<u32>(end)
    store<u32>(place, load<u32>(at))
    store<u32>(end, place + 4)
  }
}

// @inline
function addToBin(address: usize, pair: v128): void {
  v128.store(address, f64x2.add(v128.load(address), pair))
}

/** Four columns at a time, whose sums fit the first cache. An f64 holds the integers exactly. */
function addWord(
  list: usize,
  listEnd: usize,
  bins: usize,
  rowBytes: u32,
  pairs: usize,
  sums: usize,
  firstBins: usize,
): void {
  const first = sums + load<u32>(firstBins) * 16
  const second = sums + load<u32>(firstBins, 4) * 16
  const third = sums + load<u32>(firstBins, 8) * 16
  const fourth = sums + load<u32>(firstBins, 12) * 16
  for (; list < listEnd; list += 4) {
    const row = u32(load<u16>(list))
    const word = load<u32>(bins + row * rowBytes)
    const pair = f64x2.convert_low_i32x4_s(v128.load64_zero(pairs + row * 8))
    addToBin(first + ((word << 4) & 0xff0), pair)
    addToBin(second + ((word >> 4) & 0xff0), pair)
    addToBin(third + ((word >> 12) & 0xff0), pair)
    addToBin(fourth + ((word >> 20) & 0xff0), pair)
  }
}

/**
 * Adds to f64[node][bin][gradient, hessian]. `nodes` holds each row's place in the tree so far, and `scratch` has
 * room for two lists of a stripe's rows and a word for each node. A stripe has at most 65,536 rows.
 */
export function addHistograms(
  address: usize,
  tree: usize,
  bins: usize,
  gradients: usize,
  nodes: usize,
  firstBins: usize,
  stripeRows: u32,
  scratch: usize,
  histograms: usize,
): void {
  const task = changetype<Task>(address)
  const rowBytes = task.wordCount * 4
  const histogramBytes = load<u32>(firstBins + rowBytes * 4) * 16
  const sorted = scratch + stripeRows * 4
  const ends = sorted + stripeRows * 4
  for (let row: u32 = 0; row < task.rowCount; row += stripeRows) {
    const stripe = bins + row * rowBytes
    const pairs = gradients + row * 8
    const listEnd = route(task, tree, stripe, pairs, nodes + row * 4, min(stripeRows, task.rowCount - row), scratch)
    let start = scratch
    if (task.nodeCount === 1) {
      store<u32>(ends, listEnd)
    } else {
      sortByNode(scratch, listEnd, task.nodeCount, ends, sorted)
      start = sorted
    }
    for (let node: u32 = 0; node < task.nodeCount; node++) {
      const end = load<u32>(ends + node * 4)
      for (let word: u32 = 0; word < task.wordCount; word++) {
        addWord(
          start,
          end,
          stripe + word * 4,
          rowBytes,
          pairs,
          histograms + node * histogramBytes,
          firstBins + word * 16,
        )
      }
      start = end
    }
  }
}
