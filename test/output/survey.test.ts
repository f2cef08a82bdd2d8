import fc from 'fast-check'
import {expect, it} from 'vitest'
import {packed} from '../../src/formats/writing/cells.ts'
import {surveyOf} from '../../src/formats/writing/join.ts'
import {surveyCell, surveyedType} from '../../src/formats/writing/survey.ts'
import {csvCell} from '../../src/output/csv.ts'

const cell = fc.oneof(fc.stringMatching(/^-?\d{0,20}(\.\d{0,20})?$/), fc.stringMatching(/^[-+.e,"/:é 01]{0,5}$/))

it('types cells in WebAssembly as the plain rule does', () => {
  const agrees = (cells: string[]): void => {
    const expected = {counts: new Uint32Array(3 * cells.length), strays: new Map()}
    for (const [column, text] of cells.entries()) if (text) surveyCell(expected, column, csvCell(text))
    const found = surveyOf(packed([cells.map(csvCell).join()]), cells.length, [''])
    expect(cells.map((_, at) => surveyedType(found, at))).toEqual(
      cells.map((_, at) => surveyedType({...found, ...expected}, at)),
    )
  }
  fc.assert(fc.property(fc.array(cell, {minLength: 1, maxLength: 8}), agrees), {seed: 1, numRuns: 1500})
})
