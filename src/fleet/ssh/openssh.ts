import {spawn} from 'node:child_process'
import {GpumineError} from '../../core/errors.ts'
import type {HostEntry} from '../hosts-file.ts'
import {childTransport, Log, seconds, startLimitOf, type Transport} from '../transport.ts'
import {settlesWithin} from '../../core/waiting.ts'
import {type Endpoint, firstHopOf, targetArguments} from './config.ts'
import {type LoginSettings, REMOTE_COMMAND} from './login-settings.ts'
import {type KeyVerdict, keyRefusal, loginRefusal, noCommonAlgorithm, outOfReach, TurnedAwayError} from './refusals.ts'
import {canPrompt, terminalTurns} from './terminal.ts'

/** `batch` asks nothing, `prompting` may use the terminal, and `verbose` is run to learn a refused key's fingerprint. */
type Mode = 'batch' | 'prompting' | 'verbose'

const PROMPT_LIMIT_MS = 600_000
const DENIED = /Permission denied.*|Too many authentication failures/

const pathOption = (name: string, path?: string): string[] =>
  path === undefined ? [] : [`${name}="${path.replace(/["\\]/g, '\\$&').replaceAll('%', '%%')}"`]

/** The ciphers that the user allows, with AES-GCM first: processors do it several times faster than ssh's favourite. */
function cipherOption({ciphers}: Endpoint): string[] {
  const fast = ciphers.filter((name) => name.includes('-gcm@'))
  return fast.length > 0 ? [`Ciphers=${[...new Set([...fast, ...ciphers])].join(',')}`] : []
}

function sshArguments(entry: HostEntry, endpoint: Endpoint, settings: LoginSettings, mode: Mode): string[] {
  const connectSeconds = Math.ceil(settings.connectMs / 1000)
  const options = [
    `StrictHostKeyChecking=${settings.acceptsNewKeys || endpoint.acceptsNewKeys ? 'accept-new' : 'yes'}`,
    `BatchMode=${mode === 'prompting' ? 'no' : 'yes'}`,
    'LogLevel=INFO',
    `ConnectTimeout=${connectSeconds}`,
    // So that ssh itself ends, should the combiner be killed while the link is down.
    `ServerAliveInterval=${connectSeconds}`,
    ...cipherOption(endpoint),
    'RemoteCommand=none',
    'ClearAllForwardings=yes',
    ...pathOption('IdentityFile', entry.identityFile),
    ...pathOption('UserKnownHostsFile', entry.knownHostsFile),
  ]
  return [
    mode === 'verbose' ? '-Taxv' : '-Tax',
    ...options.flatMap((option) => ['-o', option]),
    ...targetArguments(entry),
    REMOTE_COMMAND,
  ]
}

/** The shell, or what ssh said in failing. */
async function attempt(
  entry: HostEntry,
  endpoint: Endpoint,
  settings: LoginSettings,
  mode: Mode,
  signal: AbortSignal,
): Promise<Transport | Log> {
  // Detached from the terminal, neither ssh nor the ssh of a jump host can ask a question, or be hit by Ctrl-C.
  const child = spawn('ssh', sshArguments(entry, endpoint, settings, mode), {
    detached: mode !== 'prompting',
    windowsHide: true,
  })
  const transport = childTransport(child, child.stdout, entry.host)
  const hasSpoken = new Promise<boolean>((resolve) => {
    child.stdout.once('data', () => resolve(true))
    void transport.ended.then(() => resolve(false))
  })
  const limitMs = mode === 'prompting' ? PROMPT_LIMIT_MS : startLimitOf(settings.connectMs)
  try {
    if (!(await settlesWithin(hasSpoken, limitMs, signal)))
      throw outOfReach(endpoint, `no answer in ${seconds(limitMs)}`)
    if (child.pid === undefined) {
      const cure = 'Install the OpenSSH client, or use "transport": "ssh2".'
      throw new GpumineError(`${entry.host} needs the system's ssh, but ${await transport.ended}.`, {
        code: 'ssh-missing',
        cure,
      })
    }
    if ((await hasSpoken) && mode !== 'verbose') return transport
  } catch (error) {
    transport.destroy()
    throw error
  }
  transport.destroy()
  return transport.log
}

function keyVerdictOf(said: string): KeyVerdict | undefined {
  if (/REVOKED HOST KEY|revoked by file|was revoked/.test(said)) return 'revoked'
  if (/IDENTIFICATION HAS CHANGED|has changed and you/.test(said)) return 'changed'
  return /Host key verification failed/.test(said) ? 'unknown' : undefined
}

/** A login through the system's ssh, with all that the user's config asks for. */
export function loginWithOpenSsh(
  entry: HostEntry,
  endpoint: Endpoint,
  settings: LoginSettings,
  signal: AbortSignal,
): Promise<Transport> {
  const tryAs = (mode: Mode): Promise<Transport | Log> => attempt(entry, endpoint, settings, mode, signal)

  return settings.pacer.login(firstHopOf(endpoint), signal, async () => {
    let outcome = await tryAs('batch')
    if (outcome instanceof Log && DENIED.test(outcome.text) && canPrompt()) {
      outcome = await terminalTurns.run(() => tryAs('prompting'))
    }
    if (!(outcome instanceof Log)) {
      const [added] = /Permanently added.*\w/.exec(outcome.log.text) ?? []
      if (added)
        settings.warn({
          code: 'host-key-added',
          message: `Trusting the new key of ${entry.host} from now on. ssh said: ${added}.`,
        })
      return outcome
    }
    const said = outcome.text
    const verdict = keyVerdictOf(said)
    if (verdict) {
      const details = /SHA256:/.test(said) ? said : ((await tryAs('verbose')) as Log).text
      const fingerprint = details.match(/SHA256:[\w+/]+/g)?.at(-1) ?? 'ssh gave no fingerprint'
      throw keyRefusal(endpoint, verdict, fingerprint, /Offending \w+ key in (.*\d)/.exec(said)?.[1])
    }
    const [denial] = DENIED.exec(said) ?? []
    if (denial) throw loginRefusal(endpoint, denial.trim().replace(/\.$/, ''))
    const detail = outcome.lastLines().replace(/\.$/, '') || 'ssh ended without a word'
    if (/Unable to negotiate/.test(said)) throw noCommonAlgorithm(endpoint, detail)
    // ssh may end without a word where the server hangs up at once.
    const wasTurnedAway =
      said === '' ||
      (/exchange_identification: .*(closed|reset)/i.test(said) && !/refused|open failed|timed out/.test(said))
    throw wasTurnedAway ? new TurnedAwayError(detail) : outOfReach(endpoint, detail)
  })
}
