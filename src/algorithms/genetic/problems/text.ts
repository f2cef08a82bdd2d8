import {refuseFlag} from '../../../core/errors.ts'
import {countOf} from '../../../core/terminal-text.ts'
import {withFleet} from '../../../fleet/job.ts'
import {GENETIC_KERNELS} from '../kernel-sources.ts'
import {type GeneticOptions, type GeneticResult, solve, type Task} from '../solve.ts'

export type TextResult = GeneticResult<string>

export interface TextOptions extends GeneticOptions<TextResult> {
  /** "HELLO WORLD" by default. */
  target?: string
}

const BASE_ALPHABET = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ '

export function textTask(target: string): Task<{best: string; fitness: number}> {
  if (target === '') refuseFlag('--target is empty.', 'Give the text to evolve.')
  const letters = Array.from(target)
  const alphabet = [...new Set(BASE_ALPHABET + target)]
  return {
    job: 'ga hello-world',
    identity: {'--target': target},
    genome: {type: 'symbols', length: letters.length, alphabet},
    direction: 'maximize',
    objective: {kind: 'text', target: Int32Array.from(letters, (letter) => alphabet.indexOf(letter))},
    defaults: {stopFitness: letters.length},
    operationCount: letters.length,
    answer: (genes, fitness) => ({best: genes.map((gene) => alphabet[gene]).join(''), fitness}),
  }
}

/** Evolves a text from random letters. The fitness is the count of letters that match the target. */
export function evolveText(options: TextOptions = {}): Promise<TextResult> {
  return withFleet(GENETIC_KERNELS, options, (fleet, run) => {
    const task = textTask(options.target ?? 'HELLO WORLD')
    const {length} = task.genome
    const {stopFitness = length} = options
    const answer: typeof task.answer = (genes, fitness) => {
      if (fitness < Math.min(length, stopFitness)) {
        run.warn('target-missed', `The run ended with ${fitness} of ${countOf(length, 'letter')} right.`)
      }
      return task.answer(genes, fitness)
    }
    // Each generation puts about one more letter right.
    const expectedGenerationCount = stopFitness <= length ? 10 + length : undefined
    return solve({...task, answer, expectedGenerationCount}, options, fleet, run)
  })
}
