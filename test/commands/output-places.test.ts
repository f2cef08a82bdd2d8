import {readFileSync, symlinkSync} from 'node:fs'
import {beforeEach, describe, expect, it} from 'vitest'
import {gpumine, scratchFolder} from '../support/cli.ts'

const scratch = scratchFolder()
const ROWS = 'x,label\n0,a\n1,a\n10,b\n11,b\n'
const run = (words: string) => gpumine(words.split(' '), {cwd: scratch.folder})
const rows = () => readFileSync(scratch.path('rows.csv'), 'utf8')
symlinkSync('rows.csv', scratch.path('link.csv'))
beforeEach(() => void scratch.write('rows.csv', ROWS))

describe('a result', () => {
  it.each([
    'kmeans rows.csv -k 2 --assignments rows.csv',
    'kmeans rows.csv -k 2 --model ./rows.csv',
    'kmeans r*.csv -k 2 --report link.csv',
    'kmeans rows.csv -k 2 --append --assignments - --output rows.csv',
    'bayes train rows.csv --model rows.csv',
    'bayes predict rows.csv other.csv --append --output rows.csv',
    'generate inflate rows.csv --rows 2 --output rows.csv',
  ])('never replaces an input: %s', async (words) => {
    expect(await run(words)).toMatchObject({status: 2, stderr: expect.stringContaining('which is an input')})
    expect(rows()).toBe(ROWS)
  })

  it.each([
    'kmeans rows.csv -k 2 --model out --assignments ./out',
    'kmeans rows.csv -k 2 --model out --checkpoint out',
    'kmeans rows.csv -k 2 --model - --output /dev/stdout',
    'ga hello-world --history out --report ./out',
  ])('never replaces another: %s', async (words) => {
    expect(await run(words)).toMatchObject({status: 2, stderr: expect.stringContaining('the same place')})
  })

  it('may rewrite the table whose rows it holds', async () => {
    scratch.write('start.csv', '0\n10\n')
    await run('kmeans rows.csv --init start.csv --append --assignments rows.csv --output /dev/null --model /dev/null')
    expect(rows()).toBe('x,label,cluster\n0,a,0\n1,a,0\n10,b,1\n11,b,1\n')
    await run('convert rows.csv --exclude cluster --output rows.csv')
    expect(rows()).toBe(ROWS)
  })
})
