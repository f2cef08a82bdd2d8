// GPUMINE_TEST_LONG=1 sweeps every size of card, with more rows.
import {readFileSync} from 'node:fs'
import {beforeAll, describe, expect, it} from 'vitest'
import {gpumine, repositoryPath, scratchFolder} from '../support/cli.ts'
import {useFakeCards} from '../support/fake-cards.ts'

const IS_LONG = Boolean(process.env.GPUMINE_TEST_LONG)
const SIZES_MB = IS_LONG ? [16, 32, 48, 64, 128, 256, 512, 1024] : [48]

const scratch = scratchFolder()
const [table, model, output] = ['rows.csv', 'model.json', 'output.csv'].map(scratch.path)
const IRIS = repositoryPath('datasets/iris.csv')
const WEBGPU = ['--backend', 'webgpu']
const KMEANS = ['kmeans', table, '-k', 3, '--init', 'random', '--max-iter', 2, '--exclude', 'blob', '--model', model]
const codesOf = ({warnings}) => warnings.map(({code}) => code)
const saved = (path: string) => () => readFileSync(path, 'utf8')

/** Each job, and where its result is. */
const JOBS = {
  kmeans: [KMEANS, saved(model)],
  bayes: [['bayes', 'train', table, '--label', 'blob', '--model', model], saved(model)],
  boost: [
    [
      'boost',
      'train',
      table,
      '--regress',
      '--label',
      'x1',
      '--exclude',
      'blob',
      '--trees',
      1,
      '--depth',
      2,
      '--model',
      model,
    ],
    saved(model),
  ],
  run: [['run', repositoryPath('examples/jobs/statistics.ts'), table, '--exclude', 'blob'], ({result}) => result],
  ga: [
    ['ga', 'hello-world', '--population', IS_LONG ? '400K' : '2K', '--generations', 2],
    ({best, fitness}) => [best, fitness],
  ],
}

describe('one card', () => {
  const cards = useFakeCards(1)
  beforeAll(async () => {
    const rows = IS_LONG ? '1M' : '250K'
    const {status, stderr} = await gpumine([
      'generate',
      'blobs',
      '--rows',
      rows,
      '--features',
      16,
      '-k',
      8,
      '--labels',
      '--output',
      table,
    ])
    expect(status, stderr).toBe(0)
  })

  const usualResults = new Map<string, unknown>()
  async function outcomeOf(name: string, env = {}) {
    const [args, resultOf] = JOBS[name]
    const report = await cards().gpumine([...args, ...WEBGPU], env)
    return {report, result: report.status === 0 ? resultOf(report) : undefined}
  }
  async function usualResult(name: string) {
    if (!usualResults.has(name)) usualResults.set(name, (await outcomeOf(name)).result)
    expect(usualResults.get(name)).toBeDefined()
    return usualResults.get(name)
  }

  describe.each(SIZES_MB)('of %i MB', (sizeMb) => {
    it.each(Object.keys(JOBS))('gives %s its usual bytes, or one clear refusal', async (name) => {
      const usual = await usualResult(name)
      const {report, result} = await outcomeOf(name, {FAKE_VRAM_MB: String(sizeMb)})
      if (IS_LONG) console.log(name, sizeMb, report.error?.code ?? codesOf(report).join())
      if (report.status === 0) return expect(result).toEqual(usual)
      expect(report.error.code, report.stderr).toMatch(/^(gpu-busy|out-of-memory|too-large)$/)
      expect(report.stderr).toBe(`error: ${report.error.message}\n${report.error.cure}\n`)
      // Rows can always be streamed, once the device has room to open.
      expect(name === 'ga' || sizeMb < 48, report.stderr).toBe(true)
    })
  })

  it('that another program fills after the rows are loaded streams them, with the same bytes', async () => {
    const script = `
      const {openFleet} = await import(${JSON.stringify(repositoryPath('dist/index.js'))})
      const values = Float32Array.from({length: 2_400_000}, (_, index) => Math.sin(index))
      for (const leftMb of [1024, 44]) {
        delete process.env.FAKE_VRAM_MB
        const fleet = await openFleet({backend: 'webgpu'})
        const warnings = []
        const rows = await fleet.load({values, columnCount: 2}, {onWarning: (warning) => warnings.push(warning)})
        process.env.FAKE_VRAM_MB = leftMb
        const {report} = await rows.kmeans({k: 3, init: 'random', maxIter: 2})
        await fleet.close()
        console.log(JSON.stringify({...report, warnings}))
      }`
    const {stdout, stderr} = await cards().command([process.execPath, '--input-type=module', '-e', script])
    const [roomy, squeezed] = stdout.split('\n', 2).map((line) => line && JSON.parse(line))
    expect(squeezed?.centroids, stderr).toEqual(roomy.centroids)
    expect(codesOf(squeezed)).toContain('gpu-memory-short')
  })

  it('that is too full to open is refused as busy', async () => {
    const report = await cards().gpumine(['kmeans', IRIS, ...WEBGPU], {FAKE_VRAM_MB: '16'})
    expect(report).toMatchObject({status: 75, error: {code: 'gpu-busy'}})
  })

  it('that is lost is opened again, and changes no byte of a fit or of a stream', async () => {
    const fit = ['kmeans', IRIS, '-k', 3, '--model', model, '--assignments', output, ...WEBGPU]
    await cards().gpumine(fit)
    const usual = [saved(model)(), saved(output)()]
    const refit = await cards().gpumine(fit, cards().once(/run\.js/, 'FAKE_LOSE_AFTER', 6))
    expect([saved(model)(), saved(output)()]).toEqual(usual)
    const stream = await cards().gpumine(
      ['kmeans', 'predict', model, IRIS, '--output', output, ...WEBGPU],
      cards().once(/run\.js/, 'FAKE_LOSE_AFTER', 2),
    )
    expect(saved(output)()).toBe(usual[1])
    for (const report of [refit, stream]) {
      expect(report).toMatchObject({
        status: 0,
        opened: [0, 0],
        lostHosts: [],
        workers: [{backend: 'webgpu', rows: 150}],
      })
      expect(codesOf(report)).toContain('device-reopened')
    }
  })

  it('that is lost again and again gives 75', async () => {
    const report = await cards().gpumine(['kmeans', IRIS, '-k', 3, ...WEBGPU], {FAKE_LOSE_AFTER: '3'})
    expect(report).toMatchObject({status: 75, error: {message: expect.stringContaining('The GPU stopped answering')}})
    expect(report.opened.length).toBeGreaterThan(1)
  })

  it("checks the indices of a user's WGSL, also on rows that were loaded for ours", async () => {
    const job = scratch.write(
      'astray.js',
      `export default {
        kernels: {astray: {wgsl: 'fn row(part: u32) { var own = array(1f, 2f); add_all(own[u32(cell(0u)) + 100000u]); }'}},
        run: async (table) => (await table.pass('astray', {sums: {all: {bound: 2}}})).all,
      }`,
    )
    const script = `
      const {openFleet, runJob} = await import(${JSON.stringify(repositoryPath('dist/index.js'))})
      const [iris, job] = ${JSON.stringify([IRIS, job])}
      const fleet = await openFleet({backend: 'webgpu'})
      const loaded = await (await fleet.load(iris)).runJob(job)
      await fleet.close()
      console.log(loaded.result, (await runJob(job, iris, {backend: 'webgpu'})).result)`
    const {stdout, stderr, opened} = await cards().command([process.execPath, '--input-type=module', '-e', script])
    // An index past the end is held to the last place. The loaded rows moved to a second device for that.
    expect({stdout, opened}, stderr).toEqual({stdout: '[ 300 ] [ 300 ]\n', opened: [0, 0, 0]})
  })
})
