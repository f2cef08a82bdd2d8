// Opens each host's own files as one table, with the columns that a single reader of all the files would find.
import {GpumineError, UserError} from '../../core/errors.ts'
import type {Run} from '../../core/run.ts'
import {type FormatOptions, type Input, isPaths, type Schema} from '../../core/table.ts'
import type {ColumnHead} from '../../formats/head.ts'
import {headRowCount} from '../../formats/limits.ts'
import type {OpenedFiles} from '../../protocol/calls.ts'
import {columnOf} from '../../table/matching.ts'
import type {Member} from '../member.ts'
import {openWithDuckDb, relayNotices} from './remote-read.ts'

export interface Holding extends OpenedFiles {
  member: Member
}

interface Opening {
  id: number
  input: Input
  format: FormatOptions
  threads?: number
  run: Run
}

function patternsOf({settings, host}: Member, input: Input): readonly string[] {
  const patterns = settings.files ?? (isPaths(input) ? [input].flat() : [])
  if (patterns.length > 0 && !patterns.includes('-')) return patterns
  throw new UserError(`With --data hosts each host reads its own files, but none is named for ${host}.`, {
    code: 'bad-flag',
    host,
    cure: 'Give the paths that the files have on the hosts, or a "files" list for each host in the hosts file.',
  })
}

function refuseSharedFiles(holdings: readonly Holding[]): void {
  const holders = new Map<string, Member>()
  for (const {member, paths, identities} of holdings) {
    for (const [index, identity] of identities.entries()) {
      const first = holders.get(identity) ?? member
      holders.set(identity, first)
      if (first === member) continue
      throw new UserError(
        `${first.host} and ${member.host} hold the same ${paths[index]}, so its rows would count twice.`,
        {
          code: 'same-shard',
          file: paths[index],
          host: member.host,
          cure: 'For files that every host can see, use --data shared. Or give each host its own "files".',
        },
      )
    }
  }
}

async function open(member: Member, {id, input, format, threads, run}: Opening, schema?: Schema): Promise<Holding> {
  const request = {id, patterns: patternsOf(member, input), format, schema, threads: member.settings.threads ?? threads}
  return {...(await openWithDuckDb(member, id, run, () => member.call('openOwnFiles', request))), member}
}

async function firstWithRows([member, ...later]: readonly Member[], opening: Opening): Promise<Holding> {
  try {
    return await open(member, opening)
  } catch (error) {
    if (later.length > 0 && error instanceof GpumineError && error.code === 'no-rows')
      return firstWithRows(later, opening)
    throw error
  }
}

/** The dataset's first rows, which may span hosts. */
export async function headsAcross(members: readonly Member[], id: number, columnCount: number): Promise<ColumnHead[]> {
  const rowCount = headRowCount(columnCount)
  let heads: ColumnHead[] = []
  for (const member of members) {
    const more = await member.call('readHeads', {sourceId: id})
    const extend = (head: ColumnHead, column: number): ColumnHead => ({
      ...head,
      cells: head.cells.concat(more[column]?.cells ?? []).slice(0, rowCount),
    })
    heads = heads.length === 0 ? more : heads.map(extend)
    if (heads[0]?.cells.length === rowCount) break
  }
  return heads
}

/** Kinds and offsets follow from the first rows. */
async function schemaAcross(members: readonly Member[], {id, run}: Opening, first: Schema): Promise<Schema> {
  const heads = await headsAcross(members, id, first.columns.length)
  return {...first, columns: heads.map((head) => columnOf(head, run)), headRowCount: heads[0].cells.length}
}

/** One holding for each host, given as its workers. All of them open its files. */
export async function openHoldings(hosts: readonly Member[][], opening: Opening): Promise<Holding[]> {
  const members = hosts.map(([member]) => member)
  const first = await firstWithRows(members, opening)
  const {schema} = first
  let holdings = await Promise.all(
    members.map(async (member) => (member === first.member ? first : open(member, opening, schema))),
  )
  refuseSharedFiles(holdings)
  if (schema.headRowCount < headRowCount(schema.columns.length) && members.length > 1) {
    const whole = await schemaAcross(members.slice(members.indexOf(first.member)), opening, schema)
    holdings = await Promise.all(members.map((member) => open(member, opening, whole)))
  }
  await Promise.all(
    hosts.flatMap((own, host) => own.slice(1).map((member) => open(member, opening, holdings[host].schema))),
  )
  // The notes tell of the format, which is the same everywhere.
  for (const holding of holdings) {
    relayNotices(holding.member === first.member ? holding : {...holding, notes: []}, holding.member.host, opening.run)
  }
  return holdings
}
