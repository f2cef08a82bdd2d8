import {GpumineError} from '../../core/errors.ts'
import type {Run} from '../../core/run.ts'
import {countOf} from '../../core/terminal-text.ts'
import {startLimitOf, type Transport} from '../transport.ts'
import {type BundleShelf, missingPieces, type Piece, platformOf} from './bundle.ts'
import {Conversation, NODE_CURE} from './conversation.ts'
import {
  copyNodeScript,
  findCopiedNodeScript,
  type HostSetup,
  installerScript,
  orderLine,
  probeScript,
} from './scripts.ts'

export interface Deployment {
  shelf: BundleShelf
  timeoutMs: number
  needsDawn: boolean
  run: Run
  signal: AbortSignal
}

export async function nodeFor(host: string, uname: string, shelf: BundleShelf): Promise<Piece> {
  const node = await shelf.node(platformOf(uname))
  if (node) return node
  throw new GpumineError(`${host} has no Node 20.19 or later, and this machine has none for ${uname} to copy.`, {
    code: 'node-missing',
    host,
    cure: NODE_CURE,
  })
}

export function noteCopy(what: string, pieces: readonly Piece[], host: string, run: Run): void {
  const kilobytes = Math.ceil(pieces.reduce((sum, {sizeBytes}) => sum + sizeBytes, 0) / 1000)
  run.note('deployed', `Copied ${what} to ${host} (${countOf(kilobytes, 'kB', 'kB')}). Later runs reuse it.`)
}

/** Turns a shell into a worker, copying over the same stream whatever the host's cache lacks. */
export async function deployOver(
  transport: Transport,
  entry: HostSetup & {host: string},
  deployment: Deployment,
): Promise<void> {
  const {shelf, timeoutMs, needsDawn, run, signal} = deployment
  const {host} = entry
  const limitMs = startLimitOf(timeoutMs)
  const talk = new Conversation(transport, signal)
  const ask = (text: string, kind: string): Promise<string[]> => {
    talk.say(text)
    return talk.expect(kind, host, limitMs)
  }

  const [uname, hasNode] = await ask(probeScript(entry), 'probed')
  if (!hasNode) {
    const node = await nodeFor(host, uname, shelf)
    const [hasCopy] = await ask(findCopiedNodeScript(node), 'node')
    if (!hasCopy) {
      await ask(copyNodeScript(node), 'send')
      await talk.upload(node.bytes, limitMs)
      await talk.expect('node', host, limitMs)
      noteCopy('Node', [node], host, run)
    }
  }

  const [bundle] = await Promise.all([
    shelf.bundle(platformOf(uname), needsDawn),
    ask(installerScript(limitMs), 'installing'),
  ])
  const [bits] = await ask(orderLine({offer: {[uname]: bundle.manifest}}), 'missing')
  const missing = missingPieces(bundle, bits)
  if (missing.length > 0) {
    talk.say(orderLine({delivery: missing.map(({hash, sizeBytes}) => ({hash, sizeBytes}))}))
    for (const {bytes} of missing) await talk.upload(bytes, limitMs)
    await talk.expect('installed', host, limitMs)
    noteCopy('the worker', missing, host, run)
  }
  talk.end()
  talk.say(orderLine({serve: {timeoutMs}}))
}
