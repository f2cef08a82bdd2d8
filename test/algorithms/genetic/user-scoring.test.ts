// Settings, imports, scores that are awaited, and problems that are objects.
import {existsSync, readFileSync} from 'node:fs'
import {setTimeout as sleep} from 'node:timers/promises'
import {describe, expect, it} from 'vitest'
import {evolveProblem} from '../../../src/algorithms/genetic/library.ts'
import {gpumine, repositoryPath, scratchFolder} from '../../support/cli.ts'
import {needsBackend} from '../../support/needs.ts'
import {until} from '../../support/processes.ts'

const scratch = scratchFolder()
const flags = {population: 24, islands: 2, generations: 6, migrationInterval: 2}
const digits = {genome: {type: 'integers', length: 2, min: 0, max: 9}, direction: 'minimize'}
const distance = ([x, y]) => Math.abs(x - 7) + Math.abs(y - 2)
const courseOf = async (problem, options = {}) => {
  const {best, history, evaluations} = await evolveProblem(problem, {...flags, ...options})
  return {best, history, evaluations}
}

describe('settings', () => {
  const problem = {
    direction: 'minimize',
    settings: {length: 1, goal: 3, name: 'a', isOn: false},
    data: (_, {name}) => ({shift: 0, letters: name.length}),
    genome: (_, {length}) => ({type: 'integers', length, min: 0, max: 9}),
    fitness: (genes, data, {isOn}) => Math.abs(genes[0] - data.goal) + data.shift + data.letters + 10 * isOn,
    wgsl: 'fn fitness() -> f32 { return abs(f32(gene(0)) - data.goal) + data.shift + data.letters + 10 * data.isOn; }',
  }

  describe.each(['cpu', 'webgpu'])('on %s', (backend) => {
    needsBackend(backend)

    it("take their defaults' types, and reach the data, the genome and the fitness", async () => {
      const settings = {length: '2', goal: '8', name: 'abc', isOn: 'true', shift: '0.5'}
      const {best, fitness} = await evolveProblem(problem, {...flags, settings, backend})
      expect([best.length, best[0], fitness]).toEqual([2, 8, 13.5])
    })
  })

  it.each([
    [{gaol: '1'}, 'has no setting "gaol". Did you mean'],
    [{goal: 'far'}, '"goal" is a number, but it was given "far"'],
    [{shift: ''}, '"shift" is a number'],
    [{isOn: 'yes'}, '"isOn" is a boolean'],
  ])('refuse %j', async (settings, message) => {
    await expect(evolveProblem(problem, {settings})).rejects.toThrow(message)
  })

  it('come from --set', async () => {
    const run = (...more) =>
      gpumine(['ga', 'run', repositoryPath('examples/rastrigin.js'), '--generations', 0, '--json', ...more])
    const {best, fitness} = JSON.parse((await run('--set', 'ripple=0')).stdout)
    expect(fitness).toBeCloseTo(
      best.reduce((sum, x) => sum + x * x, 0),
      4,
    )
    expect(await run('--set', 'ripple')).toMatchObject({status: 2, stderr: expect.stringContaining('NAME=VALUE')})
  })
})

describe("a problem's own imports", () => {
  const write = (helper) => {
    scratch.write('goal.json', '{"place": [7, 2]}')
    scratch.write('helper.ts', `import goal from './goal.json'\nimport './main.js'\n${helper}`)
    const main = `// import './absent.js'\nimport {far} from './helper.js'\nexport default {...${JSON.stringify(digits)}, fitness: far}`
    return scratch.write('main.js', main)
  }

  it('travel to workers', async () => {
    const file = write(
      'export const far = ([x, y]: number[]) => Math.abs(x - goal.place[0]) + Math.abs(y - goal.place[1])',
    )
    expect(await courseOf(file, {workers: 2})).toEqual(await courseOf({...digits, fitness: distance}))
  })

  it('are blamed at their own lines, and belong to a checkpoint', async () => {
    const options = {checkpoint: scratch.path('imports.checkpoint'), timeLimitMs: 0}
    await courseOf(write('export const far = () => 1'), options)
    const file = write('export const far = () => goal.a.b')
    await expect(courseOf(file)).rejects.toThrow(/helper\.ts:3: TypeError/)
    await expect(courseOf(file, options)).rejects.toThrow('the problem file was')
  })
})

describe('a score that is awaited', () => {
  it('changes no result, keeps to its concurrency, and is asked for once a genome', async () => {
    const asked = []
    let [activeCount, mostActive] = [0, 0]
    const fitness = async (genes) => {
      mostActive = Math.max(mostActive, ++activeCount)
      await sleep(asked.push(genes.join()) % 3)
      activeCount--
      return distance(genes)
    }
    expect(await courseOf({...digits, fitness, concurrency: 5})).toEqual(await courseOf({...digits, fitness: distance}))
    expect([mostActive, new Set(asked).size]).toEqual([5, asked.length])
  })

  it.each([
    'awk -F, \'{print "thinking"; print ($1 > 7 ? $1 - 7 : 7 - $1) + ($2 > 2 ? $2 - 2 : 2 - $2)}\'',
    (genes) => ['echo', distance(genes)],
  ])('may come from the command %s', async (command) => {
    expect(await courseOf({...digits, command})).toEqual(await courseOf({...digits, fitness: distance}))
  })

  it("runs its command in the problem's folder, on workers too", async () => {
    scratch.write('score.sh', 'cut -d, -f1')
    const file = scratch.write(
      'outside.js',
      `export default {...${JSON.stringify(digits)}, command: ['sh', 'score.sh']}`,
    )
    expect(await courseOf(file, {workers: 2})).toEqual(await courseOf({...digits, fitness: ([x]) => x}))
  })

  it.each([
    [{fitness: async () => 'far'}, 'fitness() returned a string'],
    [{fitness: () => Promise.reject(new RangeError('too far'))}, 'RangeError: too far'],
    [{command: 'echo broken >&2; exit 3'}, /ended with status 3 for the genes \d,\d\.\nbroken/],
    [{command: 'echo done'}, 'printed "done", no number'],
    [{command: 'echo nan'}, 'NaN or infinite for all'],
    [{command: ['./no-such-program']}, 'cannot be run (ENOENT)'],
    [{command: 'true', fitness: distance}, 'takes the place of `fitness`'],
  ])('fails with the cause for %o', async (scoring, message) => {
    await expect(courseOf({...digits, ...scoring})).rejects.toThrow(message)
  })

  it('is ended with the run', async () => {
    const [stop, file] = [new AbortController(), scratch.path('pid')]
    const problem = {...digits, concurrency: 1, command: ['sh', '-c', 'echo $$ > "$0"; exec sleep 600', file]}
    const run = courseOf(problem, {signal: stop.signal})
    await until('the command', () => existsSync(file) && readFileSync(file, 'utf8').endsWith('\n'))
    stop.abort()
    await expect(run).rejects.toThrow('aborted')
    const pid = Number(readFileSync(file, 'utf8'))
    await expect
      .poll(() => {
        try {
          return process.kill(pid, 0)
        } catch {
          return false
        }
      })
      .toBe(false)
  })
})

describe('a problem object', () => {
  it('keeps its closures in a run that would otherwise take threads', async () => {
    let callCount = 0
    const fitness = (genes) => ++callCount && distance(genes)
    const {best, evaluations} = await evolveProblem({...digits, fitness}, {population: 20_000, generations: 10})
    expect([best, callCount]).toEqual([[7, 2], evaluations])
  })

  it("sends workers its function's text", async () => {
    const problem = {
      ...digits,
      fitness([x, y]) {
        return Math.abs(x - 7) + Math.abs(y - 2)
      },
    }
    expect(await courseOf(problem, {workers: 1})).toEqual(await courseOf(problem))
    await expect(courseOf({...digits, fitness: (genes) => distance(genes)}, {workers: 1})).rejects.toThrow(
      'distance is not defined',
    )
  })
})
