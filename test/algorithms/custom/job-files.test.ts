import {describe, expect, it} from 'vitest'
import {gpumine, gpumineJson, repositoryPath, scratchFolder} from '../../support/cli.ts'
import {needsBackend} from '../../support/needs.ts'

const scratch = scratchFolder()
const STATISTICS = repositoryPath('examples/jobs/statistics.ts')
const TABLE = 'x,kind\n1,a\n2,b\n,c\n4,b\n'

function runSource(lines: string[], flags: string[] = []) {
  scratch.write('job.ts', lines.join('\n'))
  return gpumine(['run', 'job.ts', '--missing', 'drop', '--quiet', ...flags], {stdin: TABLE, cwd: scratch.folder})
}

const counting = ({wgsl = 'count_rows();', js = 'count.rows()', run = 'return rows'}) => [
  'export default {',
  '  kernels: {tally: {',
  '    wgsl: `fn row(part: u32) {',
  `      ${wgsl}`,
  '    }`,',
  js ? `    row({count}) { ${js} },` : '',
  '  }},',
  '  async run(table) {',
  "    const {rows} = await table.pass('tally', {counts: {rows: {}}})",
  `    ${run}`,
  '  },',
  '}',
]

describe('a job file', () => {
  it.each([
    ['return `${rows[0]} rows`', '3 rows\n'],
    ["return [{name: 'a,b', list: new Float32Array([1, 2])}, {name: null}]", 'name,list\n"a,b",1 2\n,\n'],
    ['return {rows, big: 2n}', '{\n  "rows": [3],\n  "big": "2"\n}\n'],
    ['', ''],
  ])('prints what it returns: %s', async (run, stdout) => {
    expect(await runSource(counting({run}))).toEqual({status: 0, stdout, stderr: ''})
  })

  it('has its cells guarded from a spreadsheet on request', async () => {
    const {stdout} = await runSource(counting({run: "return [{name: '=1+1', count: -1}]"}), ['--guard-formulas'])
    expect(stdout).toBe("name,count\n'=1+1,-1\n")
  })

  it.each([
    ['a syntax error', counting({run: 'return )'}), [], /job.ts:10: SyntaxError/],
    ['a throw in run', counting({run: 'rows.nothing()'}), [], /job.ts:10: TypeError/],
    ['a throw on a worker', counting({js: 'count.cows()'}), ['--workers', '2'], /On worker-\d: job.ts:6: TypeError/],
    ['an unknown kernel', counting({run: "await table.pass('taly', {})"}), [], /job.ts:10: .*Did you mean "tally"/],
    ['no JavaScript kernel', counting({js: ''}), ['--backend', 'cpu'], /job.ts:3: .*has only WGSL/],
    ['a mistyped key', ['export default {', 'kernals: {}, run() {}}'], [], /job.ts:2: .*Did you mean "kernels"/],
    ['no export', ['const a = 1'], [], /job.ts: it exports no job/],
    ['a circular result', counting({run: 'rows.push(rows); return rows'}), [], /result cannot be printed/],
    ['a label that it does not read', counting({}), ['--label', 'kind'], /reads no label/],
  ])('with %s fails at its own line', async (_, lines, flags, message) => {
    const {status, stdout, stderr} = await runSource(lines, flags)
    expect({status, stdout}).toEqual({status: 2, stdout: ''})
    expect(stderr).toMatch(message)
    expect(stderr).not.toMatch(/\n\s+at /)
  })

  it.each([
    ['bin=3', /no setting "bin". Did you mean "bins"/],
    ['bins=many', /"bins" is a number, but it was given "many"/],
    ['bins', /takes NAME=VALUE/],
    ['bins=0', /statistics.ts:\d+: RangeError: the length of "bins"/],
  ])('refuses --set %s', async (setting, message) => {
    const {status, stderr} = await gpumine(['run', STATISTICS, '--set', setting], {stdin: TABLE})
    expect([status, stderr]).toEqual([2, expect.stringMatching(message)])
  })
})

describe.each(['cpu', 'webgpu', 'gpujs'])('a job on %s', (backend) => {
  needsBackend(backend)

  it('keeps the digits of timestamps, and leaves out missing cells', async () => {
    const stdin = 't,gaps,same\n1700000000,NA,5\n1700000001,3,5\n1700000010,NA,5\n1700000011,7,5\n'
    const {result} = await gpumineJson(['run', STATISTICS, '--set', 'bins=2', '--backend', backend], {stdin})
    const near = (value: number) => expect.closeTo(value, 5)
    expect(result).toEqual([
      {
        column: 't',
        count: 4,
        mean: near(1700000005.5),
        std: near(25.25 ** 0.5),
        min: 1.7e9,
        max: 1700000011,
        histogram: [2, 2],
      },
      {column: 'gaps', count: 2, mean: 5, std: 2, min: 3, max: 7, histogram: [1, 1]},
      {column: 'same', count: 4, mean: 5, std: 0, min: 5, max: 5, histogram: [4, 0]},
    ])
  })

  it('keeps the deviation of a column with one far low value', async () => {
    const stdin = `x\n0\n${'1000.125\n'.repeat(99_999)}`
    const {result} = await gpumineJson(['run', STATISTICS, '--backend', backend], {stdin})
    expect(result[0].std / ((1000.125 * Math.sqrt(99_999)) / 1e5)).toBeCloseTo(1, 6)
    expect(result[0].histogram).toEqual([1, 0, 0, 0, 0, 0, 0, 0, 0, 99_999])
  })

  it('has no class that only dropped rows held', async () => {
    const lines = counting({run: 'return table.classes'}).toSpliced(1, 0, 'label: true,')
    expect((await runSource(lines, ['--backend', backend])).stdout).toBe('["a","b"]\n')
  })
})

describe('a job with only JavaScript', () => {
  needsBackend('webgpu')
  const lines = counting({}).toSpliced(2, 3)

  it('runs on the CPU, and says so', async () => {
    const {stdout} = await runSource(lines, ['--json', '--workers', '2'])
    const {result, notes, workers} = JSON.parse(stdout)
    expect(result).toEqual(JSON.parse((await runSource(counting({}))).stdout))
    expect([workers[0].backend, notes.map(({code}) => code)]).toEqual(['cpu', expect.arrayContaining(['no-wgsl'])])
  })

  it.each([['--require-gpu'], ['--backend=webgpu']])('is refused under %s', async (flag) => {
    expect(await runSource(lines, [flag])).toMatchObject({status: 2, stderr: expect.stringContaining('has no WGSL')})
  })
})

describe('WGSL that does not compile', () => {
  needsBackend('webgpu')

  it('is traced to its line in the job file', async () => {
    const {status, stderr} = await runSource(counting({wgsl: 'count_cows();'}), ['--backend', 'webgpu'])
    expect([status, stderr]).toEqual([2, expect.stringMatching(/job.ts:4: WGSL: .*count_cows/)])
  })
})
