import {expect, it} from 'vitest'
import {findNeighbors} from '../../../src/index.ts'
import {CUSTOMER_NAMES, csvOf, customers, QUIET, written} from '../../primitives/steps/support.ts'

it('queries go through the fitted steps of the table, and through none that drops rows', async () => {
  const rows = customers()
  const [table, query] = [rows, [rows[30], rows[0]]].map((some) => Buffer.from(csvOf([CUSTOMER_NAMES, ...some])))
  const steps = [{where: 'id >= 1010'}, {derive: 'spend = ln(spend)'}, {oneHot: 'region'}, {pca: 4}]
  const text = await written((output) =>
    findNeighbors(table, {...QUIET, steps, standardize: true, query, k: 1, output}),
  )
  expect(text).toMatch(/^row,rank,neighbor,distance\n0,1,20,0\n1,1,\d+,[\d.]+\n$/)
})
