import {describe, expect, it} from 'vitest'
import {TerminalTable} from '../../src/output/terminal-table.ts'

const rowsOf = (...lines: string[]) => lines.map((line) => line.split('|'))

describe('an aligned table', () => {
  it('measures wide letters, shortens fractions and disarms control characters', () => {
    const rows = rowsOf('name|value', '東京|0.123456789', 'a\u001b,\nb|1700000000.123456')
    expect(new TerminalTable(80).formatRows(rows, [false, true]).split('\n')).toEqual([
      'name                 value',
      '東京              0.123457',
      'a\\u001b,\\nb  1700000000.12',
      '',
    ])
  })

  it('is cut into panels that fit, and keeps its columns as more rows come', () => {
    const narrow = new TerminalTable(12).formatRows(rowsOf('k|first|second', '0|1|2'), [true, true, true])
    expect(narrow).toBe('k  first\n0      1\n\nk  second\n0       2\n')
    const table = new TerminalTable(80)
    const texts = [rowsOf('name|count', 'a|1'), rowsOf('b|22')].map((rows) => table.formatRows(rows, [false, true]))
    expect(texts.join('')).toBe('name  count\na         1\nb        22\n')
  })
})
