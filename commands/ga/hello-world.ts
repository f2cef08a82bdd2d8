import {Flags} from '@oclif/core'
import type {TextResult} from '../../src/algorithms/genetic/problems/text.ts'
import {GeneticCommand} from './command.ts'
import {geneticFlags} from './flags.ts'

export class GaHelloWorld extends GeneticCommand {
  static override summary = 'Evolve a text from random letters.'
  static override examples = [
    'gpumine ga hello-world',
    'gpumine ga hello-world --selection roulette --crossover one-point --mutation swap --population 20000',
  ]
  static override flags = {
    target: Flags.string({default: 'HELLO WORLD', helpValue: 'TEXT', summary: 'The text to reach.'}),
    ...geneticFlags,
  }

  async run(): Promise<void> {
    const {flags} = await this.parse(GaHelloWorld)
    const {evolveText} = await import('../../src/algorithms/genetic/library.ts')
    await this.evolve<TextResult>(flags, (options) => evolveText({...options, target: flags.target}), {
      fitnessName: 'Fitness',
      answer: ({best}) => best,
    })
  }
}
