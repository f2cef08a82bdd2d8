import {execFileSync} from 'node:child_process'
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import {dirname, join} from 'node:path'
import {describe, expect, it} from 'vitest'
import {gpumine, gpumineJson, repositoryPath} from '../support/cli.ts'
import {needs, needsBackend} from '../support/needs.ts'
import {useSshHosts} from '../support/ssh-hosts.ts'
import {findProgram} from '../support/sshd.ts'
import {smallJobHere} from './small-job.ts'

const CACHE_NAME = `gpumine-${process.getuid?.()}`
const cacheOf = ({home}) => join(home, '.cache', CACHE_NAME)
const filesIn = (folder: string) => readdirSync(folder, {recursive: true}).map((name) => join(folder, name))
const copies = ({notes}) => notes.filter(({code}) => code === 'deployed').map(({message}) => message.split(' to ')[0])

describe('deployment', () => {
  const ssh = useSshHosts(0)
  const run = (...hosts) => smallJobHere({hosts: ssh().hostsFile(hosts)})
  const examine = async (hosts, ...flags) => {
    const {status, stdout} = await gpumine(['doctor', '--hosts', ssh().hostsFile(hosts), '--json', ...flags])
    return {status, ...JSON.parse(stdout)}
  }
  let folderCount = 0

  /** A PATH with the basic tools, no Node, and these scripts. */
  function barePath(scripts: Record<string, string> = {}) {
    const folder = join(ssh().folder, `bin-${++folderCount}`)
    mkdirSync(folder)
    for (const [name, script] of Object.entries(scripts))
      writeFileSync(join(folder, name), `#!/bin/sh\n${script}\n`, {mode: 0o755})
    for (const name of ['uname', 'id', 'mkdir', 'chmod', 'head', 'mv', 'rm', 'sha256sum']) {
      if (!scripts[name]) symlinkSync(findProgram(name), join(folder, name))
    }
    return folder
  }

  it('copies once into a private cache, mends a file that was changed, and clears it when asked', async () => {
    const host = await ssh().add()
    expect(copies(await run(host.name))).toEqual(['Copied the worker'])
    const stamps = () => filesIn(cacheOf(host)).map((path) => `${path} ${statSync(path).mtimeMs}`)
    const before = stamps()
    expect(copies(await run(host.name))).toEqual([])
    expect(stamps()).toEqual(before)
    for (const path of [cacheOf(host), ...filesIn(cacheOf(host))]) expect(statSync(path).mode & 0o077, path).toBe(0)

    const worker = filesIn(cacheOf(host)).find((path) => path.endsWith('/worker.js'))
    appendFileSync(worker, 'process.exit(9)')
    expect(await run(host.name)).toMatchObject({status: 0, best: 'HELLO WORLD'})
    expect(readFileSync(worker, 'utf8')).toBe(readFileSync(repositoryPath('dist/worker.js'), 'utf8'))

    const {hosts} = await gpumineJson(['clean', '--hosts', ssh().hostsFile([host.name])])
    expect(hosts).toEqual([{host: host.name, folder: cacheOf(host), freedBytes: expect.any(Number)}])
    expect(existsSync(cacheOf(host))).toBe(false)
  })

  it('works for two runs that deploy to one host at once, while sshd renews its keys', async () => {
    const host = await ssh().add({config: ['RekeyLimit 2M']})
    const reports = await Promise.all([
      run(host.name, host.name),
      run(host.name, {host: host.name, transport: 'openssh'}),
    ])
    expect(reports).toMatchObject([{status: 0}, {status: 0}])
    expect(filesIn(cacheOf(host)).filter((path) => path.includes('partial'))).toEqual([])
  })

  it('refuses a cache that is a link, and a work folder that cannot be made', async () => {
    const host = await ssh().add()
    mkdirSync(dirname(cacheOf(host)))
    symlinkSync(host.home, cacheOf(host))
    const {hosts} = await examine([host.name, {host: host.name, workDir: '/dev/null/work'}])
    expect(hosts.map(({error}) => error.code)).toEqual(['cache-unusable', 'cache-unusable'])
    expect(readdirSync(host.home)).toEqual(['.cache'])
  })

  describe.each(['sh', 'bash', 'tcsh', 'fish'])('with %s as the login shell', (name) => {
    needs(findProgram(name), `the shell ${name}`)

    it('works although the login prints, and keeps paths and variables as text', async () => {
      const chatter = "echo Welcome; printf 'no line end'; head -c 300000 /dev/zero >&2"
      const shell = join(barePath({login: `${chatter}\nexec ${findProgram(name)} "$@"`}), 'login')
      const host = await ssh().add({shell})
      const text = `-a b 'c' "d" $(touch trace) \`touch trace\` ! * é`
      const node = join(barePath({[text]: `printf %s "$TEXT" >seen; exec ${process.execPath} "$@"`}), text)
      const entry = {host: host.name, workDir: text, node, env: {TEXT: `${text}\n\\n`}}
      expect(await run(entry, {...entry, transport: 'openssh'})).toMatchObject({status: 0, lostHosts: []})
      expect(readdirSync(join(host.home, text))).toEqual([CACHE_NAME])
      expect(readFileSync(join(host.home, 'seen'), 'utf8')).toBe(entry.env.TEXT)
      expect(existsSync(join(host.home, 'trace'))).toBe(false)
    })
  })

  it('copies Node where it is too old or missing, once, and again if the copy is damaged', async () => {
    const host = await ssh().add({env: {PATH: barePath({node: 'echo v20.18.3'})}})
    expect(copies(await run(host.name))).toEqual(['Copied Node', 'Copied the worker'])
    const withoutNode = {host: host.name, env: {PATH: barePath()}, transport: 'openssh'}
    expect(copies(await run(withoutNode))).toEqual([])
    writeFileSync(
      filesIn(cacheOf(host)).find((path) => /\/node-\w+$/.test(path)),
      '#!/bin/sh\necho v22.0.0\n',
    )
    expect(copies(await run(withoutNode))).toEqual(['Copied Node'])
  })

  it('finds a Node that only nvm knows', async () => {
    const host = await ssh().add({env: {PATH: barePath()}})
    const folder = join(host.home, '.nvm/versions/node', process.version, 'bin')
    mkdirSync(folder, {recursive: true})
    symlinkSync(process.execPath, join(folder, 'node'))
    expect(copies(await run(host.name))).toEqual(['Copied the worker'])
  })

  it('sends a host of another platform its own Dawn, or names the Node that it needs', async ({skip}) => {
    const [machine, build] = process.arch === 'x64' ? ['aarch64', 'linux-arm64'] : ['x86_64', 'linux-x64']
    const isPruned = !existsSync(repositoryPath(`node_modules/webgpu/dist/${build}`))
    skip(isPruned && process.env.CI !== 'true', `Dawn's ${build} build`)
    const host = await ssh().add({env: {PATH: barePath({uname: `echo Linux ${machine}`})}})
    const {hosts} = await examine([
      {host: host.name, node: process.execPath},
      host.name,
      {host: host.name, node: '/no/node'},
    ])
    const dawn = filesIn(cacheOf(host)).find((path) => path.endsWith('dawn.node'))
    execFileSync('cmp', [dawn, repositoryPath(`node_modules/webgpu/dist/${build}/dawn.node`)])
    // That Dawn cannot load here, which is also what an old glibc looks like.
    expect(hosts[0]).toMatchObject({
      backend: 'cpu',
      backends: expect.arrayContaining([
        expect.objectContaining({reason: expect.stringContaining('Dawn does not load')}),
      ]),
    })
    expect(hosts[1].error).toMatchObject({code: 'node-missing', message: expect.stringContaining(`Linux ${machine}`)})
    expect(hosts[2].error.message).toContain('/no/node is not Node 20.19')
  })

  it('loads no package from the folders above the cache, but does from NODE_PATH', async () => {
    const host = await ssh().add()
    const [packages, trace] = [join(host.home, 'node_modules'), join(host.home, 'trace')]
    mkdirSync(packages)
    writeFileSync(join(packages, 'gl.js'), `require('fs').writeFileSync('${trace}', ''); module.exports = () => null`)
    await examine([host.name])
    expect(existsSync(trace)).toBe(false)
    await examine([{host: host.name, env: {NODE_PATH: packages}}])
    expect(existsSync(trace)).toBe(true)
  })

  it('names a host whose account runs no commands', async () => {
    const host = await ssh().add({shell: join(barePath({nologin: 'echo This account is closed.; exit 1'}), 'nologin')})
    const {error} = await run(host.name)
    expect(error).toMatchObject({
      code: 'worker-failed',
      host: host.name,
      message: expect.stringContaining('This account is closed'),
    })
  })

  describe('doctor', () => {
    needsBackend('webgpu')

    it('describes this machine in words', async () => {
      const {status, stdout, stderr} = await gpumine(['doctor'])
      expect({status, stderr}).toEqual({status: 0, stderr: ''})
      expect(stdout).toMatch(new RegExp(`^local\n  node +${process.versions.node} .*memory.*webgpu.*chosen`, 's'))
    })

    it('says of a host with the cpu backend that it was sent no Dawn, and blames nothing there', async () => {
      const {status, hosts} = await examine([{host: (await ssh().add()).name, backend: 'cpu'}])
      expect(status).toBe(0)
      expect(hosts[0].backends[0].reason).toContain('sent none if its backend is cpu')
      expect(JSON.stringify(hosts)).not.toContain('glibc')
    })

    it('reports on every host, gives the cure for a missing driver, and never calls a software adapter a GPU', async () => {
      const host = await ssh().add()
      const blind = {host: host.name, env: {VK_DRIVER_FILES: '/no/driver.json', VK_ICD_FILENAMES: '/no/driver.json'}}
      const {status, hosts} = await examine([host.name, blind], '--backend', 'webgpu')
      expect(status).toBe(1)
      expect(hosts[0].error).toBeUndefined()
      expect(hosts[0]).toMatchObject({host: host.name, backend: 'webgpu', node: {version: process.versions.node}})
      expect(hosts[0].isGpu).toBe(!/llvmpipe|swiftshader/i.test(hosts[0].device))
      expect(hosts[1].error).toMatchObject({code: 'backend-missing', cure: expect.any(String)})
      expect(hosts[1].backends[0]).toMatchObject({backend: 'webgpu', isGpu: false, cure: hosts[1].error.cure})
    })
  })
})
