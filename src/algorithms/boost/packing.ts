// The words that the shaders and their WebAssembly twins read.
import type {Chunk} from '../../core/backend.ts'
import {type Broadcast, broadcast} from '../../core/broadcast.ts'
import {hashKeys} from '../../core/random.ts'
import {foldsOfRows} from '../../primitives/classifiers/folds.ts'
import {placeFinder, type Respelling} from '../../primitives/classifiers/spellings.ts'
import {binOf} from '../../primitives/quantiles/keys.ts'
import {type BinLayout, type Binning, keyOfThreshold, layoutOf} from './binning.ts'
import type {Forest, Growth, Labels, PackedTree} from './kernels.ts'
import {type BoostModel, depthOf, scoreCountOf, type Tree, VALUE_BINS} from './model.ts'

export const NONE = 0xffffffff
/** The flags of a column. Of a feature's columns, only the first counts its gaps. */
export const IS_TEXT = 1
export const IS_COUNTED = 2
/** In a column's table of bins: a category that no column of the feature has. Its low byte is the missing cells' bin. */
export const UNSEEN = 256
export const EXP_TABLE_LENGTH = 3072

const NODE_WORDS = 4
const SET_WORDS = 8

/**
 * A node is four words: its column, its left child, its test and its payload. A row goes right if its bin minus bit 8 of
 * the test, unsigned, is above the test's low byte. So with bit 8, missing cells go right. A test of 512 × n and above
 * names a set of 256 bits that go right, which lies n nodes from the root. A leaf is its own left child. Its payload is
 * its value, or with `wanted` its place in that list.
 */
export function packTree(tree: Tree, binning: Binning, {firstColumns}: BinLayout, wanted?: number[]): PackedTree {
  const setCount = tree.reduce((count, node) => count + Number('categories' in node), 0)
  const words = new Uint32Array(NODE_WORDS * tree.length + SET_WORDS * setCount)
  const values = new Float32Array(words.buffer)
  let set = NODE_WORDS * tree.length
  for (const [place, node] of tree.entries()) {
    const at = NODE_WORDS * place
    if ('value' in node) {
      words[at + 1] = place
      words[at + 2] = 255
      if (wanted) words[at + 3] = wanted.length
      else values[at + 3] = node.value
      continue
    }
    const binned = binning[node.feature]
    words[at] = firstColumns[node.feature]
    words[at + 1] = node.left
    if ('categories' in node) {
      words[at] += Math.floor(node.categories[0] / VALUE_BINS)
      words[at + 2] = (512 * set) / NODE_WORDS
      for (const category of node.categories) {
        const bin = 1 + (category % VALUE_BINS)
        words[set + (bin >> 5)] |= 1 << (bin & 31)
      }
      set += SET_WORDS
    } else if (node.threshold !== null && 'edges' in binned) {
      const edge = binOf(keyOfThreshold(node.threshold, binned), binned.edges)
      words[at + 2] = edge + (node.missingLeft ? 1 : 256)
    }
  }
  wanted?.forEach((place, index) => (words[NODE_WORDS * place + 3] = index))
  return {words, depth: depthOf(tree)}
}

/** Four words for each tree (where it starts, counted in nodes, and its depth), and then the trees. */
export function joinTrees(trees: readonly PackedTree[]): Uint32Array {
  let end = NODE_WORDS * trees.length
  const joined = new Uint32Array(trees.reduce((length, {words}) => length + words.length, end))
  for (const [place, {words, depth}] of trees.entries()) {
    joined.set([end / NODE_WORDS, depth], NODE_WORDS * place)
    joined.set(words, end)
    end += words.length
  }
  return joined
}

/** Four words for each column: slot, flags, and the start and length of its table. That is its edges, or each code's bin. */
export function packColumns(
  {dictionaries}: Chunk,
  binning: Binning,
  {columns, wordCount}: BinLayout,
): {columns: Uint32Array; tables: Uint32Array; respelling?: Respelling} {
  let respelling: Respelling | undefined
  const categoriesByCode = binning.map((binned) => {
    if (!('values' in binned)) return []
    const placeOf = placeFinder(binned.values)
    return (dictionaries[binned.slot] ?? []).map((found) => {
      const place = placeOf(found)
      const known = binned.values[place] ?? found
      if (known !== found) respelling ??= {column: binned.name, found, known}
      return place
    })
  })
  const described = new Uint32Array(16 * wordCount).fill(NONE)
  let end = 0
  const tables = columns.map(({feature, firstCategory}, column) => {
    const binned = binning[feature]
    const binOfCategory = (category: number): number => {
      if (category < 0) return UNSEEN
      return category >= firstCategory && category < firstCategory + VALUE_BINS ? 1 + category - firstCategory : 0
    }
    const table = 'edges' in binned ? binned.edges : categoriesByCode[feature].map(binOfCategory)
    const flags = ('edges' in binned ? 0 : IS_TEXT) + (firstCategory === 0 ? IS_COUNTED : 0)
    described.set([binned.slot, flags, end, table.length], 4 * column)
    end += table.length
    return table
  })
  const joined = new Uint32Array(end)
  for (const [column, table] of tables.entries()) joined.set(table, described[4 * column + 2])
  return {columns: described, tables: joined, respelling}
}

/** f32: e^−x for x in 2,048 steps of 2^−6, then in 1,024 steps of 2^−16. Then the class of each label code. */
export function packLookups({dictionaries}: Chunk, {slot, classes = []}: Labels): Uint32Array {
  const places = new Map(classes.map((name, place) => [name, place]))
  const texts = dictionaries[slot] ?? []
  const lookups = new Uint32Array(EXP_TABLE_LENGTH + texts.length)
  const powers = new Float32Array(lookups.buffer)
  for (let step = 0; step < EXP_TABLE_LENGTH; step++) {
    powers[step] = Math.exp(step < 2048 ? -step / 2 ** 6 : (2048 - step) / 2 ** 16)
  }
  // A dictionary may hold the labels of rows that were dropped.
  for (const [code, text] of texts.entries()) lookups[EXP_TABLE_LENGTH + code] = places.get(text) ?? 0
  return lookups
}

/** By row: 0 if it is kept aside, else bits that depend on its place in the input. Empty if every tree takes every row. */
export function packKeys(chunk: Chunk, {aside, sampling}: Labels): Uint32Array {
  const keys = new Uint32Array(aside || sampling ? chunk.rowCount : 0).fill(1)
  if (sampling) {
    const firstRows = new Map(sampling.blocks)
    for (const {id, start, rowCount} of chunk.blocks) {
      const firstRow = firstRows.get(id) as number
      for (let row = 0; row < rowCount; row++) keys[start + row] |= hashKeys(sampling.seed, firstRow + row)
    }
  }
  if (aside) {
    const folds = foldsOfRows(chunk, aside.folds)
    for (let row = 0; row < keys.length; row++) if (folds[row] === aside.fold) keys[row] = 0
  }
  return keys
}

export const TASK_WORDS = 17

export interface PassShape extends Partial<Growth> {
  wordCount?: number
  nodeCount?: number
  depth?: number
  stripesPerGroup?: number
}

/** The struct of shaders/boost/task.wgsl. */
export function packTask({rowCount}: Chunk, labels: Labels, shape: PassShape = {}): Uint32Array {
  const {slot, classes, weights, aside, sampling} = labels
  const {wordCount = 0, output = 0, nodeCount = 0, depth = 0, stripesPerGroup = 0} = shape
  const {sampleKey = 0, sampleLimit = 0, gradientScale = 0, hessianScale = 0} = shape
  const words = new Uint32Array(TASK_WORDS)
  words.set([rowCount, wordCount, classes ? scoreCountOf(classes) : 0, slot, weights?.slot ?? NONE])
  words.set([aside || sampling ? 1 : 0, output, nodeCount, depth, sampleKey, sampleLimit, stripesPerGroup], 5)
  const factors = [labels.factor, labels.centre, weights?.factor ?? 1, gradientScale, hessianScale]
  new Float32Array(words.buffer).set(factors, 12)
  return words
}

/** The f32s that a fit keeps for a row: its scores, and with many classes two more. */
export const scoreLinesOf = (scoreCount: number): number => (scoreCount > 1 ? scoreCount + 2 : 1)

export function forestOf({base, trees}: Pick<BoostModel, 'base' | 'trees'>, binning: Broadcast<Binning>): Forest {
  const layout = layoutOf(binning.value)
  return {binning, base, trees: broadcast(trees.map((tree) => packTree(tree, binning.value, layout)))}
}
