import {readdirSync, readFileSync} from 'node:fs'
import {setTimeout as sleep} from 'node:timers/promises'

/** The living processes that inherited a variable which a test set. That finds its own, also after their parent died. */
export function processesWith(variable: string, value: string): {pid: number; title: string}[] {
  const wordsOf = (pid: string, file: string): string[] => readFileSync(`/proc/${pid}/${file}`, 'utf8').split('\0')
  return readdirSync('/proc').flatMap((pid) => {
    try {
      if (!/^\d+$/.test(pid) || !wordsOf(pid, 'environ').includes(`${variable}=${value}`)) return []
      return {pid: Number(pid), title: wordsOf(pid, 'cmdline').join(' ').trim()}
    } catch {
      return []
    }
  })
}

/** Says whether the process was still there. */
export function signalProcess(pid: number, signal: NodeJS.Signals): boolean {
  try {
    return process.kill(pid, signal)
  } catch {
    return false
  }
}

/** Polls until `probe` gives something true. The limit only turns a hang into a message. */
export async function until<Found>(
  what: string,
  probe: () => Found | Promise<Found>,
  limitMs = 60_000,
): Promise<NonNullable<Found>> {
  for (const end = performance.now() + limitMs; performance.now() < end; await sleep(20)) {
    const found = await probe()
    if (found) return found
  }
  throw new Error(`Waited in vain for ${what}.`)
}
