import {fileURLToPath} from 'node:url'
import {type Command, run, settings} from '@oclif/core'
import {GaHelloWorld} from './ga/hello-world.ts'
import {reportFailure} from './shared/failure.ts'
import {flushStderr} from './shared/native-stderr.ts'
import {interruptSignal, watchForInterrupts} from './shared/signals.ts'

/** oclif finds the commands here. Each loads its heavy modules when it runs, to keep start-up short. */
export const COMMANDS: Record<string, Command.Class> = {
  'ga:hello-world': GaHelloWorld,
}

export async function main(argv: string[]): Promise<void> {
  settings.enableAutoTranspile = false
  watchForInterrupts()
  process.on('uncaughtException', (error) => {
    void reportFailure(error, argv)
      .then(flushStderr)
      .finally(() => process.exit())
  })
  try {
    await run(argv, fileURLToPath(new URL('..', import.meta.url)))
  } catch (error) {
    await reportFailure(error, argv)
  }
  await flushStderr()
  // A read of stdin that never ends would otherwise hold the process after a failure.
  if (process.exitCode || interruptSignal.aborted) process.exit()
}
