// Steps lie below the algorithms, yet --pca and --apply run their kernels. So every entry point hands those down.
import {useModels} from '../primitives/steps/apply-step.ts'
import {type Computer, useComputer} from '../table/steps/computer.ts'

/** It loads nothing until such a step runs. */
export function provideModelSteps(): void {
  let computer: Promise<Computer> | undefined
  const load = async (): Promise<Computer> =>
    (await import('../primitives/steps/compute.ts')).computerOf((await import('../algorithms/index.ts')).ALL_KERNELS)
  useComputer(async (step, rows) => (await (computer ??= load()))(step, rows))
  useModels(async (model) => (await import('./any-model.ts')).loadAnyModel(model))
}
