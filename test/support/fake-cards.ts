// Software Vulkan shown as NVIDIA cards, by ../shared/tools/fake-cards. Its namespace is made once, and commands enter it.
import {type ChildProcess, execFile, spawn} from 'node:child_process'
import {once} from 'node:events'
import {existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync} from 'node:fs'
import {tmpdir} from 'node:os'
import {dirname, join, resolve} from 'node:path'
import {createInterface} from 'node:readline'
import {afterAll, beforeAll} from 'vitest'
import {repositoryPath} from './cli.ts'
import {needs, sharedPath} from './needs.ts'
import {findProgram} from './sshd.ts'
import {vulkanEnvironment} from './vulkan.ts'

const TOOL = sharedPath('tools/fake-cards')

function lavapipeLibrary() {
  const manifest = vulkanEnvironment()?.VK_ICD_FILENAMES
  const library = manifest?.includes('lvp_icd') && join(dirname(manifest), '../../../lib/libvulkan_lvp.so')
  return library && existsSync(library) ? resolve(library) : undefined
}

class FakeCards {
  folder = mkdtempSync(join(tmpdir(), 'gpumine-cards-'))
  /** The words before a command that is to see the cards, and the variables that it needs. */
  wrapper: string[] = []
  env: Record<string, string> = {FAKE_LOG: join(this.folder, 'opened')}
  holder: ChildProcess

  async start(count: number) {
    const script = 'echo $$ $VK_ICD_FILENAMES; read end'
    this.holder = spawn('bash', [TOOL, String(count), lavapipeLibrary(), 'sh', '-c', script], {
      stdio: ['pipe', 'pipe', 'inherit'],
    })
    const [line] = await Promise.race([once(createInterface(this.holder.stdout), 'line'), once(this.holder, 'exit')])
    if (typeof line !== 'string') throw new Error('fake-cards did not start.')
    const [pid, drivers] = line.split(' ')
    this.wrapper = [findProgram('nsenter'), `--target=${pid}`, '--mount', '--wd=.']
    this.env.VK_ICD_FILENAMES = drivers
  }

  /** Runs a program among the cards. `opened` has the card of each device that was asked for meanwhile, sorted. */
  async command(words: (string | number)[], env = {}) {
    writeFileSync(this.env.FAKE_LOG, '')
    const [program, ...args] = [...this.wrapper, ...words.map(String)]
    const {status, stdout, stderr} = await new Promise<{status: number | string; stdout: string; stderr: string}>(
      (done) => {
        const options = {env: {...process.env, ...this.env, ...env}, maxBuffer: 2 ** 28}
        execFile(program, args, options, (error, stdout, stderr) => done({status: error?.code ?? 0, stdout, stderr}))
      },
    )
    const log = readFileSync(this.env.FAKE_LOG, 'utf8')
    const opened = [...log.matchAll(/card=(\d+)/g)].map(([, card]) => Number(card)).sort((left, right) => left - right)
    return {status, stdout, stderr, opened}
  }

  /** Its report is part of the result, so all of stdout must be JSON. */
  async gpumine(args: (string | number)[], env = {}) {
    const result = await this.command([process.execPath, repositoryPath('bin/run.js'), ...args, '--json'], env)
    if (!result.stdout) throw new Error(`Status ${result.status} and no report: ${result.stderr}`)
    return {...result, ...JSON.parse(result.stdout)}
  }

  /** Variables under which the first process whose script matches, and no other, has this one of the tool's faults. */
  once(pattern: RegExp, fault: string, value: number) {
    const folder = mkdtempSync(join(this.folder, 'loss-'))
    const script = `
      delete process.env.${fault}
      try {
        if (${pattern}.test(process.argv[1]) && require('node:worker_threads').isMainThread) {
          require('node:fs').mkdirSync(${JSON.stringify(join(folder, 'taken'))})
          process.env.${fault} = ${value}
        }
      } catch {}`
    writeFileSync(join(folder, 'once.cjs'), script)
    return {NODE_OPTIONS: `--require=${join(folder, 'once.cjs')}`}
  }

  stop() {
    this.holder?.stdin.end()
    rmSync(this.folder, {recursive: true, force: true})
  }
}

/** Call inside `describe`. A machine with a real card has no lavapipe to dress up, and skips these tests. */
export function useFakeCards(count: number) {
  let cards: FakeCards
  const isPossible =
    existsSync(TOOL) &&
    lavapipeLibrary() &&
    process.getuid?.() === 0 &&
    ['gcc', 'nsenter'].every(findProgram) &&
    existsSync('/usr/include/vulkan/vulkan.h')
  needs(isPossible, '../shared/tools/fake-cards, and for it root, lavapipe, gcc and libvulkan-dev')
  beforeAll(async () => {
    if (!isPossible) return
    cards = new FakeCards()
    await cards.start(count)
  })
  afterAll(() => cards?.stop())
  return () => cards
}
