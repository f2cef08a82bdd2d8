import {spawnSync} from 'node:child_process'
import {describe, expect, it} from 'vitest'
import {gpumine, repositoryPath, scratchFolder} from '../support/cli.ts'
import {needs} from '../support/needs.ts'
import {findProgram} from '../support/sshd.ts'

const scratch = scratchFolder()
const IRIS = repositoryPath('datasets/iris.csv')

describe('a mistyped word', () => {
  it.each([
    [['kmaens'], 'Did you mean "kmeans"?'],
    [['k-means', 'data.csv'], 'Did you mean "kmeans"?'],
    [['bayes', 'trian'], 'Did you mean "train"?'],
    [['tsp'], 'Did you mean "ga tsp"?'],
    [['--quiet', 'kmeans'], 'The command must come before --quiet.'],
    [['kmeans', IRIS, '--standardise'], 'Did you mean "--standardize"?'],
    [['kmeans', IRIS, '--maxiter=3'], 'Did you mean "--max-iter"?'],
    [['kmeans', IRIS, '--k', '3'], 'Did you mean "-k"?'],
    [['kmeans', IRIS, '--backend', 'webgl'], 'takes one of auto, webgpu, gpujs, cpu, not "webgl".'],
    [['kmeans', IRIS, '--metric', 'cosin'], 'Did you mean "cosine"?'],
    [['kmeans', IRIS, '--columns', 'Sepal_Lenght'], 'Did you mean "sepal_length"?'],
    [['kmeans', IRIS, '-k', '2.5'], 'error: -k expects a whole number'],
    [['kmeans', IRIS, '-k', '2', '-k', '3'], 'error: -k can only be specified once'],
    [['kmeans', IRIS, '--tol', 'x'], 'error: --tol expects a number'],
    [['kmeans', 'predict'], 'error: MODEL is missing.'],
  ])('in %j gets a suggestion', async (args, message) => {
    expect(await gpumine(args)).toEqual({status: 2, stdout: '', stderr: expect.stringContaining(message)})
  })

  it('is overlooked in kmeans train', async () => {
    expect(await gpumine(['kmeans', 'train', IRIS])).toEqual(await gpumine(['kmeans', IRIS]))
  })

  it('gets none where nothing is near', async () => {
    expect((await gpumine(['frobnicate'])).stderr).not.toContain('Did you mean')
  })
})

describe('help', () => {
  it('lists every command on its first page', async () => {
    const {COMMANDS} = await import(repositoryPath('dist/cli.js'))
    const {stdout} = await gpumine([])
    for (const id of Object.keys(COMMANDS)) expect(stdout).toContain(`\n  ${id.replace(':', ' ')}  `)
  })

  it('puts examples before grouped flags, however it is asked for', async () => {
    const {stdout} = await gpumine(['kmeans', '--help'])
    expect(stdout).toMatch(/kmeans \[FILE\.\.\.\][^]*EXAMPLES[^]*COLUMN FLAGS[^]*OUTPUT FLAGS[^]*FLEET FLAGS/)
    for (const args of [
      ['help', 'kmeans'],
      ['kmeans', '-h'],
    ])
      expect((await gpumine(args)).stdout).toBe(stdout)
  })
})

describe('on a terminal', () => {
  needs(findProgram('script') && process.platform === 'linux', "util-linux's script")
  scratch.write('rows.csv', 'x,label\n0,a\n1,a\n10,b\n11,b\n')

  function onTerminal(words: string, env = {}) {
    const command = `"$NODE" "$GPUMINE" ${words}`
    const variables = {
      NODE: process.execPath,
      GPUMINE: repositoryPath('bin/run.js'),
      TERM: 'xterm',
      NO_COLOR: undefined,
      // The help's library sees no colour terminal under CI, and always one under FORCE_COLOR.
      CI: undefined,
      FORCE_COLOR: undefined,
    }
    const options = {cwd: scratch.folder, env: {...process.env, ...variables, ...env}, encoding: 'utf8'} as const
    return spawnSync('script', ['-qec', command, '/dev/null'], options).stdout.replaceAll('\r', '')
  }

  it('a table is aligned, where a pipe gets CSV', async () => {
    scratch.write('start.csv', '0\n10\n')
    const words = 'kmeans rows.csv --init start.csv --quiet'
    expect(onTerminal(words)).toBe('cluster  size     x\n      0     2   0.5\n      1     2  10.5\n')
    expect(onTerminal(`${words} | cat`)).toBe('cluster,size,x\n0,2,0.5\n1,2,10.5\n')
  })

  it.each(['kmaens', 'kmeans --help'])('NO_COLOR takes the colour out of `%s`', (words) => {
    expect(onTerminal(words)).toContain('\u001b[')
    expect(onTerminal(words, {NO_COLOR: '1'})).not.toContain('\u001b')
  })
})

/** Each prints what the shell offers for the last word of a line. */
const COMPLETERS = {
  bash: 'source ./script; read -ra COMP_WORDS <<< "$LINE."; COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); COMP_WORDS[-1]=${COMP_WORDS[-1]%.}; _gpumine; printf "%s\\n" "${COMPREPLY[@]}"',
  fish: 'source ./script; complete -C "$LINE" | cut -f1',
  // Zsh's own compadd and _files work only under its line editor.
  zsh: 'compdef() {}; compadd() { shift; print -l -- ${(M)@:#$words[-1]*} }; _files() { print -l -- $words[-1]*(N) }; source ./script; words=("${(@s: :)LINE}"); CURRENT=$#words; _gpumine',
}

describe.each(Object.entries(COMPLETERS))('completion in %s', (shell, completer) => {
  needs(findProgram(shell), shell)

  it('offers commands, flags, their values and files', async () => {
    scratch.write('script', (await gpumine(['completion', shell])).stdout)
    scratch.write('table.csv', '')
    const offers = (line: string) => {
      const env = {PATH: process.env.PATH, HOME: scratch.folder, LINE: `gpumine ${line}`}
      const {stdout} = spawnSync(shell, ['-c', completer], {cwd: scratch.folder, env, encoding: 'utf8'})
      return stdout.split('\n').filter(Boolean).sort()
    }
    expect(offers('km')).toEqual(['kmeans'])
    expect(offers('bayes ')).toEqual(['evaluate', 'predict', 'train'])
    expect(offers('kmeans pre')).toEqual(['predict'])
    expect(offers('kmeans table.csv --stan')).toEqual(['--standardize'])
    expect(offers('kmeans predict --rest')).toEqual([])
    expect(offers('kmeans --backend w')).toEqual(['webgpu'])
    expect(offers('kmeans --hosts tab')).toEqual(['table.csv'])
    expect(offers('bayes train tab')).toEqual(['table.csv'])
  })
})
