// Dawn and Vulkan drivers write warnings to file descriptor 2 from native code, also on a healthy start. Node cannot
// duplicate a descriptor, so this moves process.stderr off number 2 and leaves /dev/null there.
import {spawn} from 'node:child_process'
import {once} from 'node:events'
import {closeSync, existsSync, openSync} from 'node:fs'

let flush: () => Promise<unknown> = async () => {}
let isHidden = false

/** Call it before any thread starts: one that opened a file in between would get number 2. GPUMINE_VERBOSE turns it off. */
export function hideNativeStderr(): void {
  if (isHidden || process.env.GPUMINE_VERBOSE || process.platform !== 'linux' || !existsSync('/bin/cat')) return
  // For a terminal, Node has already opened a descriptor of its own. Anything else is held open by a relay.
  const {_handle: terminal} = process.stderr as {_handle?: {fd?: number}}
  if (!process.stderr.isTTY) {
    const relay = spawn('/bin/cat', {stdio: ['pipe', 2, 'ignore'], detached: true}).on('error', () => {})
    if (relay.pid === undefined || !relay.stdin) return
    const ended = once(relay, 'exit')
    const stream = relay.stdin.on('error', () => {})
    Object.defineProperty(process, 'stderr', {value: stream})
    flush = () => {
      stream.end()
      return ended
    }
  } else if (terminal?.fd === 2) return
  closeSync(2)
  openSync('/dev/null', 'w')
  isHidden = true
}

export const mayHaveLoadedDriver = (): boolean => isHidden

/** Waits until everything written to stderr has arrived. Nothing can be written afterwards. */
export async function flushStderr(): Promise<void> {
  await new Promise((resolve) => process.stderr.write('', resolve))
  await flush()
}
