import {readFile} from 'node:fs/promises'
import ssh2, {type AnyAuthMethod, type IdentityCallback, type ParsedKey} from 'ssh2'
import type {Endpoint} from './config.ts'
import {askSecret, canPrompt, terminalTurns} from './terminal.ts'

const PASSPHRASE_TRY_COUNT = 3

const contentOf = (file: string): Promise<Buffer | undefined> => readFile(file).catch(() => undefined)

function parseKey(content: Buffer | undefined, passphrase?: string): ParsedKey | 'locked' | undefined {
  const key = content && ssh2.utils.parseKey(content, passphrase)
  if (!(key instanceof Error)) return key
  return /passphrase/i.test(key.message) ? 'locked' : undefined
}

/** IdentitiesOnly: an agent with many keys would use up the server's tries. */
class FilteredAgent extends ssh2.OpenSSHAgent {
  private readonly allowed: ParsedKey[]

  constructor(socket: string, allowed: ParsedKey[]) {
    super(socket)
    this.allowed = allowed
  }

  override getIdentities(callback: IdentityCallback<ParsedKey>): void {
    const isAllowed = (key: ParsedKey): boolean =>
      this.allowed.some((own) => own.getPublicSSH().equals(key.getPublicSSH()))
    super.getIdentities((error, keys) => callback(error, (keys as ParsedKey[] | undefined)?.filter(isAllowed)))
  }
}

/** The keys of one run, each unlocked at most once. */
export class Keyring {
  private readonly unlocked = new Map<string, Promise<ParsedKey | undefined>>()

  /** Open keys, then the agent, and only then keys that need a passphrase. `tried` gathers words for a refusal. */
  async *methodsFor(endpoint: Endpoint, tried: string[], signal: AbortSignal): AsyncGenerator<AnyAuthMethod> {
    const {user: username, identityFiles, agentSocket, identitiesOnly} = endpoint
    const locked: string[] = []
    const publicKeys: ParsedKey[] = []
    for (const file of identityFiles) {
      const key = parseKey(await contentOf(file))
      if (key === 'locked') locked.push(file)
      const publicKey = typeof key === 'object' ? key : identitiesOnly && parseKey(await contentOf(`${file}.pub`))
      if (typeof publicKey === 'object') publicKeys.push(publicKey)
      if (typeof key !== 'object' || !key.isPrivateKey()) continue
      tried.push(file)
      yield {type: 'publickey', username, key}
    }
    if (agentSocket) {
      tried.push('the agent')
      yield {type: 'agent', username, agent: identitiesOnly ? new FilteredAgent(agentSocket, publicKeys) : agentSocket}
    }
    for (const file of locked) {
      const key = await this.unlock(file, signal)
      tried.push(key ? file : `${file} (which needs its passphrase${canPrompt() ? '' : ', and there is no terminal'})`)
      if (key) yield {type: 'publickey', username, key}
    }
  }

  private unlock(file: string, signal: AbortSignal): Promise<ParsedKey | undefined> {
    const ask = async (): Promise<ParsedKey | undefined> => {
      for (let count = 0; count < PASSPHRASE_TRY_COUNT && canPrompt(); count++) {
        const passphrase = await askSecret(`${count > 0 ? 'Wrong. ' : ''}Passphrase for ${file}: `, signal)
        if (passphrase === '') break
        const key = parseKey(await contentOf(file), passphrase)
        if (typeof key === 'object') return key
      }
      return undefined
    }
    if (!this.unlocked.has(file)) this.unlocked.set(file, terminalTurns.run(ask))
    return this.unlocked.get(file) as Promise<ParsedKey | undefined>
  }
}
