// The licences of the packages that are bundled into dist/.
import {readdirSync, readFileSync} from 'node:fs'
import {join} from 'node:path'

/** @type {(folder: string) => string} */
function creditOf(folder) {
  const {name, version, license, licenses, author} = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'))
  const texts = readdirSync(folder, {withFileTypes: true})
    .filter((entry) => entry.isFile() && /^(licen[cs]e|copying|notice)/i.test(entry.name))
    .map((entry) => readFileSync(join(folder, entry.name), 'utf8').trim())
  const terms = license ?? licenses?.[0]?.type ?? 'see below'
  const text = texts.join('\n\n') || `By ${author?.name ?? author}. The package ships no licence text.`
  return `## ${name} ${version} (${terms})\n\n${text.replace(/^(?=.)/gm, '    ')}\n`
}

/**
 * `inputs` are the bundled files, relative to `root`.
 * @type {(root: string, inputs: string[]) => string}
 */
export function credits(root, inputs) {
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []))
  const entries = new Set([...folders].map((folder) => creditOf(join(root, folder))))
  return ['# Credits\n\ngpumine contains these packages, under their own licences.\n', ...[...entries].sort()].join(
    '\n',
  )
}
