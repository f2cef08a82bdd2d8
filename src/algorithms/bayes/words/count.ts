// Reads a table's free text past the workers, and gathers each column's vocabulary.
import {broadcast} from '../../../core/broadcast.ts'
import {discard} from '../../../core/discard.ts'
import {GpumineError} from '../../../core/errors.ts'
import type {Cost, Dataset, MappedBlock, Table} from '../../../core/fleet.ts'
import type {RowMap} from '../../../core/pass.ts'
import {type Folds, planFolds, type ValidationOptions} from '../../../primitives/classifiers/folds.ts'
import {checkCountedWords, checkKeptWords} from '../checks.ts'
import type {BayesLayout} from '../layout.ts'
import {type Training, weightUnitOf} from '../training.ts'
import {WordMemory} from './memory.ts'
import {COUNT_WORDS, partCountOf} from './tally.ts'
import {Vocabulary} from './vocabulary.ts'
import {type VocabularySize, type WordCounts, WordTable} from './word-table.ts'

export interface CountedWords {
  vocabularies: Vocabulary[]
  /** For the blocks of `stream`, which are cut otherwise than the loaded ones. */
  folds?: Folds
  stream<Parameters, Output>(
    map: RowMap<Parameters, Output>,
    parameters: Parameters,
  ): AsyncIterable<MappedBlock<Output>>
}

/** About a message's words. All the streams have it, so that their blocks are alike, and it keeps those small. */
const resultCellCount = 16
/** One thread adds up the blocks' words, and a few keep it busy. Each other one would only hold memory. */
const COUNTING: Cost = {operationsPerRow: 0, resultCellCount, onCpu: true}
/** Scores have no such bottleneck. */
const SCORING: Cost = {...COUNTING, operationsPerRow: 64 * resultCellCount}

async function addUp(
  blocks: AsyncIterable<MappedBlock<WordCounts>>,
  total: WordTable,
  check: (size: VocabularySize) => void,
): Promise<WordCounts> {
  for await (const {output} of blocks) {
    if (!output) continue
    total.addEntries(output)
    check(total.size)
    for (const values of Object.values(output)) if (ArrayBuffer.isView(values)) discard(values.buffer)
  }
  return total.sortedEntries()
}

export async function countTextColumns(
  table: Table,
  texts: BayesLayout['texts'],
  training: Training,
  validation: ValidationOptions,
  signal: AbortSignal,
): Promise<CountedWords> {
  const {dataset, labels, weights, settings} = training
  const plan = {...dataset.plan, fields: [...dataset.plan.fields, ...texts.map(({field}) => field)]}
  async function* stream<Parameters, Output>(
    map: RowMap<Parameters, Output>,
    parameters: Parameters,
    cost = SCORING,
    read = plan,
  ): AsyncGenerator<MappedBlock<Output>> {
    const blocks = table.stream(read, map, parameters, cost)
    for await (const block of blocks) {
      // A loaded table heeds the signal of its load, and not that of this call.
      signal.throwIfAborted()
      yield block
    }
    if (blocks.extent.rowCount === dataset.rowCount) return
    throw new GpumineError('The input changed while the job was running.', {
      code: 'input-changed',
      cure: 'Run again once nothing writes to it.',
    })
  }
  const parameters = {labels, weights, ngrams: settings.ngrams}

  // A worker needs a block's first row to know its folds, and that is known only once the blocks before it are read.
  const blocks: Dataset['blocks'] = []
  if (planFolds(validation, {blocks})) {
    let firstRow = 0
    const withoutText = stream(COUNT_WORDS, broadcast({...parameters, slots: []}), COUNTING, dataset.plan)
    for await (const {output, rowCount} of withoutText) {
      if (output) blocks.push({id: output.id, firstRow, rowCount})
      firstRow += rowCount
    }
  }
  const folds = planFolds(validation, {blocks})

  const entries = await addUp(
    stream(COUNT_WORDS, broadcast({...parameters, slots: texts.map(({slot}) => slot), folds}), COUNTING),
    new WordTable(new WordMemory(), weights !== undefined),
    (size) => checkCountedWords(texts, size),
  )
  const kept = {wordCount: 0, byteCount: 0}
  const shape = {
    ...settings,
    labelCount: labels.texts.length,
    partCount: partCountOf(folds),
    weightUnit: weightUnitOf(training),
  }
  const vocabularies = texts.map(
    ({name}, column) =>
      new Vocabulary(entries, {...shape, name, column}, ({wordCount, byteCount}) => {
        kept.wordCount += wordCount
        kept.byteCount += byteCount
        checkKeptWords(name, kept)
      }),
  )
  return {vocabularies, folds, stream}
}
