// The project's import graph. Type-only and lazy imports count like any other.
import {readdirSync, readFileSync} from 'node:fs'
import {posix} from 'node:path'
import {repositoryPath} from './cli.ts'

export const sourceFiles = ['commands', 'src'].flatMap((folder) =>
  readdirSync(repositoryPath(folder), {recursive: true, encoding: 'utf8'})
    .filter((name) => name.endsWith('.ts'))
    .map((name) => posix.join(folder, name)),
)

export const textOf = (file: string) => readFileSync(repositoryPath(file), 'utf8')

/** By file: the paths, from the repository's root, and the packages that it imports. */
export const importsByFile = new Map(
  sourceFiles.map((file) => [
    file,
    [...textOf(file).matchAll(/(?:\bfrom |\bimport ?\(?\s*)'([^'\n]+)'/g)].map(([, specifier]) =>
      specifier.startsWith('.') ? posix.join(posix.dirname(file), specifier) : specifier,
    ),
  ]),
)

/** One cycle for each import that closes one, as the files along it. */
export function cyclesIn(graph: Map<string, string[]>): string[][] {
  const cycles: string[][] = []
  const finished = new Set<string>()
  function visit(file: string, path: string[]) {
    if (path.includes(file)) cycles.push(path.slice(path.indexOf(file)))
    if (path.includes(file) || finished.has(file)) return
    for (const target of new Set(graph.get(file))) visit(target, [...path, file])
    finished.add(file)
  }
  for (const file of graph.keys()) visit(file, [])
  return cycles
}
