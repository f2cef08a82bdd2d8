import {describe, expect, it} from 'vitest'
import {trainBayes} from '../../../src/algorithms/bayes/library.ts'
import {seeded} from '../../support/backends.ts'
import {needsBackend} from '../../support/needs.ts'
import {useSshHosts} from '../../support/ssh-hosts.ts'
import {tablesAsText} from './support.ts'

const {file} = tablesAsText()
const HEADER = 'x,bytes,colour,hits,misses,weight,y\n'

function lines(count: number, seed: number) {
  const random = seeded(seed)
  const whole = (end: number) => Math.floor(end * random())
  return Array.from({length: count}, () => {
    const bytes = random() < 0.8 ? 0 : Math.round(Math.exp(20 * random()))
    return `${random() < 0.05 ? '' : seed + random()},${bytes},c${whole(3 + seed)},${whole(9)},${whole(4)},${random()},k${whole(3)}\n`
  }).join('')
}

// The last host alone holds one class, of one row, and one category.
const texts = [lines(300, 1), lines(2500, 2), `${lines(900, 3)}1e-3,7,only here,1,1,0.5,alone\n`]
const parts = texts.map((text) => file(HEADER + text))
const whole = file(HEADER + texts.join(''))

describe.each(['cpu', 'webgpu'] as const)('a naive Bayes model on %s', (backend) => {
  needsBackend(backend)
  const ssh = useSshHosts(3)

  it.each([
    {name: 'Gaussians', options: {exclude: 'weight'}},
    {name: 'bins and weights', options: {bins: 16, weights: 'weight'}},
  ])('with $name is the same bytes alone, on local workers and over SSH', async ({options}) => {
    const train = async (where: object) => {
      const {model, report} = await trainBayes(whole, {multinomial: 'hits,misses', backend, ...options, ...where})
      return {bytes: JSON.stringify(model), rows: report.workers.map(({rows}) => rows)}
    }
    const {bytes} = await train({})
    expect(bytes).toMatch(/"classes":\["alone".*"only here"/)
    if (backend === 'webgpu') expect((await train({gpuMemoryBytes: 1})).bytes, 'streamed').toBe(bytes)
    expect(await train({workers: 2})).toEqual({bytes, rows: Array(2).fill(expect.toSatisfy((rows) => rows > 0))})
    const hosts = ssh().hostsFile(parts.map((part, index) => ({host: `host${index + 1}`, files: [part]})))
    expect(await train({hosts, data: 'hosts'})).toEqual({bytes, rows: [300, 2500, 901]})
  })
})
