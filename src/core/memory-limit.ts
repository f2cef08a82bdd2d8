import {readFileSync} from 'node:fs'
import {freemem, totalmem} from 'node:os'
import {posix} from 'node:path'
import {placeOnNode} from './slurm-task.ts'

const LIMIT_FILES = {
  version1: {root: '/sys/fs/cgroup/memory', names: ['memory.limit_in_bytes']},
  version2: {root: '/sys/fs/cgroup', names: ['memory.max', 'memory.high']},
}

function readIfThere(path: string): string {
  try {
    return readFileSync(path, 'utf8')
  } catch {
    return ''
  }
}

/** Node looks only at this process's own control group, but Slurm puts its limit on one further up. */
function leastLimitBytes(): number {
  let least = process.constrainedMemory() || Infinity
  for (const [, controller, own] of readIfThere('/proc/self/cgroup').matchAll(/^\d+:(memory|):(\/.*)$/gm)) {
    const {root, names} = controller ? LIMIT_FILES.version1 : LIMIT_FILES.version2
    for (let group = own, isTop = false; !isTop; group = posix.dirname(group)) {
      for (const name of names) least = Math.min(least, Number(readIfThere(posix.join(root, group, name))) || Infinity)
      isTop = group === '/'
    }
  }
  return least
}

/** This process's part of the machine's memory: within every limit, and shared among a Slurm step's tasks here. */
export function memoryShare(): {memoryBytes: number; freeMemoryBytes: number} {
  const [limitBytes, {taskCount}] = [leastLimitBytes(), placeOnNode()]
  const share = (bytes: number): number => Math.floor(Math.min(bytes, limitBytes) / taskCount)
  return {memoryBytes: share(totalmem()), freeMemoryBytes: share(freemem())}
}
