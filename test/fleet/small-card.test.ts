// GPUMINE_TEST_LONG=1 sweeps every size of card, with more rows.
import {createHash} from 'node:crypto'
import {readFileSync} from 'node:fs'
import {beforeAll, describe, expect, it} from 'vitest'
import {gpumine, repositoryPath, scratchFolder} from '../support/cli.ts'
import {useFakeCards} from '../support/fake-cards.ts'

const IS_LONG = Boolean(process.env.GPUMINE_TEST_LONG)
/** Room for a device and any job's own buffers, but for few of the rows. */
const LEAST_MB = 56
const SIZES_MB = IS_LONG ? [16, 32, 40, LEAST_MB, 128, 256, 1024] : [LEAST_MB]

const scratch = scratchFolder()
const [table, few, model, output] = ['rows.csv', 'few.csv', 'model.json', 'output.csv'].map(scratch.path)
const texts = scratch.write(
  'texts.csv',
  `text,class\n${Array.from({length: 20_000}, (_, row) => `w${row % 997} w${row % 4999} c${row % 3},c${row % 3}\n`).join('')}`,
)
const IRIS = repositoryPath('datasets/iris.csv')
const CAPITALS = repositoryPath('examples/capitals.csv')
const WEBGPU = ['--backend', 'webgpu']
const NUMBERS = ['--exclude', 'blob']
const POPULATION = ['--population', IS_LONG ? '200K' : '2K', '--generations', 2]
const codesOf = ({warnings}) => warnings.map(({code}) => code)
const saved = (path: string) => () => createHash('sha256').update(readFileSync(path)).digest('hex')
const training = (...args) => [[...args, '--model', model], saved(model)]
const listing = (...args) => [[...args, '--output', output], saved(output)]
const evolving = (...args) => [['ga', ...args], ({best, fitness}) => [best, fitness]]

/** Each job, and where its result is. */
const JOBS = {
  kmeans: training('kmeans', table, '-k', 3, '--init', 'random', '--max-iter', 2, ...NUMBERS),
  neighbors: listing('neighbors', table, '--query', few, '-k', 3, ...NUMBERS),
  dedupe: listing('dedupe', few, '--within', 4, ...NUMBERS),
  bayes: training('bayes', 'train', table, '--label', 'blob'),
  'bayes with words': training('bayes', 'train', texts, '--label', 'class', '--text', 'text'),
  boost: training('boost', 'train', table, '--regress', '--label', 'x1', '--trees', 1, '--depth', 2, ...NUMBERS),
  pca: listing('transform', table, '--pca', 2),
  run: [['run', repositoryPath('examples/jobs/statistics.ts'), table, ...NUMBERS], ({result}) => result],
  'ga on a text': evolving('hello-world', ...POPULATION),
  'ga on a tour': evolving('tsp', CAPITALS, '--generations', 2),
  ...(IS_LONG && {
    'kmeans with many clusters': training('kmeans', table, '-k', 200, '--max-iter', 2, ...NUMBERS),
    'ga on a tour, without eax': evolving('tsp', CAPITALS, '--crossover', 'order', ...POPULATION),
  }),
}

describe('one card', () => {
  const cards = useFakeCards(1)
  beforeAll(async () => {
    if (!cards()) return
    const blobs = ['generate', 'blobs', '--features', 16, '-k', 8, '--labels']
    expect(await gpumine([...blobs, '--rows', IS_LONG ? '600K' : '250K', '--output', table])).toMatchObject({status: 0})
    expect(await gpumine([...blobs, '--rows', 64, '--output', few])).toMatchObject({status: 0})
  })

  const usualResults = new Map<string, unknown>()
  async function outcomeOf(name: string, env = {}) {
    const [args, resultOf] = JOBS[name]
    const report = await cards().gpumine([...args, ...WEBGPU], env)
    return {report, result: report.status === 0 ? resultOf(report) : undefined}
  }
  async function usualResult(name: string) {
    if (!usualResults.has(name)) {
      const {report, result} = await outcomeOf(name)
      expect(report.status, report.stderr).toBe(0)
      usualResults.set(name, result)
    }
    return usualResults.get(name)
  }

  describe.each(SIZES_MB)('of %i MB', (sizeMb) => {
    it.each(Object.keys(JOBS))('gives %s its usual bytes, or one clear refusal', async (name) => {
      const usual = await usualResult(name)
      const {report, result} = await outcomeOf(name, {FAKE_VRAM_MB: String(sizeMb)})
      if (IS_LONG) console.log(name, sizeMb, report.error?.code ?? codesOf(report).join())
      if (report.status === 0) return expect(result).toEqual(usual)
      expect(report.error.code, report.stderr).toMatch(/^(gpu-busy|out-of-memory|too-large)$/)
      expect(report.stderr.replace(/^(warning|note): .*\n/gm, '')).toBe(
        `error: ${report.error.message}\n${report.error.cure}\n`,
      )
      // Rows can always be streamed, but a population cannot.
      expect(name.startsWith('ga') || sizeMb < LEAST_MB, report.stderr).toBe(true)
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
