// Why a login failed, in the same words for both transports.
import {GpumineError, HostError} from '../../core/errors.ts'
import {quoteWord} from '../../core/shell-words.ts'
import type {Endpoint} from './config.ts'

export type KeyVerdict = 'unknown' | 'changed' | 'revoked'

/** `place` is the file and line that contradict the key. */
export function keyRefusal(
  endpoint: Endpoint,
  verdict: KeyVerdict,
  fingerprint: string,
  place = 'known_hosts',
): GpumineError {
  const {host, keyName} = endpoint
  const file = quoteWord(place.includes(':') ? place.replace(/:\d+$/, '') : (endpoint.userKnownHostsFiles[0] ?? place))
  const [problem, cure] = {
    unknown: [
      'is not in known_hosts',
      'If that fingerprint is right, log in once with ssh, or pass --accept-new-host-keys.',
    ],
    changed: [
      `is not the one in ${place}. Someone may be posing as the host`,
      `If its administrator confirms the new key, remove the old one: ssh-keygen -f ${file} -R ${quoteWord(keyName)}`,
    ],
    revoked: [`is revoked in ${place}`, 'Ask its administrator to give the host a new key.'],
  }[verdict]
  return new GpumineError(`The key of ${host} (${fingerprint}) ${problem}.`, {code: `host-key-${verdict}`, host, cure})
}

export function loginRefusal({host, user}: Endpoint, detail: string): GpumineError {
  return new GpumineError(`${host} refused the login as ${user}: ${detail}.`, {
    code: 'login-refused',
    host,
    cure: 'Add a key that it accepts to the agent (ssh-add), or name it as "identityFile". Certificates, FIDO keys, Kerberos and passwords need the system’s ssh, so not "transport": "ssh2".',
  })
}

/** Trying again later would not help. */
export function noCommonAlgorithm({host}: Endpoint, detail: string): GpumineError {
  return new GpumineError(`${host} and this machine share no way to encrypt: ${detail}.`, {
    code: 'no-common-algorithm',
    host,
    cure: 'Make `ssh` log in there, by updating it or its config, and leave out "transport": "ssh2".',
  })
}

export function outOfReach({host}: Endpoint, detail: string): HostError {
  return new HostError(`Cannot reach ${host}: ${detail}.`, {
    host,
    cure: 'Check that it is up and that ssh reaches it. --skip-unreachable goes on without it.',
  })
}

/** The server hung up before it said anything, as sshd does when too many logins are under way. */
export class TurnedAwayError extends Error {}
