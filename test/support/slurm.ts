// A real Slurm of three nodes on loopback, with its own munge key and config. Each node has two stand-ins for GPUs.
import {type ChildProcess, execFile, spawn} from 'node:child_process'
import {randomBytes} from 'node:crypto'
import {lookup} from 'node:dns/promises'
import {chmodSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync} from 'node:fs'
import {hostname, tmpdir, userInfo} from 'node:os'
import {join} from 'node:path'
import {promisify} from 'node:util'
import {afterAll, beforeAll} from 'vitest'
import {LIBRARY_FOLDER} from './debian.ts'
import {needs} from './needs.ts'
import {processesWith, signalProcess, until} from './processes.ts'
import {findProgram, freePort} from './sshd.ts'

const NODES = ['n1', 'n2', 'n3']

// Slurm binds to the address of this machine's name. Where that is no loopback one, it is told another name.
const isLoopback = (await lookup(hostname(), 4).catch(() => undefined))?.address.startsWith('127.')
const machine = isLoopback ? hostname().split('.')[0] : 'localhost'
const {address} = await lookup(isLoopback ? hostname() : machine, 4)
const NSS_WRAPPER = `/${LIBRARY_FOLDER}/libnss_wrapper.so`
const RENAMING = isLoopback ? {} : {LD_PRELOAD: NSS_WRAPPER, NSS_WRAPPER_HOSTNAME: machine}
const isPossible =
  (isLoopback || existsSync(NSS_WRAPPER)) && ['munged', 'slurmctld', 'slurmd', 'srun'].every(findProgram)

interface NodeOptions {
  /** The words before each node's daemon. */
  wrapper?: string[]
  gpuFiles?: string[]
}

class Slurm {
  folder = mkdtempSync(join(tmpdir(), 'gpumine-slurm-'))
  /** For every command that is to see this cluster. Tasks inherit it, so their cache lies in the folder too. */
  env = {
    SLURM_CONF: join(this.folder, 'slurm.conf'),
    SLURM_JOB_ID: undefined,
    XDG_CACHE_HOME: join(this.folder, 'cache'),
    GPUMINE_TEST_SLURM: this.folder,
    ...RENAMING,
  }
  log = ''
  daemons = new Map<string, ChildProcess>()

  async start({wrapper = [], gpuFiles = ['/dev/null', '/dev/zero']}: NodeOptions) {
    const path = (name: string) => join(this.folder, name)
    const user = userInfo().username
    // munged wants every user to be able to reach its socket.
    chmodSync(this.folder, 0o755)
    writeFileSync(path('munge.key'), randomBytes(128), {mode: 0o600})
    const munge = {'key-file': 'munge.key', socket: 'munge.socket', 'pid-file': 'munge.pid', 'seed-file': 'munge.seed'}
    this.startDaemon('munge', 'munged', [
      '--foreground',
      ...Object.entries(munge).map(([flag, name]) => `--${flag}=${path(name)}`),
    ])

    const settings = {
      ClusterName: 'gpumine',
      SlurmctldHost: `${machine}(${address})`,
      SlurmctldPort: await freePort(),
      CommunicationParameters: 'NoInAddrAny,NoCtldInAddrAny',
      AuthInfo: `socket=${path('munge.socket')}`,
      SlurmUser: user,
      SlurmdUser: user,
      StateSaveLocation: path('controller'),
      SlurmctldPidFile: path('controller.pid'),
      SlurmdSpoolDir: path('%n'),
      SlurmdPidFile: path('%n.pid'),
      SlurmdParameters: 'config_overrides',
      SlurmdTimeout: 10,
      ProctrackType: 'proctrack/linuxproc',
      SelectType: 'select/cons_tres',
      SelectTypeParameters: 'CR_CPU',
      SchedulerParameters: 'batch_sched_delay=0,sched_min_interval=0',
      GresTypes: 'gpu',
      MailProg: '/bin/true',
      KillWait: 1,
    }
    const lines = Object.entries(settings).map(([key, value]) => `${key}=${value}`)
    for (const node of NODES) {
      lines.push(
        `NodeName=${node} NodeHostname=${machine} NodeAddr=${address} Port=${await freePort()} CPUs=2 Gres=gpu:${gpuFiles.length}`,
      )
    }
    writeFileSync(this.env.SLURM_CONF, `${lines.join('\n')}\nPartitionName=all Nodes=ALL Default=YES\n`)
    writeFileSync(path('gres.conf'), gpuFiles.map((file) => `Name=gpu File=${file}\n`).join(''))
    for (const name of ['controller', ...NODES]) mkdirSync(path(name))

    await until('munged', () => existsSync(path('munge.socket')))
    this.startDaemon('controller', 'slurmctld', ['-D'])
    await until('slurmctld', () => this.log.includes('Running as primary controller'))
    for (const node of NODES) this.startDaemon(node, 'slurmd', ['-D', '-N', node], wrapper)
    await until(
      'three idle nodes',
      async () => (await this.command('sinfo', '-h', '-t', 'idle', '-o', '%D %t')) === '3 idle',
    )
  }

  startDaemon(name: string, program: string, args: string[], wrapper: string[] = []) {
    const [first, ...rest] = [...wrapper, findProgram(program), ...args]
    const daemon = spawn(first, rest, {
      env: {...process.env, ...this.env},
      stdio: ['ignore', 'pipe', 'pipe'],
    })
    for (const stream of [daemon.stdout, daemon.stderr]) stream.on('data', (text) => (this.log += text))
    this.daemons.set(name, daemon)
  }

  async command(program: string, ...args: string[]) {
    return (
      await promisify(execFile)(program, args, {env: {...process.env, ...this.env}, cwd: this.folder})
    ).stdout.trim()
  }

  /** Each job that is waiting, running or completing, as "id state". */
  async jobs() {
    return (await this.command('squeue', '-h', '-o', '%i %T')).split('\n').filter(Boolean)
  }

  processes() {
    return processesWith('GPUMINE_TEST_SLURM', this.folder)
  }

  workerPids(node?: string) {
    const onNode = node && processesWith('SLURMD_NODENAME', node).map(({pid}) => pid)
    return this.processes().flatMap(({pid, title}) =>
      title === 'gpumine-worker' && (!onNode || onNode.includes(pid)) ? pid : [],
    )
  }

  /** As a power cut would: the node's daemon, its step daemon and its worker all go at once. */
  killNode(node: string) {
    const parentOf = (pid: number) => Number(/PPid:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1])
    this.daemons.get(node).kill('SIGKILL')
    for (const pid of this.workerPids(node).flatMap((worker) => [parentOf(worker), worker]))
      signalProcess(pid, 'SIGKILL')
  }

  stop() {
    for (const {pid} of this.processes()) signalProcess(pid, 'SIGKILL')
    for (const daemon of this.daemons.values()) {
      daemon.kill('SIGKILL')
      for (const stream of daemon.stdio) stream?.destroy()
    }
    rmSync(this.folder, {recursive: true, force: true, maxRetries: 3})
  }
}

/** Call inside `describe`. In a test, run `gpumine([..., '--slurm', 3], {env: slurm().env})`. */
export function useSlurm(nodeOptions = (): NodeOptions => ({})) {
  let slurm: Slurm
  needs(isPossible, 'Slurm (slurmd, slurmctld, slurm-client, munge), and libnss-wrapper or a host name on loopback')
  beforeAll(async () => {
    if (!isPossible) return
    slurm = new Slurm()
    await slurm.start(nodeOptions()).catch((error) => Promise.reject(new Error(`${error.message}\n${slurm.log}`)))
  })
  afterAll(() => slurm?.stop())
  return () => slurm
}
