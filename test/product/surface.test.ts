// What each release offered. A fixture never changes: names may be added, and none may go.
import {readFileSync, symlinkSync} from 'node:fs'
import {describe, expect, it} from 'vitest'
import {COMMANDS} from '../../commands/index.ts'
import * as library from '../../src/index.ts'
import {gpumineJson, repositoryPath, scratchFolder} from '../support/cli.ts'

const scratch = scratchFolder()
for (const name of ['datasets', 'examples']) symlinkSync(repositoryPath(name), scratch.path(name))
const released = JSON.parse(readFileSync(repositoryPath('test/fixtures/surface-0.1.json'), 'utf8'))
const lacking = (wanted: string[], present: string[]) => wanted.filter((name) => !present.includes(name))

function flagWords(id: string): string[] {
  return Object.entries(COMMANDS[id].flags ?? {}).flatMap(([name, {char, allowNo, options = []}]) => [
    `--${name}`,
    ...(char ? [`-${char}`] : []),
    ...(allowNo ? [`--no-${name}`] : []),
    ...options.map((option) => `--${name}=${option}`),
  ])
}

/** Such as `workers[].host`, with a full stop in front. */
function fieldPaths(value: unknown, path = ''): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => fieldPaths(item, `${path}[]`))
  if (typeof value !== 'object' || value === null) return []
  return Object.entries(value).flatMap(([name, item]) => [`${path}.${name}`, ...fieldPaths(item, `${path}.${name}`)])
}

describe('the released surface', () => {
  it.each(Object.entries<string>(released.commands))('keeps %s and its flags', (id, flags) => {
    expect(lacking(flags.split(' ').filter(Boolean), flagWords(id))).toEqual([])
  })

  it.each(Object.entries<string>(released.reports))('keeps the fields of %s', async (command, fields) => {
    const report = await gpumineJson(command.split(' '), {cwd: scratch.folder})
    const present = fieldPaths(report).map((path) => path.slice(1))
    expect(lacking(fields.split(' '), present)).toEqual([])
  })

  it('keeps the exported values and types', () => {
    expect(lacking(released.values, Object.keys(library))).toEqual([])
    const index = readFileSync(repositoryPath('src/index.ts'), 'utf8')
    expect(lacking(released.types, index.match(/\w+(?=[,}])/g) ?? [])).toEqual([])
  })
})
