// NVIDIA's cards on Linux, as the driver's files show them. No other driver lets a process choose among equal cards.
import {execFile} from 'node:child_process'
import {closeSync, existsSync, openSync, readdirSync, readFileSync} from 'node:fs'
import {join} from 'node:path'
import {promisify} from 'node:util'

export interface Card {
  /** As CUDA_VISIBLE_DEVICES and nvidia-smi count: among the cards that this process can open, in bus order. */
  index: number
  /** The N of /dev/nvidiaN. */
  minor: number
  /** Absent where a sandbox hides the driver's files. */
  uuid?: string
  model?: string
  /** Known only from nvidia-smi. */
  memoryBytes?: number
  freeMemoryBytes?: number
}

const DRIVER_FOLDER = '/proc/driver/nvidia/gpus'
const INQUIRY_LIMIT_MS = 10_000

const namesIn = (folder: string): string[] => (existsSync(folder) ? readdirSync(folder).sort() : [])

/** A control group's device limits show only when a device is opened. */
function canOpen(path: string): boolean {
  try {
    closeSync(openSync(path, 'r+'))
    return true
  } catch {
    return false
  }
}

/** The numbers of the device files in `folder` that this process can use. */
function reachableNumbers(folder: string, pattern: RegExp): number[] {
  const names = namesIn(folder).filter((name) => pattern.test(name))
  // Opening an idle card wakes it, which takes long. A lone one leaves no choice to make.
  const reachable = names.length === 1 ? names : names.filter((name) => canOpen(join(folder, name)))
  return reachable.map((name) => Number(name.replace(/\D/g, ''))).sort((left, right) => left - right)
}

function describedCards(): Omit<Card, 'index'>[] {
  return namesIn(DRIVER_FOLDER).flatMap((bus) => {
    try {
      const text = readFileSync(join(DRIVER_FOLDER, bus, 'information'), 'utf8')
      const field = (name: string): string | undefined => new RegExp(`^${name}:\\s*(.*\\S)`, 'm').exec(text)?.[1]
      return {minor: Number(field('Device Minor')), uuid: field('GPU UUID'), model: field('Model')}
    } catch {
      return []
    }
  })
}

export function reachableCards(): Card[] {
  const minors = reachableNumbers('/dev', /^nvidia\d+$/)
  const described = minors.length > 0 ? describedCards() : []
  const isDescribed = minors.every((minor) => described.some((card) => card.minor === minor))
  const cards = isDescribed ? described.filter(({minor}) => minors.includes(minor)) : minors.map((minor) => ({minor}))
  return cards.map((card, index) => ({index, ...card}))
}

/** Of any maker. */
export const renderNodeCount = (): number => reachableNumbers('/dev/dri', /^renderD\d+$/).length

/** Adds each card's memory, where nvidia-smi answers. */
export async function withMemory(cards: Card[]): Promise<Card[]> {
  if (cards.length === 0) return cards
  const query = ['--query-gpu=index,uuid,memory.total,memory.free', '--format=csv,noheader,nounits']
  const {stdout} = await promisify(execFile)('nvidia-smi', query, {timeout: INQUIRY_LIMIT_MS}).catch(() => ({
    stdout: '',
  }))
  const rows = [...stdout.matchAll(/^(\d+), (\S+), (\d+), (\d+)$/gm)]
  return cards.map((card) => {
    const row = rows.find(([, index, uuid]) => (card.uuid ? uuid === card.uuid : Number(index) === card.index))
    return row ? {...card, memoryBytes: Number(row[3]) * 2 ** 20, freeMemoryBytes: Number(row[4]) * 2 ** 20} : card
  })
}

/** The least used first. Equals keep their order. */
export async function byUse(cards: Card[]): Promise<Card[]> {
  if (cards.length <= 1) return cards
  const usedBytes = ({memoryBytes = 0, freeMemoryBytes = 0}: Card): number => memoryBytes - freeMemoryBytes
  return (await withMemory(cards)).sort((left, right) => usedBytes(left) - usedBytes(right))
}
