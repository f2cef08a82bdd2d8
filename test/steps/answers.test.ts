// Steps against DuckDB's own answers: the reference cases, and seeded random chains.
import {readFileSync} from 'node:fs'
import {beforeAll, describe, expect, it} from 'vitest'
import {stepsOf} from '../../commands/shared/step-flags.ts'
import {kmeans} from '../../src/index.ts'
import {writeQuery} from '../formats/duckdb.ts'
import {seeded} from '../support/backends.ts'
import {gpumine, scratchFolder} from '../support/cli.ts'
import {needsSharedData, sharedPath} from '../support/needs.ts'
import {cellsOf, expectSameTable, plainDuckDb, transformed} from './support.ts'

const scratch = scratchFolder()

describe('the reference cases', () => {
  needsSharedData()
  const reference = (name: string) => readFileSync(sharedPath('reference/steps', name), 'utf8')

  it.each(['customers', 'departments', 'baskets'])('give the rows of %s', async (name) => {
    const {transform} = JSON.parse(reference('cases.json')).cases[name]
    const {status, stdout, stderr} = await gpumine(['transform', ...transform], {cwd: sharedPath('data')})
    expect(status, stderr).toBe(0)
    expectSameTable(cellsOf(stdout), cellsOf(reference(`${name}.csv`)))
  })

  it('segment the customers within 0.1% of the best inertia', async () => {
    const {cases, customers_kmeans: wanted} = JSON.parse(reference('cases.json'))
    const [file, ...words] = cases.customers.transform
    const steps = stepsOf(words.flatMap((word, at) => (at % 2 ? [] : {flag: word.slice(2), input: words[at + 1]})))
    const {report} = await kmeans(sharedPath('data', file), {steps, k: 4, standardize: true, restarts: 20})
    expect(report.columns).toEqual(['recency', 'baskets', 'spend'])
    expect(Math.abs(report.inertia / wanted.best_inertia - 1)).toBeLessThan(0.001)
  })
})

const ROWS = `SELECT range AS id, (hash(range, 1) % 7)::BIGINT AS n,
  CASE WHEN hash(range, 2) % 9 > 0 THEN (hash(range, 3) % 20001)::BIGINT / 100 - 100 END AS x,
  sin(range) AS y,
  ['north', 'south, far', 'a "quoted" and rather long name', 'é', NULL][1 + (hash(range, 4) % 5)::BIGINT] AS shop,
  DATE '2024-01-01' + (hash(range, 5) % 400)::INTEGER AS day FROM range(5003)`
const SIDE = "SELECT range AS n, range * 1.5::DOUBLE AS rate, 'kind ' || range % 2 AS kind FROM range(1, 6)"

/** Builds a chain and the same in SQL, where the column `_` keeps the order of the rows. */
function randomChain(random: () => number, sidePath: string) {
  const pick = <Item>(items: Item[]) => items[Math.floor(random() * items.length)]
  // Sums differ from DuckDB's in their last bits, so only `exact` columns decide which rows go where.
  let columns = {id: 'whole', n: 'whole', x: 'exact', y: 'exact', shop: 'text', day: 'date'} as Record<string, string>
  let sql = `SELECT *, id AS _ FROM (${ROWS})`
  const steps: object[] = []
  const of = (...kinds: string[]) => pick(Object.keys(columns).filter((name) => kinds.includes(columns[name])))
  const number = () => of('whole', 'exact')
  const add = (step: object, query: string) => {
    steps.push(step)
    sql = query
  }
  const derive = (name: string, kind: string, value: string) => {
    add(
      {derive: `${name} = ${value}`},
      `SELECT * ${name in columns ? `REPLACE (${value} AS ${name})` : `, ${value} AS ${name}`} FROM (${sql})`,
    )
    columns[name] = kind
  }
  const moves = [
    () => {
      const tests = [`${number()} > ${number()} / 3 - 1`, `${of('whole')} % 3 <> 1`, `${number()} IS NOT NULL`]
      if (of('text')) tests.push(`${of('text')} IS DISTINCT FROM 'north'`)
      if (of('date')) tests.push(`dayofweek(${of('date')}) < 5`)
      const where = pick(tests)
      add({where}, `FROM (${sql}) WHERE ${where}`)
    },
    () =>
      derive(
        pick(['u', 'v', 'x']),
        'exact',
        pick([`ln(1 + abs(${number()}))`, `${number()} * 0.5 - ${number()}`, `coalesce(${number()}, 0) / 4`]),
      ),
    () => derive('w', 'whole', pick([`${of('whole')} // 2`, `${of('whole')} & 5`, `length(${of('text') ?? "'ab'"})`])),
    () => derive('label', 'text', `concat(${of('text') ?? "'t'"}, '/', ${of('whole')} % 3)`),
    () => {
      if ('rate' in columns || 'kind' in columns) return
      const key = of('whole')
      add(
        {join: sidePath, on: `${key}=n`},
        `SELECT a.*, rate, kind FROM (${sql}) a LEFT JOIN (${SIDE}) b ON a.${key} = b.n`,
      )
      columns = {...columns, rate: 'exact', kind: 'text'}
    },
    () => {
      const keys = [...new Set([of('whole', 'text', 'date'), of('whole', 'text')])]
      const candidates = [
        ['whole', 'count(*)'],
        ['inexact', `sum(${of('exact', 'inexact') ?? number()})`],
        ['inexact', `avg(${number()}) / count(*)`],
        ['exact', `max(${number()}) - min(${number()})`],
        ['whole', `count(DISTINCT ${of('whole', 'text')})`],
        ['whole', `sum(${of('whole')}) FILTER (WHERE ${number()} > 0)`],
        ['inexact', `${pick(['stddev', 'median'])}(${number()})`],
      ]
      const chosen = candidates
        .filter((_, at) => at === 0 || random() < 0.45)
        .map(([kind, value], at) => ({kind, value, name: `g${steps.length}_${at}`}))
      const order = keys.map((key) => `${key} NULLS LAST`).join()
      add(
        {groupBy: keys, aggregate: chosen.map(({name, value}) => `${name} = ${value}`)},
        `SELECT ${keys.join()}, ${chosen.map(({name, value}) => `${value} AS ${name}`).join()}, row_number() OVER (ORDER BY ${order}) AS _ FROM (${sql}) GROUP BY ${keys.join()}`,
      )
      columns = Object.fromEntries([
        ...keys.map((key) => [key, columns[key]]),
        ...chosen.map(({name, kind}) => [name, kind]),
      ])
    },
    () => {
      const sort = [0, 1].map(() => of('whole', 'exact', 'text', 'date') + pick(['', ' desc'])).join(', ')
      add({sort}, `SELECT * REPLACE (row_number() OVER (ORDER BY ${sort}, _) AS _) FROM (${sql})`)
    },
    () => {
      const limit = 1 + Math.floor(3000 * random() ** 2)
      add({limit}, `FROM (${sql}) ORDER BY _ LIMIT ${limit}`)
    },
  ]
  for (const length = 2 + Math.floor(random() * 5); steps.length < length; ) pick(moves)()
  return {steps, sql: `SELECT * EXCLUDE (_) FROM (${sql}) ORDER BY _`}
}

describe('a random chain of steps', () => {
  const FORMATS = ['csv', 'csv', 'parquet', 'csv.gz']
  beforeAll(async () => {
    for (const format of new Set(FORMATS)) await writeQuery(scratch.path(`rows.${format}`), ROWS)
    await writeQuery(scratch.path('side.csv'), SIDE)
  })

  const seeds = Array.from({length: Number(process.env.GPUMINE_CHAIN_COUNT ?? 24)}, (_, seed) => seed + 1)
  it.each(seeds)('gives what plain DuckDB does, seed %i', async (seed) => {
    const {steps, sql} = randomChain(seeded(seed), scratch.path('side.csv'))
    const wanted = await plainDuckDb(sql)
    const finding = transformed(scratch.path(`rows.${FORMATS[seed % FORMATS.length]}`), steps)
    if (wanted.length === 1) return expect(finding).rejects.toMatchObject({code: 'no-rows'})
    const {text, report} = await finding
    expectSameTable(cellsOf(text), wanted)
    expect([report.rows, report.steps.at(-1)?.rowsOut, report.reproducible]).toEqual([
      wanted.length - 1,
      wanted.length - 1,
      true,
    ])
  })
})
