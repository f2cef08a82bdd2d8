// Workers in this process, so that a loss can be tried at each and every call. recovery.test.ts has the real faults.

import {describe, expect, it} from 'vitest'
import {predictBayesOn} from '../../src/algorithms/bayes/predict.ts'
import {Run} from '../../src/core/run.ts'
import {Member, WorkerLostError} from '../../src/fleet/member.ts'
import {fleetOf} from '../../src/fleet/open.ts'
import {withTableOutput} from '../../src/formats/writing/table-output.ts'
import {openForModel} from '../../src/primitives/steps/open.ts'
import {scratchFolder} from '../support/cli.ts'
import {workerService} from '../support/workers.ts'
import {bayesOn, HEADER, kmeansOn, tableLines} from './jobs.ts'

const scratch = scratchFolder()
const table = scratch.write('table.csv', HEADER + tableLines(700).join(''))

async function trainAndPredict(fleet, run) {
  const {bytes, model} = await bayesOn(fleet, run, table)
  const opened = await openForModel(fleet, table, {model, features: model.features.map(({name}) => name)}, {}, run)
  let text = bytes
  const write = async (data) => void (text += Buffer.from(data).toString())
  await withTableOutput(write, {}, (output) =>
    predictBayesOn(model, opened, {proba: true, keep: ['note'], output}, fleet, run),
  )
  return text
}

const JOBS = {
  'k-means': async (fleet, run) => (await kmeansOn(fleet, run, table, {k: 3, maxIter: 3})).bytes,
  'naive Bayes': trainAndPredict,
}

/** The victim dies at its call of this number, and the calls that it has not yet answered fail too. */
async function runLosing(job, data: string, victim: number, fatalCall: number) {
  let callCount = 0
  const members = [0, 1, 2].map((index) => {
    const service = workerService()
    const checkAlive = () => {
      if (index === victim && callCount > fatalCall) throw new WorkerLostError(`w${index}`, 'it died.')
    }
    const call = async (name, request) => {
      if (index === victim) callCount++
      checkAlive()
      // A copy, as over a transport: a worker takes over the rows that it is given.
      return service.call(name, structuredClone(request)).finally(checkAlive)
    }
    return new Member({host: `w${index}`}, {call, close: () => service.close()})
  })
  const fleet = fleetOf({backend: 'cpu', threads: 1, data}, async () => ({members}), 3)
  try {
    return {bytes: await job(fleet, new Run()), callCount}
  } finally {
    await fleet.close()
  }
}

describe.each(['local', 'shared'])('with --data %s', (data) => {
  it.each(Object.keys(JOBS))('%s gives the same bytes whichever call a worker dies at', async (name) => {
    const calm = await runLosing(JOBS[name], data, 0, Infinity)
    expect(calm.callCount).toBeGreaterThan(10)
    for (let call = 0; call < calm.callCount; call++) {
      expect((await runLosing(JOBS[name], data, call % 3, call)).bytes, `call ${call}`).toBe(calm.bytes)
    }
  })
})
