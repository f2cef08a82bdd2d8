// Keeps only the declarations that an entry point reaches, so that the package's types name no internals and no other
// package. It reads tsc's output, where each statement starts a line. The package's test type-checks the result.
import {readFileSync} from 'node:fs'
import {posix} from 'node:path'

/** @typedef {{text: string, name?: string, from?: string, original?: string}} Statement */

/**
 * An import or a re-export becomes one statement for each name.
 * @type {(source: string) => Statement[]}
 */
function statementsOf(source) {
  return source.split(/(?<!\*\/\n)^(?=[a-z]|\/\*\*)/m).flatMap(
    /** @returns {Statement[]} */ (text) => {
      const [, verb, names, from] = /^(import|export) (?:type )?\{(.*)\} from ['"](.*)['"]/m.exec(text) ?? []
      if (from) {
        return names.split(',').map((item) => {
          const [original, name = original] = item
            .trim()
            .replace(/^type /, '')
            .split(' as ')
          const word = /^(import|export) type /m.test(text) || item.trim().startsWith('type ') ? `${verb} type` : verb
          return {text: `${word} {${item.trim().replace(/^type /, '')}} from '${from}';\n`, name, from, original}
        })
      }
      const [, alias, module] = /^import (?:type )?\* as (\w+) from ['"](.*)['"]/m.exec(text) ?? []
      if (alias) return [{text, name: alias, from: module}]
      const declared = /^(?:export )?(?:declare )?(?:abstract )?(?:interface|type|class|function|const) (\w+)/m
      return [{text, name: declared.exec(text)?.[1]}]
    },
  )
}

/**
 * The pruned files by path, both relative to `folder`.
 * @type {(folder: string, entry: string) => Map<string, string>}
 */
export function reachableDeclarations(folder, entry) {
  /** @type {Map<string, Statement[]>} */
  const files = new Map()
  /** @type {Set<Statement>} */
  const kept = new Set()

  /** @type {(path: string) => Statement[]} */
  function read(path) {
    const statements = files.get(path) ?? statementsOf(readFileSync(`${folder}/${path}`, 'utf8'))
    files.set(path, statements)
    return statements
  }

  /** @type {(path: string, from: string, name: string) => void} */
  function follow(path, from, name) {
    if (from.startsWith('.')) keep(posix.join(posix.dirname(path), from.replace(/\.ts$/, '.d.ts')), name)
  }

  /** @type {(path: string, name: string, member?: string) => void} */
  function keep(path, name, member) {
    for (const statement of read(path).filter((each) => each.name === name)) {
      const isNew = !kept.has(statement)
      kept.add(statement)
      if (statement.from) follow(path, statement.from, statement.original ?? member ?? '')
      if (statement.from || !isNew) continue
      const code = statement.text.replace(/\/\*[^]*?\*\//g, '')
      for (const [, from, imported] of code.matchAll(/import\(["'](.*?)["']\)\.(\w+)/g)) follow(path, from, imported)
      // A word before a colon or a bracket is the name of a member or a parameter.
      for (const [, word, own] of code.matchAll(/(?<![.\w'"/-])(\w+)\b(?:\.(\w+))?(?!\??[:(])/g)) keep(path, word, own)
    }
  }

  for (const {name} of read(entry)) if (name) keep(entry, name)
  const textOf = (/** @type {Statement[]} */ statements) =>
    statements.flatMap((statement) => (kept.has(statement) ? statement.text : [])).join('')
  return new Map([...files].map(([path, all]) => [path, `${textOf(all).replace(/\.ts(?=['"])/g, '.js')}export {};\n`]))
}
