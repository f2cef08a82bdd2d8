// The first code to run on a host, as `node -e`. It checks the cache, takes in what is missing, and becomes the worker.
import {openSync, read, realpathSync, rmSync, writeSync} from 'node:fs'
import {join} from 'node:path'
import {pathToFileURL} from 'node:url'
import {promisify} from 'node:util'
import {type BundleFile, type Delivery, type InstallerOrder, REPORT_MARKER} from '../protocol/install.ts'
import {hashOf, isIntact, shutOutPackagesAbove, storeFile} from './cache-files.ts'

const [cache, platform, task, limitMs] = process.argv.slice(1)
const [INPUT, OUTPUT] = [0, 3]

let isServing = false
let unread = Buffer.alloc(0)
/** A broadcast file. The tasks of a node share it, so it stays until all have been told to serve. */
let parcel: string | undefined

function removeParcel(): void {
  if (parcel) rmSync(parcel, {force: true})
}

function report(...fields: string[]): void {
  writeSync(OUTPUT, `\n${[REPORT_MARKER, task, ...fields].join('\t')}\n`)
}

/** Node does not exit while a read is waiting. */
function giveUp(): void {
  removeParcel()
  process.kill(process.pid, 'SIGKILL')
}

async function readSome(descriptor: number, into: Buffer): Promise<number> {
  const timer = setTimeout(giveUp, Number(limitMs))
  const {bytesRead} = await promisify(read)(descriptor, into, 0, into.length, null)
  clearTimeout(timer)
  if (bytesRead === 0) throw new Error('the bundle was cut off')
  return bytesRead
}

async function readOrder(): Promise<InstallerOrder> {
  while (!unread.includes('\n')) {
    const chunk = Buffer.alloc(1 << 16)
    unread = Buffer.concat([unread, chunk.subarray(0, await readSome(INPUT, chunk))])
  }
  const line = unread.subarray(0, unread.indexOf('\n') + 1)
  unread = unread.subarray(line.length)
  return JSON.parse(line.toString())
}

async function install(pieces: Delivery, folder: string, missing: BundleFile[]): Promise<void> {
  const descriptor = parcel === undefined ? INPUT : openSync(parcel, 'r')
  for (const {hash, sizeBytes} of pieces) {
    const bytes = Buffer.allocUnsafe(sizeBytes)
    let filled = parcel === undefined ? unread.copy(bytes) : 0
    unread = unread.subarray(filled)
    while (filled < sizeBytes) filled += await readSome(descriptor, bytes.subarray(filled))
    if (hashOf(bytes) !== hash) throw new Error('the bundle was damaged on its way')
    for (const file of missing) if (file.hash === hash) storeFile(join(folder, file.name), bytes)
  }
}

async function main(): Promise<void> {
  process.title = 'gpumine-installer'
  process.on('SIGTERM', giveUp)
  let folder = ''
  let missing: BundleFile[] = []
  for (;;) {
    const order = await readOrder()
    if ('offer' in order) {
      const {files, folder: name} = order.offer[platform]
      parcel = order.parcel
      folder = join(cache, name)
      missing = files.filter((file) => !isIntact(join(folder, file.name), file.hash))
      report('missing', missing.reduce((bits, file) => bits | (1n << BigInt(files.indexOf(file))), 0n).toString(16))
    } else if ('delivery' in order) {
      await install(order.delivery, folder, missing)
      report('installed')
    } else {
      removeParcel()
      isServing = true
      process.off('SIGTERM', giveUp)
      const cacheFolder = realpathSync(folder)
      shutOutPackagesAbove(cacheFolder)
      const {serve} = await import(pathToFileURL(join(folder, 'worker.js')).href)
      const {dialBack} = order.serve
      return serve({...order.serve, cacheFolder, dialBack: dialBack && {...dialBack, task: Number(task)}})
    }
  }
}

main().catch((error: Error) => {
  removeParcel()
  console.error(error.message)
  if (!isServing) report('failed', 'install', error.message.replace(/\s+/g, ' ').slice(0, 500))
  process.exit(1)
})
