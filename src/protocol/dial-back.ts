// Under a scheduler, workers connect to the combiner: TLS 1.3, with a key made for the run in place of certificates.
import {connect, type SecureContextOptions, type TLSSocket} from 'node:tls'

export interface DialBack {
  host: string
  port: number
  /** Hexadecimal. It travels on the task's stdin only. */
  key: string
  task: number
}

// OpenSSL takes a pre-shared key only with a SHA-256 suite.
export const TLS_OPTIONS: SecureContextOptions = {minVersion: 'TLSv1.3', ciphers: 'TLS_AES_128_GCM_SHA256'}

export function dial({host, port, key, task}: DialBack): TLSSocket {
  const socket = connect({
    ...TLS_OPTIONS,
    host,
    port,
    pskCallback: () => ({psk: Buffer.from(key, 'hex'), identity: String(task)}),
    // A server that shows a certificate has not proved that it holds the key.
    checkServerIdentity: (_, certificate) => (certificate?.raw ? new Error('It is not the combiner.') : undefined),
  })
  return socket.setNoDelay(true)
}
