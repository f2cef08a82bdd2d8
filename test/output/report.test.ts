import {readFileSync, statSync} from 'node:fs'
import {pathToFileURL} from 'node:url'
import {chromium} from 'playwright-core'
import {afterAll, beforeAll, describe, expect, it} from 'vitest'
import {informationBits} from '../../src/algorithms/bayes/information.ts'
import {gpumine, repositoryPath, scratchFolder} from '../support/cli.ts'
import {needs} from '../support/needs.ts'
import {findProgram} from '../support/sshd.ts'

const scratch = scratchFolder()
const NAME = '<b>&"'
const CLASS = '</svg><script>alert(1)</script>'
const QUOTED = `"${NAME.replace('"', '""')}"`
const rows = Array.from(
  {length: 60},
  (_, row) => `${(row % 3) * 10 + row / 60},${row % 7},${row % 3 ? row % 3 : CLASS}`,
)
scratch.write('rows.csv', `${QUOTED},y,class\n${rows.join('\n')}\n`)
scratch.write('items.csv', `${QUOTED},value,weight\n${CLASS},9,1\nb,1,9\n`)

const run = async (command: string) => {
  const {status, stderr} = await gpumine(command.split(' '), {cwd: scratch.folder})
  expect(status, stderr).toBe(0)
}

describe('a report in Chromium', () => {
  const executablePath = findProgram('chromium') ?? findProgram('chromium-browser') ?? findProgram('google-chrome')
  needs(executablePath, 'Chromium')
  let browser
  /** With and without JavaScript. Each new page would start a process. */
  const pages = new Map()
  beforeAll(async () => {
    if (executablePath) browser = await chromium.launch({executablePath})
    await run('kmeans rows.csv -k 3 --columns 1,2 --model clusters.json')
    await run('bayes train rows.csv --model classes.json')
  })
  afterAll(() => browser?.close())

  async function open(file: string, javaScriptEnabled: boolean) {
    if (!pages.has(javaScriptEnabled))
      pages.set(javaScriptEnabled, await browser.newPage({javaScriptEnabled, offline: true}))
    const page = pages.get(javaScriptEnabled)
    const url = pathToFileURL(scratch.path(file)).href
    const faults: string[] = []
    page.on('console', (message) => faults.push(message.text()))
    page.on('pageerror', (error) => faults.push(error.message))
    page.on('request', (request) => request.url() !== url && faults.push(request.url()))
    await page.goto(url)
    const seen = await page.evaluate(() => ({
      headings: [...document.querySelectorAll('h2')].map((heading) => heading.textContent),
      texts: [...document.querySelectorAll('svg text, td, th, pre')].map((element) => element.textContent),
      chartHeights: [...document.querySelectorAll('svg')].map((chart) => chart.getBBox().height),
      injected: document.querySelectorAll('b, script').length,
      overflows: document.documentElement.scrollWidth > innerWidth,
    }))
    for (const event of ['console', 'pageerror', 'request']) page.removeAllListeners(event)
    return {faults, ...seen}
  }

  const CLUSTERS = ['Clusters', 'Sizes', 'Centroid profiles', 'Convergence']
  const CLASSES = ['Confusion matrix', 'Scores by class', 'The most telling columns']
  it.each([
    ['kmeans rows.csv -k 3 --columns 1,2 --workers 2', CLUSTERS, [NAME, 'worker-2']],
    ['kmeans rows.csv -k 1 --columns 1', CLUSTERS, [NAME]],
    ['kmeans rows.csv -k 2..5 --columns 1,2', ['Why k = 3', 'Inertia', 'Silhouette', ...CLUSTERS], [NAME]],
    ['kmeans predict clusters.json rows.csv', ['Predictions'], ['20']],
    ['bayes train rows.csv', CLASSES, [NAME, CLASS, '20']],
    ['bayes evaluate classes.json rows.csv', CLASSES, [NAME, CLASS, '20']],
    ['boost train rows.csv --trees 3 --cv 2', ['Learning curve', 'Confusion matrix'], [NAME, CLASS]],
    ['bayes predict classes.json rows.csv', ['Predictions'], ['20']],
    [`ga hello-world --target ${NAME}`, ['Fitness by generation'], [NAME]],
    [`ga tsp ${repositoryPath('examples/capitals.csv')} --generations 3`, ['Fitness by generation', 'The tour'], []],
    ['ga knapsack items.csv --capacity 5 --generations 3', ['The chosen items'], [NAME, CLASS]],
    [`ga run ${repositoryPath('examples/rastrigin.js')} --generations 3`, ['The best individual'], []],
    [`run ${repositoryPath('examples/jobs/statistics.ts')} rows.csv --columns 1,2`, ['Result'], [NAME]],
  ])('shows %s, with and without JavaScript', async (command, headings, texts) => {
    await run(`${command} --report page.html`)
    const seen = await open('page.html', true)
    expect(seen).toMatchObject({faults: [], injected: 0, overflows: false})
    expect(seen.headings).toEqual(expect.arrayContaining([...headings, 'Time by stage', 'Time by host']))
    expect(seen.texts).toEqual(expect.arrayContaining(texts))
    expect(Math.min(...seen.chartHeights)).toBeGreaterThan(10)
    expect(readFileSync(scratch.path('page.html'), 'utf8')).not.toMatch(/NaN|undefined|Infinity/)
    expect(await open('page.html', false)).toEqual(seen)
  })
})

describe('a report', () => {
  it('stays under 2 MB with more rows, columns, clusters and classes than it can draw', async () => {
    await run('generate blobs --rows 20k --features 60 -k 300 --labels --output wide.csv')
    await run('kmeans wide.csv -k 300 --max-iter 2 --init random --report clusters.html')
    await run('bayes train wide.csv --report classes.html')
    for (const file of ['clusters.html', 'classes.html']) expect(statSync(scratch.path(file)).size).toBeLessThan(2e6)
  })

  it.each([
    [['--report', 'no/such/folder.html'], /its folder does not exist/],
    [['--report', '-'], /a file of its own/],
    [['--report', 'same', '--model', 'same'], /a file of its own/],
  ])('with %j is refused before any row is read', async (flags, message) => {
    const {status, stderr} = await gpumine(['kmeans', 'absent.csv', ...flags], {cwd: scratch.folder})
    expect([status, stderr]).toEqual([2, expect.stringMatching(message)])
  })

  it('ranks columns by their mutual information with the class', () => {
    const features = [
      {
        kind: 'categorical',
        counts: [
          [5, 0],
          [0, 5],
        ],
      },
      {
        kind: 'binned',
        counts: [
          [9, 1],
          [1, 9],
        ],
      },
      {kind: 'gaussian', means: [0, 0], variances: [1, 1]},
      {kind: 'gaussian', means: [-1, 1], variances: [1, 1]},
      {kind: 'gaussian', means: [0, 1e9], variances: [1, 4]},
    ]
    // The second is 1 − H(0.1), and the fourth the capacity of a binary channel with Gaussian noise at 0 dB.
    const expected = [1, 0.531, 0, 0.486, 1].map((bits) => expect.closeTo(bits, 3))
    expect(informationBits({features, priors: [0.5, 0.5], classCounts: [5, 5]} as never)).toEqual(expected)
  })
})
