// npm run bench -- [SUITE...] [--quick] [--only PATTERN] [--peers LIST]
import {availableParallelism} from 'node:os'
import {parseArgs} from 'node:util'
import {naiveBayes} from './bayes.ts'
import {bayesWords} from './bayes-words.ts'
import {boostedTrees} from './boost.ts'
import {backendChoice, outputFlags, wholeCommands} from './commands/suites.ts'
import {reading} from './files/reading.ts'
import {typedReading} from './files/typed.ts'
import {fleetBenchmarks} from './fleet.ts'
import {geneticGenerations} from './genetic/generations.ts'
import type {BenchOptions, Suite} from './harness.ts'
import {kmeansEmbeddings} from './kmeans/embeddings.ts'
import {kmeansOnCpu, kmeansSeeding} from './kmeans/fits.ts'
import {kmeansIterations} from './kmeans/iterations.ts'
import {kmeansRange} from './kmeans/range.ts'
import {kmeansStreaming} from './kmeans/streaming.ts'
import {kmeansTables} from './kmeans/tables.ts'
import {neighbors} from './neighbors.ts'
import {ownJobs} from './own-jobs.ts'
import {principalComponents} from './pca.ts'
import {startUp} from './start-up.ts'
import {stepBenchmarks} from './steps.ts'

// Imported statically, so that no suite's code lands among the files that are packed and sent to hosts.
const SUITES: Record<string, Suite> = {
  commands: wholeCommands,
  'output-flags': outputFlags,
  'backend-choice': backendChoice,
  'kmeans-tables': kmeansTables,
  kmeans: kmeansIterations,
  'choose-k': kmeansRange,
  embeddings: kmeansEmbeddings,
  seeding: kmeansSeeding,
  cpu: kmeansOnCpu,
  streaming: kmeansStreaming,
  bayes: naiveBayes,
  'bayes-words': bayesWords,
  boost: boostedTrees,
  fleet: fleetBenchmarks,
  reading,
  typed: typedReading,
  neighbors,
  'own-jobs': ownJobs,
  steps: stepBenchmarks,
  pca: principalComponents,
  genetic: geneticGenerations,
  'start-up': startUp,
}

const {values, positionals} = parseArgs({
  allowPositionals: true,
  options: {quick: {type: 'boolean', default: false}, only: {type: 'string', default: ''}, peers: {type: 'string'}},
})
const unknown = positionals.find((name) => !Object.hasOwn(SUITES, name))
if (unknown) {
  console.error(`There is no suite "${unknown}". Choose among ${Object.keys(SUITES).join(', ')}.`)
  process.exit(2)
}

const options: BenchOptions = {
  quick: values.quick,
  wants: (name) => new RegExp(values.only).test(name),
  wantsPeer: (name) => values.peers?.split(',').includes(name) ?? true,
}
console.log(
  `Node ${process.version}, ${availableParallelism()} cores. Beside a peer's time stands its ratio to gpumine's.`,
)
for (const name of positionals.length > 0 ? positionals : Object.keys(SUITES)) {
  try {
    await SUITES[name](options)
  } catch (error) {
    console.error(`The ${name} suite failed:`, error)
    process.exitCode = 1
  }
}
