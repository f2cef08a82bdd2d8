import {once} from 'node:events'
import {readFileSync} from 'node:fs'
import {describe, expect, it, onTestFinished} from 'vitest'
import {repositoryPath, startGpumine} from '../../support/cli.ts'
import {needs, needsBackend} from '../../support/needs.ts'

const MODEL = repositoryPath('test/fixtures/bayes-model-v1.json')
const pairs = (count: number, remarkLength: number) => ({
  count,
  bytes: Buffer.from(
    `1,red,20,3,0,${'x'.repeat(remarkLength)}\n12,blue,40,0,3,${'x'.repeat(remarkLength)}\n`.repeat(count),
  ),
})

describe.each(['cpu', 'webgpu'])('prediction from a pipe on %s', (backend) => {
  needsBackend(backend)
  needs(process.platform === 'linux', '/proc, to read the peak memory')

  it('answers before the input ends, in order, and needs no more memory for ten times the rows', async () => {
    const {child, output, ended} = startGpumine(['bayes', 'predict', MODEL, '--backend', backend, '--threads', 2])
    onTestFinished(() => void child.kill())
    const peakBytes = () => 1024 * Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))?.[1])
    let expected = 'prediction\n'
    const sendAndAwaitAnswers = async ({count, bytes}: ReturnType<typeof pairs>, times: number) => {
      for (let time = 0; time < times; time++) if (!child.stdin.write(bytes)) await once(child.stdin, 'drain')
      expected += 'a\nb\n'.repeat(count * times)
      while (output.stdout.length < expected.length) await once(child.stdout, 'data')
    }
    child.stdin.write('size,colour,age,cats,dogs,remark\n')
    await sendAndAwaitAnswers(pairs(1000, 1), 1)
    // Blocks grow over the first 512 MiB. Long lines get past that quickly.
    await sendAndAwaitAnswers(pairs(100, 10_000), 270)
    const piece = pairs(10_000, 20)
    await sendAndAwaitAnswers(piece, 120)
    const early = peakBytes()
    await sendAndAwaitAnswers(piece, 1080)
    const late = peakBytes()
    child.stdin.end()
    const {status, stdout, stderr} = await ended
    expect(status, stderr).toBe(0)
    expect(stdout === expected).toBe(true)
    // The later rows are 432 MB as cells. The allowance is for garbage that awaits collection.
    expect(late - early).toBeLessThan(120e6)
  })
})
