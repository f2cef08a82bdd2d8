import {createHash, createHmac, randomBytes} from 'node:crypto'
import {appendFileSync, mkdirSync, readFileSync} from 'node:fs'
import {dirname} from 'node:path'
import {GpumineError, messageOf, systemCodeOf} from '../../core/errors.ts'
import type {Endpoint} from './config.ts'
import {keyRefusal} from './refusals.ts'

export interface KnownKey {
  marker?: string
  type: string
  base64: string
  /** File and line. */
  place: string
}

export function fingerprintOf(key: Buffer): string {
  return `SHA256:${createHash('sha256').update(key).digest('base64').replace(/=+$/, '')}`
}

const typeOf = (key: Buffer): string => key.toString('latin1', 4, 4 + key.readUInt32BE(0))

function hashedName(name: string, salt: Buffer): string {
  return `|1|${salt.toString('base64')}|${createHmac('sha1', salt).update(name).digest('base64')}`
}

export function matchesHost(patterns: string, name: string): boolean {
  if (patterns.startsWith('|1|')) return hashedName(name, Buffer.from(patterns.split('|')[2], 'base64')) === patterns
  const matching = patterns.split(',').filter((pattern) => {
    const source = pattern.replace(/^!/, '').replace(/\W/g, (sign) => ({'*': '.*', '?': '.'})[sign] ?? `\\${sign}`)
    return new RegExp(`^${source}$`, 'i').test(name)
  })
  return matching.length > 0 && !matching.some((pattern) => pattern.startsWith('!'))
}

// A file that cannot be read might hold a revocation, so only an absent one counts as empty.
function readIfPresent(file: string): string {
  try {
    return readFileSync(file, 'utf8')
  } catch (cause) {
    if (['ENOENT', 'ENOTDIR'].includes(systemCodeOf(cause) ?? '')) return ''
    throw new GpumineError(`Cannot read ${file}: ${messageOf(cause)}.`, {code: 'cannot-read', file})
  }
}

/** The entries that concern this host. */
export function knownKeysOf({keyName, userKnownHostsFiles, globalKnownHostsFiles}: Endpoint): KnownKey[] {
  return [...userKnownHostsFiles, ...globalKnownHostsFiles].flatMap((file) =>
    readIfPresent(file)
      .split('\n')
      .flatMap((line, index) => {
        const [, marker, patterns, type, base64] = /^\s*(?:(@\S+)\s+)?([^#\s]\S*)\s+(\S+)\s+(\S+)/.exec(line) ?? []
        return patterns && matchesHost(patterns, keyName) ? {marker, type, base64, place: `${file}:${index + 1}`} : []
      }),
  )
}

function remember(endpoint: Endpoint, key: Buffer): void {
  const {keyName, hashesKnownHosts, acceptsNewKeys} = endpoint
  const [file] = endpoint.userKnownHostsFiles
  if (!file) return
  const name = hashesKnownHosts ? hashedName(keyName, randomBytes(20)) : keyName
  const lineEnd = /[^\n]$/.test(readIfPresent(file)) ? '\n' : ''
  try {
    mkdirSync(dirname(file), {recursive: true, mode: 0o700})
    appendFileSync(file, `${lineEnd}${name} ${typeOf(key)} ${key.toString('base64')}\n`, {mode: 0o600})
  } catch (cause) {
    // Where its config takes any new key, ssh goes on too, as in a home that cannot be written.
    if (acceptsNewKeys) return
    throw new GpumineError(`Cannot add a key to ${file}: ${messageOf(cause)}.`, {code: 'cannot-write', file})
  }
}

/**
 * Throws unless the key is to be trusted, and says whether it was new. Synchronous, because ssh2 takes a promise for a
 * yes, and so that two logins cannot both add a key.
 */
export function checkHostKey(endpoint: Endpoint, key: Buffer, acceptsNew: boolean): 'known' | 'added' {
  const known = knownKeysOf(endpoint)
  const same = known.filter(({base64}) => base64 === key.toString('base64'))
  const revocation = same.find(({marker}) => marker === '@revoked')
  if (revocation) throw keyRefusal(endpoint, 'revoked', fingerprintOf(key), revocation.place)
  if (same.some(({marker}) => !marker)) return 'known'
  // Also a key of another type, or an impostor could choose a type that is not listed.
  const other = known.find(({marker}) => !marker)
  if (other) throw keyRefusal(endpoint, 'changed', fingerprintOf(key), other.place)
  if (!acceptsNew && !endpoint.acceptsNewKeys) throw keyRefusal(endpoint, 'unknown', fingerprintOf(key))
  remember(endpoint, key)
  return 'added'
}
