// A network between the combiner and the test hosts: a relay in a thread for each host, with one rate for all of them.
import {once} from 'node:events'
import {appendFileSync} from 'node:fs'
import type {AddressInfo, Socket} from 'node:net'
import {Worker} from 'node:worker_threads'
import type {SshHost, SshHosts} from '../../test/support/sshd.ts'

export interface LinkShape {
  /** Each way. */
  delayMs: number
  /** Of the combiner's link, each way. */
  bitsPerSecond?: number
}

interface RelayData extends LinkShape {
  port: number
  /** For each direction, the time in nanoseconds until which the link is taken. */
  busyUntil: BigInt64Array
}

/** Runs as the text of a thread, so it uses nothing from outside. */
function relay(): void {
  const {connect, createServer} = process.getBuiltinModule('node:net')
  const {parentPort, workerData} = process.getBuiltinModule('node:worker_threads')
  const {port, delayMs, bitsPerSecond = Infinity, busyUntil} = workerData as RelayData

  function arrivalOf(byteCount: number, direction: number): bigint {
    for (;;) {
      const [taken, now] = [Atomics.load(busyUntil, direction), process.hrtime.bigint()]
      const sent = (taken > now ? taken : now) + BigInt(Math.round((8e9 * byteCount) / bitsPerSecond))
      if (Atomics.compareExchange(busyUntil, direction, taken, sent) === taken) return sent + BigInt(delayMs * 1e6)
    }
  }
  function forward(from: Socket, to: Socket, direction: number): void {
    const queue: {chunk?: Buffer; arrival: bigint}[] = []
    const deliver = (): void => {
      while (queue.length > 0 && queue[0].arrival <= process.hrtime.bigint()) {
        const chunk = queue.shift()?.chunk
        if (chunk) to.write(chunk)
        else to.end()
      }
      if (queue.length > 0) setTimeout(deliver, Number(queue[0].arrival - process.hrtime.bigint()) / 1e6)
    }
    const accept = (chunk?: Buffer): void => {
      if (queue.push({chunk, arrival: arrivalOf(chunk?.length ?? 0, direction)}) === 1) deliver()
    }
    from.setNoDelay(true).on('data', accept)
    from.on('close', () => accept()).on('error', () => {})
  }
  const server = createServer((near) => {
    const far = connect(port, '127.0.0.1')
    forward(near, far, 0)
    forward(far, near, 1)
  })
  server.listen(0, '127.0.0.1', () => parentPort?.postMessage((server.address() as AddressInfo).port))
}

/** Lends `use` the hosts' entries for a hosts file, each behind the link. */
export async function withLink<Result>(
  ssh: SshHosts,
  hosts: SshHost[],
  shape: LinkShape,
  use: (entries: object[]) => Promise<Result>,
): Promise<Result> {
  const busyUntil = new BigInt64Array(new SharedArrayBuffer(16))
  const threads = hosts.map(
    ({port}) =>
      new Worker(`(${String(relay)})()`, {eval: true, workerData: {...shape, port, busyUntil} satisfies RelayData}),
  )
  try {
    const ports = await Promise.all(threads.map(async (thread) => (await once(thread, 'message'))[0] as number))
    for (const [index, port] of ports.entries()) {
      appendFileSync(ssh.knownHostsFile, `[127.0.0.1]:${port} ${hosts[index].publicKey}\n`)
    }
    return await use(hosts.map(({name}, index) => ({host: name, port: ports[index]})))
  } finally {
    await Promise.all(threads.map((thread) => thread.terminate()))
  }
}
