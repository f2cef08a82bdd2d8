// Real sshd processes on loopback, with keys, homes and an ssh config of their own. Nothing of the user's is read.
import {type ChildProcess, execFileSync, spawn} from 'node:child_process'
import {once} from 'node:events'
import {appendFileSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync} from 'node:fs'
import {type AddressInfo, createServer} from 'node:net'
import {tmpdir} from 'node:os'
import {delimiter, dirname, join} from 'node:path'
import {LIBRARY_FOLDER, unpackDebianPackages} from './debian.ts'
import {processesWith, signalProcess} from './processes.ts'

/** A login inherits these, so that it finds the same Vulkan driver as this process. */
const DRIVER_VARIABLES = /^(VK_|MESA_|__E?GL_|LD_LIBRARY_PATH$|XDG_DATA_DIRS$)/

export function findProgram(name: string): string | undefined {
  const folders = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin', '/sbin']
  return folders.map((folder) => join(folder, name)).find((path) => path.startsWith('/') && existsSync(path))
}

/** The system's sshd, or Debian's, unpacked. Undefined where there is none, or no ssh-keygen. */
export function findSshd(): {path: string; libraries?: string} | undefined {
  if (process.platform !== 'linux' || !findProgram('ssh-keygen')) return undefined
  const path = findProgram('sshd')
  if (path) return {path}
  const folder = unpackDebianPackages('sshd', ['openssh-server', 'libwrap0', 'libnsl2'])
  return folder ? {path: join(folder, 'usr/sbin/sshd'), libraries: join(folder, LIBRARY_FOLDER)} : undefined
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const {port} = server.address() as AddressInfo
  await new Promise((resolve) => server.close(resolve))
  return port
}

/** Returns the public key's type and text. */
export function makeKey(path: string, type = 'ed25519', passphrase = ''): string {
  execFileSync('ssh-keygen', ['-q', '-t', type, '-N', passphrase, '-a', '1', '-C', '', '-f', path])
  return readFileSync(`${path}.pub`, 'utf8').trim()
}

export interface SshHost {
  /** Its alias in the ssh config. */
  name: string
  port: number
  /** The home and the working folder of a login. The worker's cache is in here. */
  home: string
  publicKey: string
  /** All that sshd has logged. */
  log: () => string
  /** The processes of logins to this host, orphans too. */
  processes(): {pid: number; title: string}[]
  workerPids(): number[]
}

export interface HostOptions {
  /** More lines for sshd_config. */
  config?: string[]
  env?: Record<string, string>
  /** The login shell, such as tcsh. */
  shell?: string
}

export class SshHosts {
  readonly folder = mkdtempSync(join(tmpdir(), 'gpumine-ssh-'))
  readonly hosts: SshHost[] = []
  readonly identityFile = join(this.folder, 'id')
  readonly authorizedKeysFile = join(this.folder, 'authorized_keys')
  readonly knownHostsFile = join(this.folder, 'known_hosts')
  readonly sshConfigFile = join(this.folder, 'ssh_config')
  private readonly servers: ChildProcess[] = []
  private fileCount = 0

  constructor() {
    writeFileSync(this.authorizedKeysFile, `${makeKey(this.identityFile)}\n`)
    writeFileSync(this.sshConfigFile, this.clientConfig(), {mode: 0o600})
  }

  /** An ssh config that knows the hosts so far. ssh takes the first value that it finds, so `first` overrules the rest. */
  clientConfig(first: string[] = []): string {
    const aliases = this.hosts.flatMap(({name, port}) => [`Host ${name}`, `Port ${port}`])
    const own = first.some((line) => line.startsWith('IdentityFile')) ? [] : [`IdentityFile ${this.identityFile}`]
    const files = [`UserKnownHostsFile ${this.knownHostsFile}`, 'GlobalKnownHostsFile /dev/null']
    return `${[...first, ...aliases, 'Host *', 'HostName 127.0.0.1', 'IdentityAgent none', ...own, ...files].join('\n')}\n`
  }

  async add({config = [], env, shell = '/bin/sh'}: HostOptions = {}): Promise<SshHost> {
    const sshd = findSshd()
    if (!sshd) throw new Error('There is no sshd.')
    const name = `host${this.servers.length + 1}`
    const [home, keyFile, configFile] = ['', '.key', '.config'].map((ending) => join(this.folder, name + ending))
    mkdirSync(home)
    if (process.getuid?.() === 0) mkdirSync('/run/sshd', {recursive: true})
    const port = await freePort()
    const publicKey = makeKey(keyFile)
    const variables = {
      PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
      ...Object.fromEntries(Object.entries(process.env).filter(([variable]) => DRIVER_VARIABLES.test(variable))),
      HOME: home,
      GPUMINE_TEST_HOST: home,
      ...env,
    }
    const lines = [
      ...config,
      `ListenAddress 127.0.0.1:${port}`,
      `HostKey ${keyFile}`,
      `AuthorizedKeysFile ${this.authorizedKeysFile}`,
      `SetEnv ${Object.entries(variables)
        .map(([key, value]) => `"${key}=${value}"`)
        .join(' ')}`,
      `ForceCommand cd ${home} && exec ${shell} -c "$SSH_ORIGINAL_COMMAND"`,
      'PidFile none',
      'StrictModes no',
      'UsePAM no',
      'PermitUserRC no',
      'PermitOpen 127.0.0.1:*',
      'PasswordAuthentication no',
      'KbdInteractiveAuthentication no',
    ]
    writeFileSync(configFile, `${lines.join('\n')}\n`)
    const server = spawn(sshd.path, ['-D', '-e', '-f', configFile], {
      stdio: ['ignore', 'ignore', 'pipe'],
      env: {LD_LIBRARY_PATH: sshd.libraries},
    })
    this.servers.push(server)
    let log = ''
    await new Promise<void>((resolve, reject) => {
      server.on('close', () => reject(new Error(`sshd did not start: ${log}`)))
      server.stderr.setEncoding('utf8').on('data', (text: string) => {
        log += text
        if (log.includes('Server listening')) resolve()
      })
    })
    const processes = (): {pid: number; title: string}[] => processesWith('GPUMINE_TEST_HOST', home)
    const workerPids = (): number[] => processes().flatMap(({pid, title}) => (title === 'gpumine-worker' ? pid : []))
    const host = {name, port, home, publicKey, log: () => log, processes, workerPids}
    this.hosts.push(host)
    appendFileSync(this.knownHostsFile, `[127.0.0.1]:${port} ${publicKey}\n`)
    writeFileSync(this.sshConfigFile, this.clientConfig())
    return host
  }

  /** Writes a hosts file and returns its path. By default it names every host. */
  hostsFile(hosts: (string | object)[] = this.hosts.map(({name}) => name), defaults: object = {}): string {
    const path = join(this.folder, `hosts-${++this.fileCount}.json`)
    writeFileSync(path, JSON.stringify({defaults: {sshConfigFile: this.sshConfigFile, ...defaults}, hosts}))
    return path
  }

  stop(): void {
    for (const server of this.servers) {
      server.kill('SIGKILL')
      server.stderr?.destroy()
    }
    for (const {pid} of this.hosts.flatMap((host) => host.processes())) signalProcess(pid, 'SIGKILL')
    rmSync(this.folder, {recursive: true, force: true, maxRetries: 3})
  }
}

export async function startSshHosts(count: number): Promise<SshHosts> {
  const ssh = new SshHosts()
  try {
    for (let index = 0; index < count; index++) await ssh.add()
  } catch (error) {
    ssh.stop()
    throw error
  }
  return ssh
}
