// NVIDIA's driver shows a process only the cards in a mask of its application profile, which it reads from $HOME.
import {mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync} from 'node:fs'
import {homedir, tmpdir} from 'node:os'
import {join} from 'node:path'
import {GpumineError, messageOf} from '../../core/errors.ts'
import type {Card} from './list.ts'

function homeWithProfile({minor}: Card): string {
  const profile = {
    profiles: [{name: 'gpumine', settings: ['EGLVisibleDGPUDevices', 2 ** minor]}],
    rules: [{pattern: [], profile: 'gpumine'}],
  }
  try {
    const home = mkdtempSync(join(tmpdir(), 'gpumine-card-'))
    mkdirSync(join(home, '.nv'))
    writeFileSync(join(home, '.nv/nvidia-application-profiles-rc'), JSON.stringify(profile))
    return home
  } catch (cause) {
    throw new GpumineError(`Cannot write the profile that chooses a card: ${messageOf(cause)}.`, {
      code: 'cannot-write',
      cure: 'Set TMPDIR to a folder that can be written.',
    })
  }
}

/** Runs `call` with a private HOME, so that it sees only this card. Dawn calls the driver before it returns a promise. */
export function underMask<Result>(card: Card | undefined, call: () => Result): Result {
  if (!card) return call()
  const {env} = process
  // The driver's cache of compiled shaders and the loader's list of drivers stay where they are.
  const masked = {
    XDG_CACHE_HOME: env.XDG_CACHE_HOME ?? join(homedir(), '.cache'),
    XDG_CONFIG_HOME: env.XDG_CONFIG_HOME ?? join(homedir(), '.config'),
    XDG_DATA_HOME: env.XDG_DATA_HOME ?? join(homedir(), '.local/share'),
    HOME: homeWithProfile(card),
  }
  const before = Object.keys(masked).map((name) => [name, env[name]] as const)
  Object.assign(env, masked)
  try {
    return call()
  } finally {
    for (const [name, value] of before) {
      if (value === undefined) delete env[name]
      else env[name] = value
    }
    rmSync(masked.HOME, {recursive: true, force: true})
  }
}

/** An open device maps memory of its card. Where the system shows no such mapping, nothing speaks against the card. */
export function isOnCard({minor}: Card, maps = readFileSync('/proc/self/maps', 'utf8')): boolean {
  const minors = [...maps.matchAll(/ \/dev\/nvidia(\d+)$/gm)].map(([, digits]) => Number(digits))
  return minors.length === 0 || minors.includes(minor)
}
