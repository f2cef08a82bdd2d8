import {once} from 'node:events'
import {appendFileSync} from 'node:fs'
import {type AddressInfo, connect, createServer, type Socket} from 'node:net'
import type {SshHost, SshHosts} from './sshd.ts'

/** A link to a test host that counts its bytes, and can be slowed or cut. */
export interface Relay {
  /** For a hosts file. */
  entry: {host: string; port: number}
  byteCount: number
  bytesPerSecond: number
  /** From now on the open connections carry nothing, not even their end, as when a cable is pulled. */
  cut(): void
  close: () => void
}

export async function startRelay(ssh: SshHosts, host: SshHost): Promise<Relay> {
  const sockets: Socket[] = []
  const severed = new Set<Socket>()
  const forward = (from: Socket, to: Socket): void => {
    sockets.push(from.setNoDelay(true))
    from.on('error', () => {}).on('close', () => severed.has(from) || to.end())
    from.on('data', (chunk) => {
      if (severed.has(from)) return
      relay.byteCount += chunk.length
      if (relay.bytesPerSecond === Infinity) return void to.write(chunk)
      from.pause()
      const pass = (): void => void to.write(chunk, () => from.resume())
      setTimeout(pass, (1000 * chunk.length) / relay.bytesPerSecond)
    })
  }
  const server = createServer((near) => {
    const far = connect(host.port, '127.0.0.1')
    forward(near, far)
    forward(far, near)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const {port} = server.address() as AddressInfo
  appendFileSync(ssh.knownHostsFile, `[127.0.0.1]:${port} ${host.publicKey}\n`)
  const relay: Relay = {
    entry: {host: host.name, port},
    byteCount: 0,
    bytesPerSecond: Infinity,
    cut(): void {
      for (const socket of sockets) severed.add(socket)
    },
    close(): void {
      server.close()
      for (const socket of sockets) socket.destroy()
    },
  }
  return relay
}
