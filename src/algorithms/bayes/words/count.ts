// Reads a table's free text past the workers, and gathers each column's vocabulary.
import {broadcast} from '../../../core/broadcast.ts'
import {GpumineError} from '../../../core/errors.ts'
import type {Dataset, MappedBlock, Table} from '../../../core/fleet.ts'
import type {RowMap} from '../../../core/pass.ts'
import {type Folds, planFolds, type ValidationOptions} from '../../../primitives/classifiers/folds.ts'
import {checkCountedWords, checkKeptWords} from '../checks.ts'
import type {BayesLayout} from '../layout.ts'
import {type Training, weightUnitOf} from '../training.ts'
import {WordMerger} from './merge.ts'
import {COUNT_WORDS, partCountOf} from './tally.ts'
import {Vocabulary} from './vocabulary.ts'

export interface CountedWords {
  vocabularies: Vocabulary[]
  /** For the blocks of `stream`, which are cut otherwise than the loaded ones. */
  folds?: Folds
  stream<Parameters, Output>(
    map: RowMap<Parameters, Output>,
    parameters: Parameters,
  ): AsyncIterable<MappedBlock<Output>>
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
  const stream: CountedWords['stream'] = async function* (map, parameters) {
    const blocks = table.stream(plan, map, parameters, {operationsPerRow: 0, onCpu: true})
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
    for await (const {output, rowCount} of stream(COUNT_WORDS, broadcast({...parameters, slots: []}))) {
      if (output) blocks.push({id: output.id, firstRow, rowCount})
      firstRow += rowCount
    }
  }
  const folds = planFolds(validation, {blocks})

  const merger = new WordMerger(weights !== undefined, (size) => checkCountedWords(texts, size))
  for await (const {output} of stream(
    COUNT_WORDS,
    broadcast({...parameters, slots: texts.map(({slot}) => slot), folds}),
  )) {
    if (output) merger.add(output)
  }

  const entries = merger.finish()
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
