import type {LoginSettings} from './login-settings.ts'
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

export function askPassphrase(file: string, signal: AbortSignal): ReturnType<LoginSettings['unlock']> {
  return terminalTurns.run(async () => {
    for (let count = 0; count < PASSPHRASE_TRY_COUNT && canPrompt(); count++) {
      const passphrase = await askSecret(`${count > 0 ? 'Wrong. ' : ''}Passphrase for ${file}: `, signal)
      if (passphrase === '') break
      if (typeof parseKey(await contentOf(file), passphrase) === 'object') return {passphrase, hasTerminal: true}
    }
    return {hasTerminal: canPrompt()}
  })
}

/** The keys of one thread's logins, each unlocked at most once. */
export class Keyring {
  private readonly unlocked = new Map<string, Promise<{key?: ParsedKey; hasTerminal: boolean}>>()
  private readonly ask: LoginSettings['unlock']

  constructor(ask: LoginSettings['unlock']) {
    this.ask = ask
  }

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
      const {key, hasTerminal} = await this.unlock(file, signal)
      tried.push(key ? file : `${file} (which needs its passphrase${hasTerminal ? '' : ', and there is no terminal'})`)
      if (key) yield {type: 'publickey', username, key}
    }
  }

  private unlock(file: string, signal: AbortSignal): Promise<{key?: ParsedKey; hasTerminal: boolean}> {
    const open = async (): Promise<{key?: ParsedKey; hasTerminal: boolean}> => {
      const {passphrase, hasTerminal} = await this.ask(file, signal)
      const key = passphrase === undefined ? undefined : parseKey(await contentOf(file), passphrase)
      return {key: typeof key === 'object' ? key : undefined, hasTerminal}
    }
    const unlocked = this.unlocked.get(file) ?? open()
    this.unlocked.set(file, unlocked)
    return unlocked
  }
}
