import {execFileSync, spawn} from 'node:child_process'
import {once} from 'node:events'
import {appendFileSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync} from 'node:fs'
import {connect, createServer} from 'node:net'
import {userInfo} from 'node:os'
import {join} from 'node:path'
import {beforeAll, describe, expect, it, onTestFinished, vi} from 'vitest'
import {quoteWord} from '../../src/core/shell-words.ts'
import {gpumine, repositoryPath} from '../support/cli.ts'
import {needs} from '../support/needs.ts'
import {until} from '../support/processes.ts'
import {useSshHosts} from '../support/ssh-hosts.ts'
import {findProgram, freePort, makeKey} from '../support/sshd.ts'
import {SMALL_JOB, smallJob, smallJobHere} from './small-job.ts'

describe.each(['ssh2', 'openssh'])('logging in over %s', (transport) => {
  const ssh = useSshHosts(2)
  let fileCount = 0
  const newPath = () => join(ssh().folder, `file-${++fileCount}`)
  const write = (content: string) => {
    const path = newPath()
    writeFileSync(path, content, {mode: 0o600})
    return path
  }
  const configWith = (...lines: string[]) => write(ssh().clientConfig(lines))
  const hostsFile = (hosts: unknown[], defaults = {}) => ssh().hostsFile(hosts, {transport, ...defaults})
  const run = (hosts: unknown[], defaults = {}, options = {}) =>
    smallJobHere({hosts: hostsFile(hosts, defaults), ...options})
  const fingerprintOf = ({publicKey}) =>
    execFileSync('ssh-keygen', ['-lf', write(publicKey)], {encoding: 'utf8'}).split(' ')[1]
  const knownLine = ({port, publicKey}) => `[127.0.0.1]:${port} ${publicKey}\n`
  const authorizedKey = (type?: string, passphrase?: string) => {
    const path = newPath()
    appendFileSync(ssh().authorizedKeysFile, `${makeKey(path, type, passphrase)}\n`)
    return path
  }

  it.each([
    ['unknown', () => '', '--accept-new-host-keys', {}],
    [
      'changed',
      (host) => knownLine({...host, publicKey: makeKey(newPath())}),
      'ssh-keygen -f',
      {acceptNewHostKeys: true},
    ],
    [
      'changed',
      (host) => knownLine({...host, publicKey: makeKey(newPath(), 'ecdsa')}),
      'ssh-keygen -f',
      {acceptNewHostKeys: true},
    ],
    ['revoked', (host) => `${knownLine(host)}@revoked * ${host.publicKey}\n`, 'new key', {acceptNewHostKeys: true}],
  ])('refuses a host key that is %s before it logs in', async (verdict, knownHosts, cure, options) => {
    const host = await ssh().add()
    const content = knownHosts(host)
    const knownHostsFile = write(content)
    const {status, error} = await run([host.name], {knownHostsFile}, options)
    expect({status, ...error}).toMatchObject({status: 1, code: `host-key-${verdict}`, host: host.name})
    expect(error.message).toContain(fingerprintOf(host))
    expect(error.cure).toContain(cure)
    expect(host.log()).not.toContain('Accepted')
    expect(readdirSync(host.home)).toEqual([])
    expect(readFileSync(knownHostsFile, 'utf8')).toBe(content)
  })

  it('refuses a changed key even where the ssh config turns the check off', async () => {
    const [host] = ssh().hosts
    const knownHostsFile = write(knownLine({...host, publicKey: makeKey(newPath())}))
    const {error} = await run([host.name], {knownHostsFile, sshConfigFile: configWith('StrictHostKeyChecking no')})
    expect(error.code).toBe('host-key-changed')
  })

  it('remembers a new key when asked to, hashed if the config says so, in a path that stays text', async () => {
    const [host] = ssh().hosts
    const knownHostsFile = join(ssh().folder, `known "hosts" $(id) %h`)
    const defaults = {knownHostsFile, sshConfigFile: configWith('HashKnownHosts yes')}
    const first = await run([host.name], defaults, {acceptNewHostKeys: true})
    expect(first.warnings.map(({code}) => code)).toEqual(['host-key-added'])
    const found = execFileSync('ssh-keygen', ['-F', `[127.0.0.1]:${host.port}`, '-f', knownHostsFile], {
      encoding: 'utf8',
    })
    expect(found).toMatch(/^\|1\|/m)
    expect(await run([host.name], defaults)).toMatchObject({status: 0, warnings: []})
  })

  it('asks the server for the type of key that known_hosts lists', async () => {
    const keyFile = newPath()
    const publicKey = makeKey(keyFile, 'rsa')
    const {name, port} = await ssh().add({config: [`HostKey ${keyFile}`]})
    expect((await run([name], {knownHostsFile: write(knownLine({port, publicKey}))})).status).toBe(0)
  })

  it('takes the alias, user, port and identity from the ssh config, unless the hosts file has its own', async () => {
    const [first, second] = ssh().hosts
    const sshConfigFile = configWith(
      `IdentityFile ${authorizedKey('ecdsa')}`,
      'Host far',
      'User nobody-at-all',
      `Port ${first.port}`,
    )
    expect((await run(['far'], {sshConfigFile})).error.message).toContain('as nobody-at-all')
    const before = second.log()
    const user = execFileSync('id', ['-un'], {encoding: 'utf8'}).trim()
    const {workers} = await run([`${user}@far:${second.port}`], {sshConfigFile})
    expect(workers).toMatchObject([{host: `${user}@far:${second.port}`}])
    expect(second.log().slice(before.length)).toMatch(/Accepted publickey.*ECDSA/)
  })

  it('goes through two jump hosts, and checks their keys too', async () => {
    const [outer, inner, target] = [await ssh().add(), await ssh().add(), ssh().hosts[0]]
    const jump = [`Host ${target.name}`, `ProxyJump ${outer.name},${inner.name}`]
    expect((await run([target.name, target.name], {sshConfigFile: configWith(...jump)})).workers).toHaveLength(2)
    for (const {log} of [outer, inner]) expect(log()).toContain('Accepted')
    const withoutInner = `UserKnownHostsFile ${write(knownLine(outer) + knownLine(target))}`
    const {error} = await run([target.name], {sshConfigFile: configWith(withoutInner, ...jump)})
    expect(error.code).toBe('host-key-unknown')
    expect(error.message).toContain(fingerprintOf(inner))
  })

  it('logs in with the agent, and with IdentitiesOnly offers the named key alone', async () => {
    const SSH_AUTH_SOCK = newPath()
    const agent = spawn('ssh-agent', ['-D', '-a', SSH_AUTH_SOCK], {stdio: 'ignore'})
    onTestFinished(() => void agent.kill())
    await until('the agent', () => existsSync(SSH_AUTH_SOCK))
    const add = (...files: string[]) =>
      execFileSync('ssh-add', ['-q', ...files], {env: {PATH: process.env.PATH, SSH_AUTH_SOCK}})
    vi.stubEnv('SSH_AUTH_SOCK', SSH_AUTH_SOCK)
    onTestFinished(() => void vi.unstubAllEnvs())
    const key = authorizedKey()
    const runWith = (...lines: string[]) =>
      run(['host1'], {sshConfigFile: configWith('IdentityAgent SSH_AUTH_SOCK', ...lines)})
    expect((await runWith(`IdentityFile ${newPath()}`)).error.code).toBe('login-refused')
    add(key)
    expect((await runWith(`IdentityFile ${newPath()}`)).status).toBe(0)

    add('-D')
    const strangers = Array.from({length: 7}, newPath)
    for (const path of strangers) makeKey(path)
    add(...strangers, key)
    expect((await runWith(`IdentityFile ${newPath()}`)).error.code).toBe('login-refused')
    expect((await runWith(`IdentityFile ${key}.pub`, 'IdentitiesOnly yes')).status).toBe(0)
  })

  describe('with a locked key', () => {
    needs(findProgram('script'), 'script, to give the command a terminal (bsdutils)')

    it('asks for the passphrase on a terminal without showing it, and never waits for one elsewhere', async () => {
      const file = hostsFile(['host1', 'host2'], {
        sshConfigFile: configWith(`IdentityFile ${authorizedKey('ed25519', 'open sesame')}`),
      })
      expect((await smallJob(['--hosts', file])).error.code).toBe('login-refused')

      const words = [process.execPath, repositoryPath('bin/run.js'), ...SMALL_JOB, '--hosts', file]
      const terminal = spawn('script', ['-qec', words.map(quoteWord).join(' '), '/dev/null'], {
        env: {...process.env, SHELL: '/bin/sh'},
      })
      let shown = ''
      let answerCount = 0
      terminal.stdout.on('data', (text) => {
        shown += text
        for (; answerCount < shown.split(/passphrase for/i).length - 1; answerCount++)
          terminal.stdin.write('open sesame\n')
      })
      expect((await once(terminal, 'close'))[0], shown).toBe(0)
      expect(shown).not.toContain('sesame')
      // The system's ssh keeps nothing from one login to the next.
      expect(answerCount).toBe(transport === 'ssh2' ? 1 : 2)
    })
  })

  it('tries again when sshd turns logins away', async () => {
    const host = await ssh().add({config: ['MaxStartups 1']})
    const blocker = connect(host.port, '127.0.0.1')
    await once(blocker, 'data')
    const running = run(Array(3).fill(host.name))
    await until('a dropped connection', () => host.log().includes('drop connection'))
    blocker.destroy()
    const {workers, error} = await running
    expect(
      workers?.map(({host}) => host),
      error?.message,
    ).toEqual([host.name, `${host.name}#2`, `${host.name}#3`])
  })

  it('fails with status 75 for a host out of reach, unless told to go on without it', async () => {
    const absent = `127.0.0.1:${await freePort()}`
    const {status, error} = await run(['host1', absent])
    expect({status, ...error}).toMatchObject({status: 75, code: 'host-unreachable', host: absent})
    expect(await run(['host1', absent], {}, {skipUnreachable: true})).toMatchObject({status: 0, lostHosts: [absent]})
    expect((await run([absent], {}, {skipUnreachable: true})).status).toBe(75)
    await until('the end of the workers', () => ssh().hosts[0].processes().length === 0)
  })
})

describe('the choice of transport', () => {
  const ssh = useSshHosts(0)

  it('logs in with a certificate, choosing the system’s ssh unasked', async () => {
    const [authority, key, sshConfigFile] = ['authority', 'key', 'config'].map((name) => join(ssh().folder, name))
    makeKey(authority)
    makeKey(key)
    const user = execFileSync('id', ['-un'], {encoding: 'utf8'}).trim()
    execFileSync('ssh-keygen', ['-q', '-s', authority, '-I', 'test', '-n', user, `${key}.pub`])
    const {name, log} = await ssh().add({config: [`TrustedUserCAKeys ${authority}.pub`]})
    writeFileSync(sshConfigFile, ssh().clientConfig([`IdentityFile ${key}`, `CertificateFile ${key}-cert.pub`]))
    const {status, stderr} = await gpumine([...SMALL_JOB, '--hosts', ssh().hostsFile([name], {sshConfigFile})])
    expect(status, stderr).toBe(0)
    expect(log()).toContain('ED25519-CERT')
  })

  describe('where ssh logs in and ssh2 cannot', () => {
    let host
    let authority: string
    const inFolder = (name: string) => join(ssh().folder, name)
    beforeAll(async () => {
      if (!ssh()) return
      makeKey((authority = inFolder('users')))
      host = await ssh().add({config: [`TrustedUserCAKeys ${authority}.pub`]})
    })
    const authorize = (path: string, type?: string, passphrase?: string) =>
      appendFileSync(ssh().authorizedKeysFile, `${makeKey(path, type, passphrase)}\n`)
    const knownIn = (name: string, content: string) => {
      writeFileSync(inFolder(name), content)
      return name
    }
    // `clean` logs in and runs a script, and spares the deployment that other tests cover.
    const runWith = async (lines: string[], entry: object = {}, env = {}) => {
      const sshConfigFile = inFolder('set-up')
      writeFileSync(sshConfigFile, ssh().clientConfig(lines))
      const hosts = ssh().hostsFile([{host: host.name, ...entry}], {sshConfigFile})
      const result = await gpumine(['clean', '--hosts', hosts, '--json'], {env, cwd: ssh().folder})
      return {...result, ...JSON.parse(result.stdout).hosts[0]}
    }

    const SET_UPS = {
      'a certificate beside the key'() {
        makeKey(inFolder('signed'))
        execFileSync('ssh-keygen', [
          '-q',
          '-s',
          authority,
          '-I',
          'test',
          '-n',
          userInfo().username,
          inFolder('signed.pub'),
        ])
        return [`IdentityFile ${inFolder('signed')}`]
      },
      'a PKCS#8 key'() {
        authorize(inFolder('pkcs8'), 'ecdsa')
        execFileSync('ssh-keygen', ['-qp', '-m', 'PKCS8', '-N', '', '-f', inFolder('pkcs8')])
        return [`IdentityFile ${inFolder('pkcs8')}`]
      },
      'the bare host in known_hosts': () => [
        `UserKnownHostsFile ${inFolder(knownIn('bare', `127.0.0.1 ${host.publicKey}\n`))}`,
      ],
      'two relative known_hosts': () => [
        `UserKnownHostsFile ${knownIn('a', '')} ${knownIn('b', `[127.0.0.1]:${host.port} ${host.publicKey}\n`)}`,
      ],
      'every other token in IdentityFile'() {
        const name = 'key-%i-%L-%C-%k-%l'
        // ssh expands the same tokens in a ControlPath when it prints its config.
        writeFileSync(inFolder('tokens'), ssh().clientConfig([`ControlPath ${name}`]))
        const config = execFileSync('ssh', ['-G', '-F', inFolder('tokens'), host.name], {
          encoding: 'utf8',
          stdio: 'pipe',
        })
        authorize(inFolder(/^controlpath (.*)/m.exec(config)[1]))
        return [`IdentityFile ${inFolder(name)}`]
      },
      'a known_hosts that cannot be read': () => [`GlobalKnownHostsFile ${ssh().folder}`],
      'a new key that may be taken but cannot be saved': () => [
        'StrictHostKeyChecking accept-new',
        `UserKnownHostsFile ${ssh().identityFile}/known_hosts`,
      ],
      NoHostAuthenticationForLocalhost: () => ['NoHostAuthenticationForLocalhost yes', 'UserKnownHostsFile /dev/null'],
    }

    it.each(Object.keys(SET_UPS))('logs in with %s', async (name) => {
      const {status, stdout} = await runWith(SET_UPS[name]())
      expect(status, stdout).toBe(0)
    })

    it('logs in with IdentitiesOnly and a locked key in the agent that has no .pub', async () => {
      const [SSH_AUTH_SOCK, key] = [inFolder('agent'), inFolder('locked')]
      const agent = spawn('ssh-agent', ['-D', '-a', SSH_AUTH_SOCK], {stdio: 'ignore'})
      onTestFinished(() => void agent.kill())
      await until('the agent', () => existsSync(SSH_AUTH_SOCK))
      authorize(key)
      execFileSync('ssh-add', ['-q', key], {env: {PATH: process.env.PATH, SSH_AUTH_SOCK}})
      execFileSync('ssh-keygen', ['-qp', '-a', '1', '-N', 'open sesame', '-f', key])
      rmSync(`${key}.pub`)
      const lines = [`IdentityFile ${key}`, 'IdentitiesOnly yes', 'IdentityAgent SSH_AUTH_SOCK']
      expect((await runWith(lines, {}, {SSH_AUTH_SOCK})).status).toBe(0)
    })

    it('logs in to a server with only a key exchange that ssh2 lacks, and still checks its key', async () => {
      const {name, port, log} = await ssh().add({config: ['KexAlgorithms sntrup761x25519-sha512@openssh.com']})
      const other = knownIn('other', `[127.0.0.1]:${port} ${makeKey(inFolder('impostor'))}\n`)
      expect((await runWith([`UserKnownHostsFile ${other}`], {host: name})).error.code).toBe('host-key-changed')
      expect(log()).not.toContain('Accepted')
      expect((await runWith([], {host: name})).status).toBe(0)
      expect(await runWith([], {host: name, transport: 'ssh2'})).toMatchObject({
        status: 1,
        error: {code: 'no-common-algorithm'},
      })
    })

    it('never tries again after an unknown, changed or revoked key', async () => {
      const {name, port, publicKey, log} = await ssh().add({config: ['LogLevel VERBOSE']})
      const lists = {
        unknown: '',
        changed: `[127.0.0.1]:${port} ${host.publicKey}\n`,
        revoked: `@revoked * ${publicKey}\n`,
      }
      for (const [verdict, list] of Object.entries(lists)) {
        const {error} = await runWith([`UserKnownHostsFile ${inFolder(knownIn(verdict, list))}`], {host: name})
        expect(error.code).toBe(`host-key-${verdict}`)
      }
      expect(log().match(/^Connection from/gm)).toHaveLength(3)
    })
  })

  it('checks a host certificate with the system’s ssh', async () => {
    const [authority, key, knownHostsFile] = ['host-authority', 'host-key', 'authorities'].map((name) =>
      join(ssh().folder, name),
    )
    writeFileSync(knownHostsFile, `@cert-authority * ${makeKey(authority)}\n`)
    makeKey(key)
    execFileSync('ssh-keygen', ['-q', '-h', '-s', authority, '-I', 'test', '-n', '127.0.0.1', `${key}.pub`])
    const {name} = await ssh().add({config: [`HostKey ${key}`, `HostCertificate ${key}-cert.pub`]})
    expect((await smallJob(['--hosts', ssh().hostsFile([name], {knownHostsFile})])).status).toBe(0)
  })

  it('gives up on a server that never answers, over either', async () => {
    const mute = createServer((socket) => socket.on('error', () => {}).resume()).listen(0, '127.0.0.1')
    onTestFinished(() => void mute.close())
    await once(mute, 'listening')
    const entries = ['ssh2', 'openssh'].map((transport) => ({host: '127.0.0.1', port: mute.address().port, transport}))
    const {status, stdout} = await gpumine(['doctor', '--hosts', ssh().hostsFile(entries), '--host-timeout', 1])
    expect(status).toBe(75)
    expect(stdout).toMatch(/Cannot reach.*no answer.*Cannot reach.*timed out/s)
  })
})
