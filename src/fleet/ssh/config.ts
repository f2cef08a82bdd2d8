// The user's ssh config, as the system's `ssh -G` reads it.
import {existsSync} from 'node:fs'
import {execFile} from 'node:child_process'
import {homedir, userInfo} from 'node:os'
import {promisify} from 'node:util'
import {systemCodeOf, UserError} from '../../core/errors.ts'
import type {HostEntry} from '../hosts-file.ts'
import {parseAddress} from './address.ts'

/** One machine to log in to. */
export interface Endpoint {
  /** As messages name it. */
  host: string
  hostname: string
  port: number
  user: string
  identityFiles: string[]
  identitiesOnly: boolean
  agentSocket?: string
  /** As known_hosts names it. */
  keyName: string
  /** A new key is added to the first. */
  userKnownHostsFiles: string[]
  globalKnownHostsFiles: string[]
  hashesKnownHosts: boolean
  acceptsNewKeys: boolean
  ciphers: string[]
  hasOpenSsh: boolean
  /** The set-up has something that only OpenSSH can do. */
  asksForOpenSsh: boolean
  /** The jump host before this one. */
  via?: Endpoint
}

type Target = Pick<HostEntry, 'host' | 'name' | 'user' | 'port' | 'sshConfigFile' | 'identityFile' | 'knownHostsFile'>

const MAX_JUMP_COUNT = 8

/** Where one of these is set, ssh2 would log in otherwise than ssh does, or not at all. */
const OPENSSH_KEYWORDS = [
  'bindaddress',
  'bindinterface',
  'certificatefile',
  'gssapikeyexchange',
  'knownhostscommand',
  'pkcs11provider',
  'proxycommand',
  'revokedhostkeys',
  'verifyhostkeydns',
]

export const firstHopOf = (endpoint: Endpoint): Endpoint => (endpoint.via ? firstHopOf(endpoint.via) : endpoint)

/** The end of an ssh command line. */
export function targetArguments({name, user, port, sshConfigFile}: Target): string[] {
  const options = Object.entries({'-F': sshConfigFile, '-l': user, '-p': port})
  return [...options.flatMap(([flag, value]) => (value === undefined ? [] : [flag, String(value)])), '--', name]
}

const configError = (host: string, problem: string): UserError =>
  new UserError(`Cannot use the ssh config for ${host}: ${problem}`, {
    code: 'bad-ssh-config',
    host,
    cure: 'Correct it, so that `ssh -G` accepts the host.',
  })

/** Every value of every keyword. A machine with no ssh has no config. */
async function readConfig(target: Target, signal: AbortSignal): Promise<Map<string, string[]>> {
  const config = new Map<string, string[]>()
  try {
    const {stdout} = await promisify(execFile)('ssh', ['-G', '-T', ...targetArguments(target)], {signal})
    for (const [, key, value] of stdout.matchAll(/^(\w+) (.*)$/gm)) config.set(key, [...(config.get(key) ?? []), value])
  } catch (error) {
    signal.throwIfAborted()
    if (systemCodeOf(error) !== 'ENOENT')
      throw configError(target.host, `${(error as {stderr?: string}).stderr}`.trim())
    if (target.sshConfigFile) throw configError(target.host, 'there is no `ssh` here to read it.')
  }
  return config
}

/** `via` overrules the config's ProxyJump, as it does for every hop of a list but the first. */
export async function resolveEndpoint(
  target: Target,
  signal: AbortSignal,
  via?: Endpoint,
  depth = 0,
): Promise<Endpoint> {
  if (depth > MAX_JUMP_COUNT) throw configError(target.host, 'its ProxyJump goes round in a circle.')
  const config = await readConfig(target, signal)
  const value = (key: string): string | undefined => config.get(key)?.find((found) => found !== 'none')
  const hostname = value('hostname') ?? target.name
  const port = Number(value('port') ?? target.port ?? 22)
  const user = value('user') ?? target.user ?? userInfo().username

  const expand = (path: string): string =>
    path.replace(/^~(?=\/)|%([dhnpru%])|\$\{(\w+)\}/g, (_, token = 'd', variable?: string) => {
      if (variable) return process.env[variable] ?? ''
      const tokens = {d: homedir(), h: hostname, n: target.name, p: port, r: user, '%': '%'}
      return String(token === 'u' ? userInfo().username : tokens[token as keyof typeof tokens])
    })
  // `ssh -G` joins these with spaces, and does not quote a path that holds one.
  const paths = (key: string, fallback: string): string[] =>
    (config.get(key)?.[0] ?? fallback).split(/ (?=[/~%])/).flatMap((path) => (path === 'none' ? [] : expand(path)))
  const identityFiles = config.get('identityfile') ?? ['rsa', 'ecdsa', 'ed25519'].map((type) => `~/.ssh/id_${type}`)
  const agent = config.get('identityagent')?.[0] ?? 'SSH_AUTH_SOCK'
  const agentVariable = agent === 'SSH_AUTH_SOCK' ? agent : /^\$(\w+)$/.exec(agent)?.[1]

  for (const hop of via ? [] : (value('proxyjump')?.split(',') ?? [])) {
    const address = parseAddress(hop.replace(/^ssh:\/\//, ''))
    if (!address) throw configError(target.host, `"${hop}" is not a jump host.`)
    const jump = {...address, host: `${hop} (the jump host of ${target.host})`, sshConfigFile: target.sshConfigFile}
    via = await resolveEndpoint(jump, signal, via, depth + 1)
  }
  const keyFiles = target.identityFile ? [target.identityFile] : identityFiles.map(expand)
  const agentSocket = agentVariable ? process.env[agentVariable] : agent === 'none' ? undefined : expand(agent)
  const identitiesOnly = value('identitiesonly') === 'yes'
  const knownHostsFiles = target.knownHostsFile ? [] : paths('userknownhostsfile', '~/.ssh/known_hosts')
  const isSet = (key: string): boolean => !['no', 'false', undefined].includes(value(key))
  const asksForOpenSsh = [
    OPENSSH_KEYWORDS.some(isSet),
    isSet('nohostauthenticationforlocalhost') && /^(localhost$|127\.|::1$)/.test(hostname),
    // A connection that is open already, as after a second factor.
    existsSync(expand(value('controlpath') ?? '')),
    !target.identityFile && identityFiles.some((path) => /%[^dhnpru%]/.test(path.replaceAll('%%', ''))),
    // Several relative paths, which look like one with spaces.
    knownHostsFiles.some((path) => path.includes(' ') && !existsSync(path)),
    keyFiles.some((path) => existsSync(`${path}-cert.pub`)),
    // Only ssh can tell from a locked key which of the agent's it is.
    identitiesOnly &&
      agentSocket &&
      keyFiles.some((path) => !path.endsWith('.pub') && existsSync(path) && !existsSync(`${path}.pub`)),
  ].some(Boolean)
  return {
    host: target.host,
    hostname,
    port,
    user,
    identityFiles: keyFiles,
    identitiesOnly,
    agentSocket,
    keyName: (value('hostkeyalias') ?? (port === 22 ? hostname : `[${hostname}]:${port}`)).toLowerCase(),
    userKnownHostsFiles: target.knownHostsFile ? [target.knownHostsFile] : knownHostsFiles,
    globalKnownHostsFiles: paths('globalknownhostsfile', '/etc/ssh/ssh_known_hosts'),
    hashesKnownHosts: value('hashknownhosts') === 'yes',
    acceptsNewKeys: ['accept-new', 'false'].includes(value('stricthostkeychecking') ?? ''),
    ciphers: value('ciphers')?.split(',') ?? [],
    hasOpenSsh: config.size > 0,
    asksForOpenSsh: asksForOpenSsh && config.size > 0,
    via,
  }
}
