// Writes docs/commands.md from the commands' own declarations. With --check, it only says whether the page is current.
import {readFileSync, writeFileSync} from 'node:fs'

/** @typedef {import('@oclif/core').Interfaces.OptionFlag<unknown> | import('@oclif/core').Interfaces.BooleanFlag<unknown>} Flag */

/** @type {typeof import('../commands/index.ts')} */
const {COMMANDS, inManualOrder} = await import(new URL('../dist/cli.js', import.meta.url).href)
const PAGE = new URL('../docs/commands.md', import.meta.url)
/** A flag of this many commands is described once, at the end. */
const SHARED_FROM = 4

const INTRODUCTION = `# Commands

This page is generated from the code by \`npm run docs\`. \`gpumine COMMAND --help\` shows the same.

Results go to stdout, and progress, notes and errors to stderr. A table is aligned on a terminal and CSV in a pipe.
\`NO_COLOR\` turns colour off. A file that is named as \`OUT\` is written whole or not at all. It cannot be another
result's file or an input, except that \`convert\` and \`--append\` may rewrite the one table that they read.

| Exit status | Meaning |
| --- | --- |
| 0 | Done, perhaps with a warning |
| 2 | Wrong flags or input |
| 75 | A host was out of reach, so the run is worth retrying |
| 129, 130, 143 | Ended by SIGHUP, SIGINT or SIGTERM |
| 1 | Anything else |
`

/** @type {(name: string, flag: Flag) => {name: string, group: string, row: string}} */
function describe(name, flag) {
  const spelling = `${flag.char ? `-${flag.char}, ` : ''}--${flag.type === 'boolean' && flag.allowNo ? '[no-]' : ''}${name}`
  const value = flag.type === 'option' ? ` ${flag.options?.join('|') ?? String(flag.helpValue ?? 'VALUE')}` : ''
  const fallback = ['string', 'number'].includes(typeof flag.default)
    ? JSON.stringify(flag.default).replaceAll('"', '')
    : ''
  const cells = [`\`${spelling}${value}\``, flag.required ? 'required' : fallback, flag.summary ?? '']
  const row = `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`
  return {name, group: (flag.helpGroup ?? 'other').toLowerCase(), row}
}

/** @type {(flags: {row: string}[]) => string} */
const flagTable = (flags) =>
  ['| Flag | Default | Meaning |', '| --- | --- | --- |', ...flags.map(({row}) => row)].join('\n')

const commands = inManualOrder(Object.entries(COMMANDS).map(([id, command]) => ({id, command}))).map(
  ({id, command}) => ({
    name: id.replaceAll(':', ' '),
    command,
    flags: Object.entries(command.flags ?? {}).flatMap(([name, flag]) => (flag.hidden ? [] : describe(name, flag))),
  }),
)
const all = commands.flatMap(({flags}) => flags)
const shared = all.filter((flag, at) => {
  const same = all.filter(({row}) => row === flag.row)
  return same.length >= SHARED_FROM && all.indexOf(same[0]) === at
})
const groups = [...new Set(shared.map(({group}) => group))]

/** @type {(entry: (typeof commands)[number]) => string} */
function commandSection({name, command, flags}) {
  const args = Object.entries(command.args ?? {}).map(([word, {description, multiple, required, options}]) => {
    const spelling = options?.join('|') ?? `${word.toUpperCase()}${multiple ? '...' : ''}`
    return {spelling, usage: required ? spelling : `[${spelling}]`, description}
  })
  const own = flags.filter((flag) => !shared.some(({row}) => row === flag.row))
  const borrowed = groups.flatMap((group) => {
    const offered = shared.filter((flag) => flag.group === group)
    const taken = offered.filter((flag) => flags.some(({row}) => row === flag.row))
    return taken.length === offered.length && taken.length > 1 && group !== 'other'
      ? `the [${group} flags](#${group}-flags)`
      : taken.map((flag) => `\`--${flag.name}\``)
  })
  const examples = (command.examples ?? []).map((example) => (typeof example === 'string' ? example : example.command))
  return [
    `## ${name}`,
    `\`${['gpumine', name, ...args.map(({usage}) => usage)].join(' ')}\``,
    [command.summary, command.description].filter(Boolean).join(' '),
    args.map(({spelling, description}) => `- \`${spelling}\`: ${description}`).join('\n'),
    `\`\`\`sh\n${examples.join('\n')}\n\`\`\``,
    own.length > 0 && flagTable(own),
    borrowed.length > 0 && `It also takes ${borrowed.join(', ')}.`,
  ]
    .filter(Boolean)
    .join('\n\n')
}

const sharedSections = groups.map(
  (group) =>
    `## ${group[0].toUpperCase()}${group.slice(1)} flags\n\n${flagTable(shared.filter((flag) => flag.group === group))}`,
)
const text = `${INTRODUCTION}\n${[...commands.map(commandSection), ...sharedSections].join('\n\n')}\n`
if (!process.argv.includes('--check')) writeFileSync(PAGE, text)
else if (readFileSync(PAGE, 'utf8') !== text) {
  console.error('docs/commands.md is out of date. Run `npm run docs`.')
  process.exitCode = 1
}
