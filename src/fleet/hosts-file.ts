import {readFile} from 'node:fs/promises'
import {homedir} from 'node:os'
import {dirname, join, resolve} from 'node:path'
import * as z from 'zod'
import {BACKEND_NAMES} from '../core/backend.ts'
import {messageOf, UserError} from '../core/errors.ts'
import type {MemberSettings} from './member.ts'
import {type Address, parseAddress, USER_PATTERN} from './ssh/address.ts'

const text = z.string().regex(/^[^\0]*$/, 'must not hold a NUL')
const path = z.string().regex(/^[^\0\n]+$/, 'must be a path on one line')

const settingsSchema = z.strictObject({
  user: z.string().regex(USER_PATTERN, 'is not a user name').optional(),
  port: z.int().min(1).max(65_535).optional(),
  identityFile: path.optional(),
  knownHostsFile: path.optional(),
  sshConfigFile: path.optional(),
  transport: z.enum(['ssh2', 'openssh']).optional(),
  node: path.optional(),
  workDir: path.optional(),
  env: z.record(z.string().regex(/^[A-Za-z_]\w*$/), text).optional(),
  backend: z.enum(['auto', ...BACKEND_NAMES]).optional(),
  gpus: z
    .union(
      [z.int().min(1), z.literal('all'), z.array(z.union([z.int().min(0), z.string().regex(/^GPU-[\w-]+$/)])).min(1)],
      {
        error: 'must be a count, "all", or a list of cards such as [0, 2]',
      },
    )
    .optional(),
  threads: z.int().min(1).optional(),
  weight: z.number().positive().optional(),
  files: z.array(path).min(1).optional(),
})
const hostSchema = z.preprocess(
  (host) => (typeof host === 'string' ? {host} : host),
  settingsSchema.extend({host: z.string()}),
)
const fileSchema = z.strictObject({
  defaults: settingsSchema.optional(),
  hosts: z.array(hostSchema).min(1, 'must name at least one host'),
})

/** One host with its defaults filled in. `host` is unique in its file. */
export interface HostEntry extends Omit<z.infer<typeof settingsSchema>, 'files'>, MemberSettings, Address {
  isLocal: boolean
}

const FORM = 'A hosts file is a JSON list such as ["gpu1", "ada@gpu2:2222"]. hosts.example.json shows every field.'

async function readJson(file: string): Promise<unknown> {
  const bytes = await readFile(file).catch((cause: unknown) => {
    throw new UserError(`Cannot read the hosts file ${file}: ${messageOf(cause)}.`, {
      code: 'cannot-read',
      file,
      cure: FORM,
    })
  })
  const content = new TextDecoder().decode(bytes)
  try {
    return JSON.parse(content)
  } catch (error) {
    const position = /position (\d+)/.exec(messageOf(error))?.[1]
    const line = position ? content.slice(0, Number(position)).split('\n').length : undefined
    const details = {code: 'bad-hosts-file', file, line, cure: FORM}
    throw new UserError(`${file}${line ? `:${line}` : ''}: this is not JSON (${messageOf(error)}).`, details)
  }
}

export async function readHostsFile(file: string): Promise<HostEntry[]> {
  const refusal = (place: string, problem: string): UserError =>
    new UserError(`${file}: ${place && `${place}: `}${problem}.`, {code: 'bad-hosts-file', file, cure: FORM})
  const json = await readJson(file)
  const parsed = fileSchema.safeParse(Array.isArray(json) ? {hosts: json} : json, {jitless: true})
  if (!parsed.success) {
    const [issue] = parsed.error.issues
    throw refusal(z.core.toDotPath(issue.path), issue.message)
  }
  const here = (given?: string): string | undefined =>
    given && (given.startsWith('~/') ? join(homedir(), given.slice(2)) : resolve(dirname(file), given))

  const {defaults, hosts} = parsed.data
  const counts = new Map<string, number>()
  return hosts.map((own, index) => {
    const address = parseAddress(own.host)
    if (!address) throw refusal(`hosts[${index}]`, `${JSON.stringify(own.host)} is not of the form [user@]name[:port]`)
    const entry = {...defaults, ...address, ...own}
    const label = own.port === undefined || address.port !== undefined ? own.host : `${own.host}:${own.port}`
    const count = (counts.get(label) ?? 0) + 1
    counts.set(label, count)
    return {
      ...entry,
      host: count === 1 ? label : `${label}#${count}`,
      isLocal: own.host === 'local',
      env: {...defaults?.env, ...own.env},
      identityFile: here(entry.identityFile),
      knownHostsFile: here(entry.knownHostsFile),
      sshConfigFile: here(entry.sshConfigFile),
    }
  })
}
