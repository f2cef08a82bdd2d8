import {chmodSync, lstatSync, mkdirSync} from 'node:fs'
import {join} from 'node:path'
import {messageOf} from '../../core/errors.ts'
import {countOf} from '../../core/terminal-text.ts'
import {isIntact, storeFile} from '../../worker/cache-files.ts'
import {type Bundle, missingPieces, type Piece, platformOf} from '../deploy/bundle.ts'
import {failureOf} from '../deploy/conversation.ts'
import {type Deployment, nodeFor, noteCopy} from '../deploy/one-host.ts'
import {
  copyNodeScript,
  findCopiedNodeScript,
  installerScript,
  orderLine,
  parcelScript,
  probeScript,
} from '../deploy/scripts.ts'
import {broadcast, parcelPath} from './broadcast.ts'
import type {Tasks} from './tasks.ts'

/** Puts pieces where the nodes will look for them. It makes the same checks of the folder as their shells do. */
function stock(workDir: string | undefined, folder: string, pieces: readonly Piece[]): void {
  if (workDir === undefined) return
  const user = process.getuid?.()
  const cache = join(workDir, `gpumine-${user}`)
  try {
    mkdirSync(cache, {recursive: true, mode: 0o700})
    const stats = lstatSync(cache)
    if (!stats.isDirectory() || stats.uid !== user) throw new Error(`${cache} is a link or belongs to another user`)
    chmodSync(cache, 0o700)
    for (const {name, hash, bytes} of pieces) {
      if (!isIntact(join(cache, folder, name), hash)) storeFile(join(cache, folder, name), bytes)
    }
  } catch (error) {
    throw failureOf('this machine', ['install', messageOf(error)])
  }
}

/** Brings every task as far as a checked cache: through the work folder if there is one, and by sbcast for the rest. */
export async function deployToTasks(
  tasks: Tasks,
  stepId: string,
  workDir: string | undefined,
  deployment: Deployment,
): Promise<void> {
  const {shelf, needsDawn, run, signal} = deployment
  const parcel = parcelPath()
  const probes = await tasks.ask(probeScript({workDir, likelyNode: process.execPath}), 'probed')

  let node: Piece | undefined
  for (const [task, [uname, hasNode]] of probes)
    if (!hasNode) node = await nodeFor(tasks.names.get(task) ?? '', uname, shelf)
  if (node) {
    stock(workDir, '', [node])
    const needy = [...(await tasks.ask(findCopiedNodeScript(node), 'node')).values()].filter(([hasCopy]) => !hasCopy)
    if (needy.length > 0) {
      await tasks.ask(parcelScript(parcel), 'expecting')
      await broadcast([node], parcel, stepId, signal)
      await tasks.ask(copyNodeScript(node, parcel), 'node')
      noteCopy('Node', [node], countOf(needy.length, 'task'), run)
    }
  }

  const bundles = new Map<string, Bundle>()
  for (const [uname] of probes.values()) {
    if (!bundles.has(uname)) bundles.set(uname, await shelf.bundle(platformOf(uname), needsDawn))
  }
  for (const {manifest, pieces} of bundles.values()) stock(workDir, manifest.folder, pieces)
  await tasks.ask(installerScript(), 'installing')
  const offer = Object.fromEntries([...bundles].map(([uname, {manifest}]) => [uname, manifest]))
  const wants = [...(await tasks.ask(orderLine({offer, parcel}), 'missing'))].map(([task, [bits]]) =>
    missingPieces(bundles.get(probes.get(task)?.[0] ?? '') as Bundle, bits),
  )
  const missing = [...new Set(wants.flat())]
  if (missing.length === 0) return
  await broadcast(missing, parcel, stepId, signal)
  await tasks.ask(orderLine({delivery: missing.map(({hash, sizeBytes}) => ({hash, sizeBytes}))}), 'installed')
  noteCopy('the worker', missing, countOf(wants.filter(({length}) => length > 0).length, 'task'), run)
}
