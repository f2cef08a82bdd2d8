// The work that prediction asks of a backend, and the part of it that is the same on all of them.
import {type BlockSpan, type Chunk, type Kernel, mapKernel, passKernel} from '../../core/backend.ts'
import type {Broadcast} from '../../core/broadcast.ts'
import type {Cost} from '../../core/fleet.ts'
import {handOver} from '../../core/hand-over.ts'
import type {Pass, RowMap} from '../../core/pass.ts'
import {type Folds, foldsOfBlock} from '../../primitives/classifiers/folds.ts'
import {
  type ClassPredictions,
  decide,
  type Decision,
  type Judge,
  type JudgedRows,
  judgeRows,
} from '../../primitives/classifiers/judge.ts'
import type {Respelling} from '../../primitives/classifiers/spellings.ts'
import {type BlockCells, exactClasses, exactPredictions, type SkippedCells} from './exact-costs.ts'
import {type ChunkScorer, type Scorer, scorerFor, UNSURE} from './scorer.ts'

export interface Remarks extends SkippedCells {
  respelling?: Respelling
}

/** By row, the class with the highest f64 score. Ties go to the lower index. */
export type Predictions = ClassPredictions & Remarks

export interface PredictParameters {
  scorer: Scorer
  proba?: boolean
  decision?: Decision
}

/** An f32 score leaves a probability three or four digits, and has no words. */
export const needsExactCosts = ({scorer, proba, decision}: PredictParameters): boolean =>
  proba || decision?.threshold !== undefined || scorer.words.length > 0

export const PREDICT: RowMap<Broadcast<PredictParameters>, Predictions> = {name: 'bayes.predict'}

/** Bytes where they can hold every class and UNSURE, which is all ones. */
export type Classes = Uint8Array | Uint32Array

export const fitsBytes = (classCount: number): boolean => classCount <= 0xff

/** Fresh pages cost more than the scores that fill them, so a worker in this process gets its last ones back. */
const spareMemory = new Map<number, WeakRef<ArrayBuffer>>()

export function memoryForClasses(byteLength: number): ArrayBuffer {
  const spare = spareMemory.get(byteLength)?.deref()
  spareMemory.delete(byteLength)
  return spare ?? new ArrayBuffer(byteLength)
}

export function giveBack({buffer}: Classes): void {
  spareMemory.set(buffer.byteLength, new WeakRef(buffer as ArrayBuffer))
}

/** One chunk's classes, and where its blocks lie among them. */
export interface ChunkClasses extends Remarks {
  blocks: readonly BlockSpan[]
  classes: Classes
}

/** For loaded rows, where a call for each block would cost more than its scores. */
export const CLASSIFY_ALL: Pass<Broadcast<Scorer>, ChunkClasses[]> = {
  name: 'bayes.classifyAll',
  combine: (left, right) => [...left, ...right],
}

export interface JudgeParameters {
  /** With `folds`, one for each fold from `firstFold` on. Other rows are not scored. */
  scorers: Scorer[]
  folds?: Folds
  firstFold?: number
  judge: Judge
  labelSlot: number
}

export const JUDGE: RowMap<Broadcast<JudgeParameters>, Remarks & {byFold: JudgedRows[]}> = {name: 'bayes.judge'}

/** A row's work grows with the classes, so many of them make blocks small, and worth a thread each. */
export const judgingCost = ({classes}: Judge): Cost => ({
  operationsPerRow: 0,
  onCpu: true,
  resultCellCount: Math.ceil(classes.length / 64),
})

export type Span = Pick<BlockSpan, 'start' | 'rowCount'>

/** What a backend brings. */
export interface ScoringDevice<AnyChunk> {
  /** In f32: each row's class, or UNSURE. */
  classify(chunk: AnyChunk, scorer: ChunkScorer, span: Span): Promise<SkippedCells & {classes: Classes}>
  /** A span's rows, or those at these places in it. */
  cellsOf(chunk: AnyChunk, span: Span, places?: Uint32Array): Promise<BlockCells>
}

/** Node finds a byte many times faster than a typed array does. */
function placesOf(values: Classes, wanted: number): Uint32Array {
  const haystack = values instanceof Uint8Array ? Buffer.from(values.buffer, values.byteOffset, values.length) : values
  const places: number[] = []
  for (let at = haystack.indexOf(wanted); at >= 0; at = haystack.indexOf(wanted, at + 1)) places.push(at)
  return Uint32Array.from(places)
}

export function scoringKernels<AnyChunk extends Chunk>(device: ScoringDevice<AnyChunk>): Kernel<AnyChunk>[] {
  async function classify(chunk: AnyChunk, scorer: ChunkScorer, span: Span): Promise<Remarks & {classes: Classes}> {
    const rough = await device.classify(chunk, scorer, span)
    const {classes} = rough
    const unsure = placesOf(classes, classes instanceof Uint8Array ? UNSURE & 0xff : UNSURE)
    if (unsure.length > 0) {
      const exact = exactClasses(scorer, await device.cellsOf(chunk, span, unsure))
      for (let at = 0; at < unsure.length; at++) classes[unsure[at]] = exact[at]
    }
    return {...rough, respelling: scorer.respelling}
  }

  async function predict(
    chunk: AnyChunk,
    {value: parameters}: Broadcast<PredictParameters>,
    block: BlockSpan,
  ): Promise<Predictions> {
    const scorer = scorerFor(chunk, parameters.scorer)
    if (!needsExactCosts(parameters)) {
      const found = await classify(chunk, scorer, block)
      return {...found, classes: handOver(new Uint32Array(found.classes))}
    }
    const remarks = {missingCount: 0, unseenCount: 0, respelling: scorer.respelling}
    const rows = {...(await device.cellsOf(chunk, block)), passages: block.passages}
    const classes = handOver(new Uint32Array(block.rowCount))
    const probabilities = parameters.proba ? handOver(new Float64Array(block.rowCount * scorer.classCount)) : undefined
    let row = 0
    for (const batch of exactPredictions(scorer, rows, remarks)) {
      decide(batch, parameters.decision)
      classes.set(batch.classes, row)
      probabilities?.set(batch.probabilities, row * scorer.classCount)
      row += batch.classes.length
    }
    return {classes, probabilities, ...remarks}
  }

  async function judge(
    chunk: AnyChunk,
    {value: parameters}: Broadcast<JudgeParameters>,
    block: BlockSpan,
  ): Promise<Remarks & {byFold: JudgedRows[]}> {
    const {scorers, folds, firstFold = 0, labelSlot} = parameters
    const rowFolds = folds && foldsOfBlock(block, folds)
    const remarks: Remarks = {missingCount: 0, unseenCount: 0}
    const byFold: JudgedRows[] = []
    for (const [fold, shared] of scorers.entries()) {
      const scorer = scorerFor(chunk, shared)
      const {cells, width} = await device.cellsOf(chunk, block, rowFolds && placesOf(rowFolds, firstFold + fold))
      const codes = new Uint32Array(cells.length / width).map((_, row) => cells[row * width + labelSlot])
      const batches = exactPredictions(scorer, {cells, width, passages: block.passages}, remarks)
      byFold.push(judgeRows(parameters.judge, {codes, texts: chunk.dictionaries[labelSlot] ?? []}, batches))
      remarks.respelling ??= scorer.respelling
    }
    return {byFold, ...remarks}
  }

  return [
    mapKernel(PREDICT, predict),
    mapKernel(JUDGE, judge),
    passKernel(CLASSIFY_ALL, async (chunk: AnyChunk, {value: scorer}) => [
      {
        ...(await classify(chunk, scorerFor(chunk, scorer), {start: 0, rowCount: chunk.rowCount})),
        blocks: chunk.blocks,
      },
    ]),
  ]
}
