import {fileURLToPath} from 'node:url'
import {type Command, run, settings} from '@oclif/core'
import {provideModelSteps} from '../src/entries/model-steps.ts'
import {BayesEvaluate} from './bayes/evaluate.ts'
import {BayesPredict} from './bayes/predict.ts'
import {BayesTrain} from './bayes/train.ts'
import {BoostEvaluate} from './boost/evaluate.ts'
import {BoostExport} from './boost/export.ts'
import {BoostPredict} from './boost/predict.ts'
import {BoostTrain} from './boost/train.ts'
import {Clean} from './clean.ts'
import {Completion} from './completion.ts'
import {Convert} from './convert.ts'
import {Doctor} from './doctor.ts'
import {GaHelloWorld} from './ga/hello-world.ts'
import {GaKnapsack} from './ga/knapsack.ts'
import {GaRun} from './ga/run.ts'
import {GaTsp} from './ga/tsp.ts'
import {GenerateBlobs} from './generate/blobs.ts'
import {GenerateInflate} from './generate/inflate.ts'
import {Inspect} from './inspect.ts'
import {KMeansPredict} from './kmeans/predict.ts'
import {KMeans} from './kmeans/train.ts'
import {Dedupe} from './neighbors/dedupe.ts'
import {Neighbors} from './neighbors/neighbors.ts'
import {RunJob} from './run.ts'
import {checkCommandWords} from './shared/command-words.ts'
import {reportFailure} from './shared/failure.ts'
import {flushStderr, mayHaveLoadedDriver} from './shared/native-stderr.ts'
import {interruptSignal, watchForInterrupts} from './shared/signals.ts'
import {Transform} from './transform.ts'

export {inManualOrder} from './shared/command-words.ts'
export {GpumineHelp} from './shared/help.ts'

/** oclif finds the commands here. Each loads its heavy modules when it runs, to keep start-up short. */
export const COMMANDS: Record<string, Command.Class> = {
  kmeans: KMeans,
  'kmeans:predict': KMeansPredict,
  neighbors: Neighbors,
  dedupe: Dedupe,
  'bayes:train': BayesTrain,
  'bayes:predict': BayesPredict,
  'bayes:evaluate': BayesEvaluate,
  'boost:train': BoostTrain,
  'boost:predict': BoostPredict,
  'boost:evaluate': BoostEvaluate,
  'boost:export': BoostExport,
  'ga:hello-world': GaHelloWorld,
  'ga:knapsack': GaKnapsack,
  'ga:run': GaRun,
  'ga:tsp': GaTsp,
  run: RunJob,
  transform: Transform,
  inspect: Inspect,
  convert: Convert,
  'generate:blobs': GenerateBlobs,
  'generate:inflate': GenerateInflate,
  doctor: Doctor,
  clean: Clean,
  completion: Completion,
}

export async function main(argv: string[]): Promise<void> {
  settings.enableAutoTranspile = false
  watchForInterrupts()
  provideModelSteps()
  process.on('uncaughtException', (error) => {
    void reportFailure(error, argv)
      .then(flushStderr)
      .finally(() => process.exit())
  })
  try {
    await run(checkCommandWords(argv, Object.keys(COMMANDS)), fileURLToPath(new URL('..', import.meta.url)))
  } catch (error) {
    await reportFailure(error, argv)
  }
  await flushStderr()
  // A read of stdin that never ends would otherwise hold the process after a failure.
  if (process.exitCode || interruptSignal.aborted) process.exit()
  // Taking the GPU's driver apart piece by piece would add a twentieth of a second.
  if (mayHaveLoadedDriver()) process.stdout.write('', () => process.exit())
}
