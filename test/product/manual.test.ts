// Runs the `sh` blocks of the README and the manual, page by page, in a folder of their own.
import {execFile, spawnSync} from 'node:child_process'
import {copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync} from 'node:fs'
import {delimiter, dirname, join} from 'node:path'
import {promisify} from 'node:util'
import {describe, expect, it} from 'vitest'
import {writeQuery} from '../formats/duckdb.ts'
import {repositoryPath, scratchFolder} from '../support/cli.ts'
import {needs} from '../support/needs.ts'
import {useSshHosts} from '../support/ssh-hosts.ts'
import {findProgram} from '../support/sshd.ts'

const scratch = scratchFolder()
const PAGES = [
  'README.md',
  ...readdirSync(repositoryPath('docs')).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
]
const textOf = (page: string) => readFileSync(repositoryPath(page), 'utf8')

/** What a page may show that is not run here. Anything else must start with one of RUNNABLE. */
const NOT_RUN = [
  /--slurm|sbatch/, // test/fleet/slurm.test.ts has a cluster
  /^npm (test|link|install|run bench)/, // test/product/package.test.ts installs
  /> hosts\.json$/, // the pages' hosts do not exist, so hosts.json lists the test's own
  /^(apt-get|npx vitest|xvfb-run) /,
  /--require-gpu|^DISPLAY=/, // needs hardware
  /--time-limit \d+m/,
]
const RUNNABLE = /^(until |if )?(gpumine|npm start --|node \S+\.mjs$)/

function commandsOf(page: string): string[] {
  const blocks = [...textOf(page).matchAll(/^```sh\n([^]*?)^```/gm)].map(([, block]) => block)
  const commands = blocks.flatMap((block) => block.trim().split(/\n(?![ )]|done|fi)/))
  return commands
    .map((command) => command.replace(/ +#.*/g, ''))
    .filter((command) => command && !NOT_RUN.some((kind) => kind.test(command)))
}

/** The files that stand for the reader's own. */
async function furnish(page: string, hostsFile: string): Promise<string> {
  const folder = scratch.path(page.replace('/', '-'))
  for (const name of ['bin', 'node_modules', '.config/fish/completions'])
    mkdirSync(join(folder, name), {recursive: true})
  for (const name of ['datasets', 'examples']) symlinkSync(repositoryPath(name), join(folder, name))
  symlinkSync(repositoryPath('bin/run.js'), join(folder, 'bin/gpumine'))
  symlinkSync(repositoryPath(''), join(folder, 'node_modules/gpumine'))
  copyFileSync(hostsFile, join(folder, 'hosts.json'))
  copyFileSync(repositoryPath('examples/capitals.csv'), join(folder, 'cities.csv'))
  const rows = Array.from({length: 1200}, (_, row) => `${row % 97},${(row * row) % 1013},${row % 3}`)
  for (const name of ['data.csv', 'new.csv', 'events.csv'])
    writeFileSync(join(folder, name), `x,y,class\n${rows.join('\n')}\n`)
  const messages = rows.map((row, index) => `${index % 3 ? 'ham' : 'spam'}\tword${row.replaceAll(',', ' word')}\n`)
  writeFileSync(join(folder, 'messages.tsv'), `kind\tmessage\n${messages.join('')}`)
  await writeQuery(
    join(folder, 'documents.parquet'),
    'SELECT range AS id, [sin(range), cos(range), sin(range / 7)]::FLOAT[] AS embedding FROM range(1200)',
  )
  for (const [, code, name] of textOf(page).matchAll(/^```js\n(\/\/ (\S+js)\n[^]*?)^```/gm))
    writeFileSync(join(folder, name), code)
  return folder
}

describe('the manual', () => {
  needs(findProgram('npm'), 'npm')
  const ssh = useSshHosts(2)

  it.each(PAGES.filter((page) => commandsOf(page).length > 0))('%s shows commands that work', async (page) => {
    const cwd = await furnish(page, ssh().hostsFile(undefined, {backend: 'cpu'}))
    const PATH = [join(cwd, 'bin'), dirname(process.execPath), process.env.PATH].join(delimiter)
    const env = {...process.env, PATH, HOME: cwd, XDG_CACHE_HOME: cwd, CHECKOUT: repositoryPath('')}
    for (const command of commandsOf(page)) {
      expect(command).toMatch(RUNNABLE)
      expect(command).not.toMatch(/--hosts[ =](?!hosts\.json)/)
      const line = command.replace(/^npm start/, 'npm --prefix "$CHECKOUT" --no-update-notifier start')
      const running = promisify(execFile)('bash', ['-eo', 'pipefail', '-c', line], {cwd, env})
      running.child.stdin?.end()
      await running
    }
  })
})

describe('the pages', () => {
  it('list the commands as the code declares them', () => {
    const {status, stderr} = spawnSync(process.execPath, [repositoryPath('scripts/commands-page.js'), '--check'])
    expect([status, String(stderr)]).toEqual([0, ''])
  })

  it('link only to files and headings that exist', () => {
    const anchorsOf = (page: string) =>
      [...textOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
        title
          .toLowerCase()
          .replace(/[^\w -]/g, '')
          .replaceAll(' ', '-'),
      )
    const broken = PAGES.flatMap((page) =>
      [
        ...textOf(page)
          .replace(/```[^]*?```|`.*?`/g, '')
          .matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g),
      ].flatMap(([link, path, anchor]) => {
        const target = path ? join(dirname(page), path) : page
        return existsSync(repositoryPath(target)) && (!anchor || anchorsOf(target).includes(anchor))
          ? []
          : `${page}: ${link}`
      }),
    )
    expect(broken).toEqual([])
    expect(PAGES.slice(1).filter((page) => !textOf('README.md').includes(`(${page})`))).toEqual([])
  })
})
