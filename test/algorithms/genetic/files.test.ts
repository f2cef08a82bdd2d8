import {gzipSync} from 'node:zlib'
import fc from 'fast-check'
import {describe, expect, it} from 'vitest'
import {solveKnapsack} from '../../../src/algorithms/genetic/problems/knapsack.ts'
import {solveTsp} from '../../../src/algorithms/genetic/problems/tour.ts'
import {gpumine, scratchFolder} from '../../support/cli.ts'
import {range, total} from './support.ts'

const scratch = scratchFolder()
const brief = {population: 64, generations: 3}
const tour = (text, options = {}) => solveTsp(scratch.write('cities', text), {...brief, ...options})
const pack = (text, options = {}) => solveKnapsack(scratch.write('items', text), {...brief, ...options})

const tsplib = (metric, ...places) =>
  `NAME : test\nTYPE: TSP\nDIMENSION : ${places.length}\nEDGE_WEIGHT_TYPE: ${metric}\nNODE_COORD_SECTION\n${places.map((place, at) => ` ${at + 1} ${place}\n`).join('')}EOF\n`
const listed = (format, lengths) =>
  `DIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: ${format}\nEDGE_WEIGHT_SECTION\n${lengths}\n`

describe('tours', () => {
  it.each([
    ['EUC_2D', '1 1', 2],
    ['EUC_2D', '2.5e0 0', 6],
    ['CEIL_2D', '1 1', 4],
    ['MAN_2D', '3 4', 14],
    ['MAX_2D', '3 4', 8],
    ['ATT', '30 40', 32],
    // A degree and a half of the equator is 166.99 km, and TSPLIB adds 1 before it truncates.
    ['GEO', '0 1.30', 334],
  ])('measure a leg of %s to %s as TSPLIB does', async (metric, place, length) => {
    expect((await tour(tsplib(metric, '0 0', place))).fitness).toBe(length)
  })

  it.each([
    ['FULL_MATRIX', '0 90 1 2\n90 0 3 4\n1 3 0 80\n2 4 80 0'],
    ['UPPER_ROW', '90 1 2 3\n4 80'],
    ['LOWER_DIAG_ROW', '0 90 0 1 3 0 2 4 80 0'],
    ['UPPER_COL', '90 1 3 2 4 80'],
  ])('read lengths listed as %s', async (format, lengths) => {
    expect(await tour(listed(format, lengths))).toMatchObject({best: [1, 3, 2, 4], fitness: 10, coordinates: undefined})
  })

  it.each([
    ['name,x,y,size\na,0,0,7\nb,3,4,1\nc,3,0,9\nd,0,4,2', {}],
    ['0,0\n3,4\n3,0\n0,4', {}],
    [',east,north\n0,0,0\n1,3,4\n2,3,0\n3,0,4', {}],
    ['X;Y\r\n0,5;0\r\n3,5;4\r\n3,5;0\r\n0,5;4\r\n', {}],
    ['a,b,c\n5,0,0\n9,3,4\n1,3,0\n2,0,4', {columns: 'b,c'}],
    ['lat,lon\n0,0\n3,4\n3,0\n0,4', {metric: 'euclidean'}],
  ])('find the coordinates in %j', async (text, options) => {
    expect(await tour(text, options)).toMatchObject({best: [1, 3, 2, 4], fitness: 14})
  })

  it.each([
    ['lon,lat\n0,60\n180,60', {}],
    ['60,0\n60,180', {metric: 'haversine'}],
    ['x,y\n0,60\n180,60', {metric: 'haversine'}],
  ])('go over the pole in %j', async (text, options) => {
    const {fitness, coordinates} = await tour(text, options)
    expect(fitness).toBeCloseTo((2 * Math.PI * 6371.0088) / 3, 6)
    expect(coordinates).toEqual([
      [0, 60],
      [180, 60],
    ])
  })

  it.each([
    ['x,y\n1,1', 0],
    ['x,y\n1,1\n1,1\n1,1\n1,1\n1,1', 0],
    ['x,y\n0,0\n3e-20,4e-20\n3e-20,0\n0,4e-20', 14e-20],
    ['x,y\n0,0\n3e20,4e20\n3e20,0\n0,4e20', 14e20],
  ])('take the edge case %j', async (text, length) => {
    expect(Math.abs((await tour(text)).fitness - length)).toBeLessThanOrEqual(length * 1e-15)
  })

  it.each([
    ',A,B,C,D\nA,0,2,9,4\nB,2,0,3,8\nC,9,3,0,5\nD,4,8,5,0\n',
    'city,D,C,B,A,remark\nA,4,9,2,NA,start\nB,8,3,NA,2,\nC,5,NA,3,9,\nD,NA,5,8,4,',
    'A,B,C,D\n0,2,9,4\n2,0,3,8\n9,3,0,5\n4,8,5,0',
    'A,0,2,9,4\nB,2,0,3,8\nC,9,3,0,5\nD,4,8,5,0',
    'from;A;B;C;D\nA;-;;;\nB;2,0;-;;\nC;9;3;-;\nD;4;8;5;-',
  ])('read the distances in %j', async (text) => {
    expect(await tour(text)).toMatchObject({fitness: 14, table: {names: ['city'], rows: [['A'], ['B'], ['C'], ['D']]}})
  })

  it.each([
    '0 2 9 4\n2 0 3 8\n9 3 0 5\n4 8 5 0',
    ',0,1,2,3\n0,0,2,9,4\n1,2,0,3,8\n2,9,3,0,5\n3,4,8,5,0',
    '0,1,2,3\n0,2,9,4\n2,0,3,8\n9,3,0,5\n4,8,5,0',
  ])('read the distances between numbered cities in %j', async (text) =>
    expect(await tour(text)).toMatchObject({best: [1, 2, 3, 4], fitness: 14}),
  )

  it('warn when columns are chosen from a table of distances', async () => {
    const {warnings} = await tour('A,B,C\n0,2,9\n2,0,3\n9,3,0', {columns: 'A,B'})
    expect(warnings.map(({code}) => code)).toEqual(['distance-matrix'])
  })

  it('print the rows as they were written, from gzip on stdin', async () => {
    const stdin = gzipSync('name,x,y\n"Bar, the",0,0\nb,3.0,4\nc,3,0\nd,0,04\n')
    expect((await gpumine(['ga', 'tsp'], {stdin})).stdout).toBe('name,x,y\n"Bar, the",0,0\nc,3,0\nb,3.0,4\nd,0,04\n')
  })

  it.each([
    [tsplib('EUC_2D', '0 0', '1 x'), {}, ':7: "x" is not a usable number'],
    [tsplib('EUC_2D', '0 0', '1'), {}, ':7: the line has 2 values'],
    [tsplib('EUC_2D', '0 0', '1 1').replace(' 2 1 1', ' 1 1 1'), {}, ':7: city 1 is listed twice'],
    [tsplib('EUC_2D', '0 0', '1 1').replace(': 2', ': 3'), {}, 'ends after 2 of 3 cities'],
    [tsplib('EUC_2D', '0 0').replace(': 1', ': 999999999'), {}, 'a tour can have 1000000'],
    [tsplib('XRAY1', '0 0'), {}, ':4: gpumine does not solve problems with EDGE_WEIGHT_TYPE XRAY1'],
    [tsplib('EUC_2D', '0 0').replace('TYPE: TSP', 'TYPE: ATSP'), {}, 'TYPE ATSP'],
    [tsplib('EUC_2D', '0 0'), {metric: 'haversine'}, 'sets its own coordinates and metric'],
    [listed('UPPER_ROW', '1 2 3'), {}, 'lists 3 lengths, where UPPER_ROW needs 6'],
    [listed('FULL_MATRIX', range(16).join(' ')), {}, 'differs from the way back'],
    ['x,y\n1,2\n3,\n5,6', {}, ':3: column "y" holds "", which is not a number'],
    ['lat,lon\n1,2\n120,30', {}, ':3: column "lat" holds "120", which is above 90'],
    ['a,b,c\n5,2,3\n4,5,6', {}, 'cannot tell which columns'],
    [
      'A,B,C\n0,2,9\n2,0,3\n8,3,0',
      {},
      ':4: in this matrix of distances, the distance between "C" and "A" is 8 one way',
    ],
    ['A,B,C\n0,-2,9\n2,0,3\n9,3,0', {}, ':2: in this matrix of distances, the distance between "B" and "A" is "-2"'],
    [',A,B,C,D\nA,0,2,9,4\nB,2,0,3,8\nC,9,3,0,5', {}, 'has a column "D", and no such row'],
    ['', {}, 'no rows'],
  ])('refuse %j', async (text, options, message) => {
    await expect(tour(text, options)).rejects.toMatchObject({exitCode: 2, message: expect.stringContaining(message)})
  })
})

describe('knapsacks', () => {
  it.each([
    ['3 10\r\n7 6\r\n5 5\r\n5 5\r\n', {}],
    ['3 10\n7 6\n5 5\n5 5\n1 0 0\n', {}],
    ['3 99\n7 6\n5 5\n5 5', {capacity: 10}],
    ['7 6\n5 5\n5 5', {capacity: 10}],
    ['Weight (kg),name,Value\n6,a,7\n5,b,5\n5,c,5', {capacity: 10}],
    ['cost,gain\n6,7\n5,5\n5,5', {capacity: 10, value: 'gain', weight: 'cost'}],
  ])('beat the greedy choice in %j', async (text, options) => {
    expect(await pack(text, options)).toMatchObject({best: [2, 3], fitness: 10, weight: 10})
  })

  it('add decimals as they are written', async () => {
    const packed = await pack('value,weight\n0.1,0.1\n0.2,0.2\n0.25,0.3000001', {capacity: 0.3})
    expect(packed).toMatchObject({best: [1, 2], fitness: 0.3, weight: 0.3})
  })

  it('take what is free, and leave what is worthless or too heavy', async () => {
    expect((await pack('value,weight\n5,0\n-3,1\n0,1\n9,1e20\n1,2', {capacity: 4})).best).toEqual([1, 5])
    expect(await pack('value,weight\n5,9', {capacity: 4})).toMatchObject({
      best: [],
      fitness: 0,
      warnings: [{code: 'nothing-fits'}],
    })
  })

  it('always fit, and are the best of all choices where the items are few', async () => {
    const amount = fc.integer({min: 0, max: 999})
    const cases = fc.tuple(
      fc.array(fc.tuple(amount, amount), {minLength: 1, maxLength: 7}),
      amount,
      fc.integer({min: -20, max: 20}),
    )
    const property = fc.asyncProperty(cases, async ([items, capacity, power]) => {
      const text = `value,weight\n${items.map(([value, weight]) => `${value},${weight}e${power}`).join('\n')}`
      const {best, fitness} = await pack(text, {capacity: Number(`${capacity}e${power}`), population: 1024})
      const sum = (chosen, column) => total(chosen.map((item) => item[column]))
      const choices = range(2 ** items.length).map((bits) => items.filter((_, item) => (bits >> item) & 1))
      expect(
        sum(
          best.map((item) => items[item - 1]),
          1,
        ),
      ).toBeLessThanOrEqual(capacity)
      expect(fitness).toBe(
        Math.max(...choices.filter((chosen) => sum(chosen, 1) <= capacity).map((chosen) => sum(chosen, 0))),
      )
    })
    await fc.assert(property, {seed: 1, numRuns: 60})
  })

  it("warn of a spreadsheet's last row of totals", async () => {
    const {warnings} = await pack('item,value,weight\na,1,2\nb,3,4\nTotal,4,6', {capacity: 6})
    expect(warnings).toEqual([{code: 'total-row', message: expect.stringContaining(':4 looks like a row of totals')}])
  })

  it('skip bad rows when told to', async () => {
    const packed = await pack('value,weight\n1,1\n2,heavy\n3\n4,1\n5,1', {capacity: 2, onBadRow: 'skip'})
    expect(packed).toMatchObject({
      rows: 3,
      rowsDropped: 2,
      table: {
        rows: [
          ['4', '1'],
          ['5', '1'],
        ],
      },
    })
  })

  it.each([
    ['3 10\n7 6\n5 5', {}, ':3: the list ends after 2 of 3 items'],
    ['3 10\n7 6\n5 5\n5 5\n4 4', {}, ':5: the first line promises 3 items'],
    ['2 10\n7 six\n5 5', {}, ':2: "six" is not a usable number'],
    ['2 10\n7 -6\n5 5', {}, ':2: -6 is negative'],
    ['value,weight\n1,2', {}, 'gives no capacity'],
    ['value,weight\n1,-2', {capacity: 1}, ':2: column "weight" holds "-2", which is below 0'],
    ['value,mass\n1,2', {capacity: 1}, 'which column is the weight'],
  ])('refuse %j', async (text, options, message) => {
    await expect(pack(text, options)).rejects.toMatchObject({exitCode: 2, message: expect.stringContaining(message)})
  })
})
