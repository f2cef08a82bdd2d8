import {describe, expect, it} from 'vitest'
import {compileUserModule, loadUserModule} from '../../../src/primitives/user-code/load.ts'
import {callUser, evaluateUserModule} from '../../../src/primitives/user-code/module.ts'
import {blameWgsl, joinWgsl, locateWgsl} from '../../../src/primitives/user-code/wgsl.ts'

const exportsOf = async (file, source) => evaluateUserModule((await compileUserModule(file, source)).module)

describe("a user's module", () => {
  it.each([
    ['a.ts', "import type {X} from 'gpumine'\nconst n: number = 2\nexport default {n} satisfies X"],
    ['a.js', 'export const n = 2'],
    ['a.cjs', 'module.exports = {n: 2}'],
    ['a.mjs', "import {basename} from 'node:path'\nexport default {n: Number(basename('/x/2'))}"],
  ])('runs from %s after a trip through JSON', async (file, source) => {
    const {module} = await compileUserModule(file, source)
    expect(evaluateUserModule(JSON.parse(JSON.stringify(module)))).toEqual({n: 2})
  })

  it.each([
    ['a syntax error', 'const a = 1\nconst b = (\n}', 3, 'SyntaxError'],
    ['a name declared twice', 'let a = 1\n\nlet a = 2', 3, 'SyntaxError'],
    ['a throw while loading', 'interface A {\n}\nconst a = missing', 3, 'missing is not defined'],
    ['an import that would not travel', "\nimport x from './x.js'\nexport default x", 2, 'cannot import "./x.js"'],
  ])('points at the line of %s', async (_, source, line, words) => {
    const error = await exportsOf('my dir/a.ts', source).catch((fault) => fault)
    expect(error).toMatchObject({name: 'UserError', file: 'my dir/a.ts', line})
    expect(error.message).toContain(words)
  })

  it('points at the innermost line of a later call', async () => {
    const {module} = await compileUserModule('a.js', 'const inner = (x) =>\n  x.y.z\nexport const f = () => inner({})')
    const {f} = evaluateUserModule(module)
    expect(() => callUser(module, f)).toThrow(/^a\.js:2: TypeError/)
  })

  it('names a file that is not there', async () => {
    await expect(loadUserModule('absent.js', 'job')).rejects.toThrow('Cannot read the job absent.js: there is no such')
  })
})

describe("a user's WGSL", () => {
  const source = [
    'function twin() {',
    '  return 1;',
    '}',
    'const N = 3',
    'export default `',
    'fn f() -> f32 {',
    '  let n = ${N};',
    '  return 1;',
    '}`',
  ].join('\r\n')

  it('is traced to its lines, past look-alikes and interpolation', async () => {
    const loaded = await compileUserModule('a.js', source)
    const wgsl = locateWgsl(loaded, evaluateUserModule(loaded.module))
    expect(wgsl.fileLines).toEqual([5, 6, 7, 8, 9])
    expect(blameWgsl(wgsl, 3, 'wrong', 'cure').message).toBe('a.js:7: WGSL: wrong\n    let n = 3;')
  })

  it("may reuse the kernel's names", () => {
    const kernel = 'const SIZE = 1;\n@group(0) @binding(0) var<uniform> data: f32;\nfn main() { f(data, SIZE); }'
    expect(joinWgsl('const SIZE = 2;', kernel, ['main', 'data'])).toBe(
      `const SIZE = 2;\n${kernel.replaceAll('SIZE', 'gpumine_SIZE')}`,
    )
  })
})
