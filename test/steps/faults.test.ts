// Mistakes in steps and in their rows, and expressions that would reach outside.
import {existsSync, mkdtempSync, readFileSync} from 'node:fs'
import {describe, expect, it} from 'vitest'
import {stepsOf} from '../../commands/shared/step-flags.ts'
import {kmeans} from '../../src/index.ts'
import {openSandbox} from '../../src/table/steps/sandbox.ts'
import {failureOf} from '../formats/support.ts'
import {scratchFolder} from '../support/cli.ts'
import {linesOf, transformed} from './support.ts'

const scratch = scratchFolder()
const rows = (count: number) =>
  Array.from({length: count}, (_, row) => `${row + 1},s${row % 3},${row + 0.5},2024-01-02\n`).join('')
const HEADER = 'id,shop,unit price,day\n'
const table = scratch.write('table.csv', HEADER + rows(5))
/** Any read of all its rows fails. */
const broken = scratch.write('broken.csv', `${HEADER}${rows(3000)}1,2\n`)

describe('a mistake in a step', () => {
  const group = {groupBy: 'shop', aggregate: 'spend = sum("unit price")'}

  it.each([
    [
      [{where: 'shpo = 1'}],
      /^--where shpo = 1: there is no column "shpo"\. Did you mean "shop"\?/,
      /columns at this step/,
    ],
    [[{where: 'shop = "s1"'}], /no column "s1"/, /single quotes/],
    [[{where: 'unit price > 1'}], /^--where unit price > 1: syntax error/, /double quotes: "unit price"/],
    [[{where: 'shop = 1'}], /^--where shop = 1: Could not convert/, /"shop" is VARCHAR/],
    [[{where: "id = 'one'"}], /^--where id = 'one': Could not convert/, /"id" is DOUBLE/],
    [[{where: "day > '2024-13-01'"}], /^--where day > .*2024-13-01/, /"day" is DATE/],
    [[{derive: 'y = id::DATE'}], /^--derive y = id::DATE: .*DOUBLE -> DATE/, /"id" is DOUBLE/],
    [[{sql: 'from inptu'}], /Did you mean "input"/, /--table/],
    [[{where: 'id'}], /gives DOUBLE, and not true or false/, /Compare/],
    [[{derive: 'y = ln(shop)'}], /^--derive y = ln\(shop\): .*ln\(VARCHAR\)/, /"shop" is VARCHAR/],
    [[{derive: 'y = sqrtt(id)'}], /sqrtt/, /Did you mean "sqrt"/],
    [[{derive: 'id > 1'}], /needs a name/, /NAME = EXPR/],
    [[{derive: 'y = id - avg(id)'}], /aggregate needs other rows/, /--aggregate/],
    [[{derive: 'y = lag(id) over ()'}], /window function/, /--sql/],
    [[{derive: 'y = id, shop'}], /not one expression/, /SQL/],
    [[{where: 'random() < 0.5'}], /random value/, /--sample/],
    [[group, {derive: 'y = ln(spent)'}], /^--derive y = ln\(spent\): .*Did you mean "spend"/, /"shop", "spend"/],
    [[group, {sort: 'id'}], /^--sort id: there is no column "id"/, /"shop", "spend"/],
    [[{oneHot: 'shop'}, {where: "shop = 's1'"}], /no column "shop"/, /shop=/],
    [[{groupBy: 'month(day)'}], /a key must be a column/, /--derive/],
    [[{groupBy: 'shops'}], /--group-by names "shops".*Did you mean "shop"/, /names/],
    [[{groupBy: 'shop', aggregate: 'y = id'}], /no aggregate/, /sum/],
    [[{groupBy: 'shop', aggregate: 'y = id + count(*)'}], /"id" is no key/, /any_value/],
    [[{groupBy: 'id', aggregate: 'y = sum(shop)'}], /^--aggregate y = sum\(shop\): .*sum\(VARCHAR\)/, /VARCHAR/],
    [[{sql: 'select shpo from input'}], /no column "shpo"\. Did you mean "shop"/, /columns/],
    [
      [{join: table, on: 'id=shop'}],
      /"id" holds numbers, but "shop" of .* holds text/,
      /--derive '"id" = "id"::VARCHAR'/,
    ],
    [[{join: table, on: 'shop'}], /the key "s0" comes 2 times/, /more keys/],
    [[{wehre: 'id > 1'}], /is no step\. Did you mean "where"/, /docs/],
    [[{sample: 2}], /"sample" must be a fraction/, /docs/],
  ])('is found before the rows are read: %j', async (steps, message, cure) => {
    const error = await failureOf(transformed(broken, steps))
    expect(error).toMatchObject({
      name: 'UserError',
      message: expect.stringMatching(message),
      cure: expect.stringMatching(cure),
    })
  })

  it("is found as early in the job's own lists of columns", async () => {
    await expect(kmeans(broken, {steps: [group], k: 2, columns: 'spent'})).rejects.toThrow(/Did you mean "spend"/)
  })

  it.each([
    ['join f.csv', /has no keys/],
    ['on id', /follows no --join/],
    ['table t=f.csv', /is for --sql/],
    ['limit 0', /at least 1/],
    ['sample 10', /fraction/],
  ])('is refused as a flag: --%s', (words, message) => {
    const [flag, input] = words.split(' ')
    expect(() => stepsOf([{flag, input}])).toThrow(message)
  })
})

describe('a row that a step cannot take', () => {
  const withRow = (row: string) => scratch.write('late.csv', `${HEADER}${rows(60_000)}\n${row}\n${rows(3)}`)

  it.each([
    ['7,s,oops,2024-01-02', [{where: '"unit price" > 0'}], /column "unit price" holds "oops", which is not a number/],
    [
      '0,s,1,2024-01-02',
      [{where: 'id >= 0'}, {derive: 'y = (id - 1)::UINTEGER'}],
      /--derive y = \(id - 1\)::UINTEGER failed: .*out of range/,
    ],
    [
      '0,s,1,2024-01-02',
      [{groupBy: 'shop', aggregate: 'y = sum((id - 1)::UINTEGER)'}],
      /--group-by shop .* failed: .*out of range/,
    ],
    ['7,s,1,soon', [{derive: 'y = year(day)'}], /"soon"/],
    ['7.5,s,1,2024-01-02', [{derive: 'y = id // 2'}], /"id" is used as a whole number, but holds 7\.5/],
    ['9007199254740993,s,1,2024-01-02', [{groupBy: 'id'}], /would lose digits/],
  ])('is named by its file and line: %s', async (row, steps, message) => {
    const file = withRow(row)
    expect(await failureOf(transformed(file, steps))).toMatchObject({
      file,
      line: 60_003,
      message: expect.stringMatching(message),
    })
  })

  it('is named also where only the job minds it, or is skipped', async () => {
    const [file, steps] = [withRow('7,s,oops,2024-01-02'), [{where: 'id < 10'}]]
    expect(await failureOf(kmeans(file, {k: 1, steps}))).toMatchObject({
      file,
      line: 60_003,
      message: expect.stringContaining('"oops"'),
    })
    const {report} = await transformed(file, [...steps, {where: '"unit price" > 0'}], {onBadRow: 'skip'})
    expect([report.rows, report.warnings[0].message]).toEqual([12, expect.stringMatching(/Skipped 1 bad row.*60003/)])
  })

  it('is named by its row in a result', async () => {
    const steps = [{groupBy: 'shop', aggregate: 'spread = stddev(id)'}]
    const {message} = await failureOf(kmeans(table, {k: 1, steps}))
    expect(message).toBe('The result of --group-by, row 3: column "spread" is empty.')
  })
})

describe('a step that gives nothing', () => {
  it.each([[[]], [[{groupBy: 'shop'}]]])('is named, in front of %j', async (later) => {
    const steps = [{where: 'id > 2'}, {where: 'id > 9'}, {derive: 'y = id'}, ...later]
    const wanted = {code: 'no-rows', message: '--where id > 9 leaves no rows: it was given 3 rows.'}
    expect(await failureOf(transformed(table, steps))).toMatchObject(wanted)
    if (later.length === 0) expect(await failureOf(kmeans(table, {k: 1, steps}))).toMatchObject(wanted)
  })

  it('is named as a query, and warned of as a join', async () => {
    expect((await failureOf(transformed(table, [{sql: 'from input where id > 9'}]))).message).toMatch(
      /^--sql .* leaves no rows/,
    )
    const {report} = await transformed(table, [{join: scratch.write('other.csv', 'shop,rent\nS0,1\n'), on: 'shop'}])
    expect(report.warnings).toEqual([
      {code: 'join-unmatched', message: expect.stringContaining('matches none of the 5 rows')},
    ])
  })
})

describe('an expression', () => {
  const own = scratch.write('own.csv', 'word\nhidden\n')
  const target = scratch.path('written.csv')
  const statements = [
    `COPY (SELECT 1) TO '${target}'`,
    `ATTACH '${target}'`,
    'LOAD json',
    'SET threads = 3',
    'SET enable_external_access = true',
  ]

  it.each([
    {derive: `y = (SELECT word FROM read_csv('${own}'))`},
    {where: `shop IN (FROM '${own}')`},
    {sort: `(SELECT content FROM read_text('${own}'))`},
    {aggregate: `y = max((SELECT size FROM read_blob('${own}')))`},
    {derive: "y = current_setting('threads')"},
    {sql: `FROM '${own}'`},
    {sql: `FROM input, glob('${scratch.folder}/*')`},
    {sql: `FROM query('FROM ''${own}''')`},
    {sql: 'FROM enable_logging()'},
    ...statements.flatMap((sql) => [{sql}, {sql: `FROM input; ${sql}`}, {where: `true; ${sql}`}]),
  ])('that would reach outside is refused: %j', async (step) => {
    expect(await failureOf(transformed(table, [step]))).toMatchObject({name: 'UserError', code: 'step-refused'})
    expect([existsSync(target), readFileSync(own, 'utf8')]).toEqual([false, 'word\nhidden\n'])
  })

  it('runs in a database that would refuse the same', async () => {
    const database = await openSandbox(mkdtempSync(scratch.path('sandbox-')))
    for (const sql of [
      `FROM '${own}'`,
      `WITH "${own}" AS (FROM '${own}') FROM "${own}"`,
      ...statements.filter((sql) => sql !== 'LOAD json'),
      `LOAD '${own}'`,
    ])
      await expect(database.run(sql), sql).rejects.toThrow(/disabled|locked/)
    database.close()
    expect(existsSync(target)).toBe(false)
  })

  it('keeps text as text', async () => {
    const odd = scratch.write('odd.csv', `"a"" FROM x; --",v\n1,it's\n`)
    expect(await linesOf(odd, [{oneHot: 'v'}, {sort: 'a" FROM x; --'}, {derive: "t = ';' -- why"}])).toEqual([
      `"a"" FROM x; --",v=it's,t`,
      '1,1,";"',
    ])
  })
})
