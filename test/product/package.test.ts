// Packs and installs a copy of the checkout. npm works offline, from the cache that the checkout's own install filled.
import {execFile, spawnSync} from 'node:child_process'
import {copyFileSync, cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync} from 'node:fs'
import {join, relative} from 'node:path'
import {pathToFileURL} from 'node:url'
import {promisify} from 'node:util'
import {beforeAll, describe, expect, it} from 'vitest'
import {gpumine, repositoryPath, scratchFolder} from '../support/cli.ts'
import {needs, needsSharedData, sharedPath} from '../support/needs.ts'
import {processesWith, until} from '../support/processes.ts'
import {useSshHosts} from '../support/ssh-hosts.ts'
import {findProgram} from '../support/sshd.ts'

const scratch = scratchFolder()
const source = scratch.path('source')
const tarball = scratch.path('gpumine.tgz')
const {packages} = JSON.parse(readFileSync(repositoryPath('package-lock.json'), 'utf8'))

// `npm test` leaves its own settings in the environment. A compiler that was called would fail.
const inherited = Object.entries(process.env).filter(
  ([name]) => !/^npm_(?!config_(registry|cache|userconfig))/.test(name),
)
const env = {
  ...Object.fromEntries(inherited),
  npm_config_offline: 'true',
  npm_config_audit: 'false',
  CC: 'false',
  CXX: 'false',
}
const run = (cwd: string, program: string, args: string[], more = {}) =>
  promisify(execFile)(program, args, {cwd, env: {...env, ...more}, maxBuffer: 1e8})

const cached = spawnSync('npm', ['cache', 'ls'], {cwd: scratch.folder, env, encoding: 'utf8', maxBuffer: 1e8})
const isCached = cached.stdout?.includes(`/webgpu-${packages['node_modules/webgpu'].version}.tgz`)
const canInstall = isCached && findProgram('git')

/** Installs into an empty project. Its lock file picks the dependencies' versions that the cache holds. */
async function install(name: string, spec: string) {
  const folder = scratch.path(name)
  mkdirSync(folder)
  const locked = Object.fromEntries(Object.entries(packages).filter(([path, {dev}]) => path && !dev))
  scratch.write(`${name}/package.json`, '{"type": "module"}')
  scratch.write(`${name}/package-lock.json`, JSON.stringify({lockfileVersion: 3, packages: {'': {}, ...locked}}))
  await run(folder, 'npm', ['install', spec])
}

describe('the package', () => {
  needs(canInstall, "git, and npm with the checkout's packages in its cache")
  const ssh = useSshHosts(2)
  const installed = scratch.path('tarball/node_modules/gpumine')

  beforeAll(async () => {
    if (!canInstall) return
    const isSource = (path: string) => !/^(node_modules|dist|\.git|\.cache)$/.test(relative(repositoryPath(''), path))
    cpSync(repositoryPath(''), source, {recursive: true, filter: isSource})
    const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid']
    for (const args of [['init'], ['add', '.'], [...identity, 'commit', '-m', 'Test']]) {
      await run(source, 'git', args, {GIT_CONFIG_GLOBAL: '/dev/null'})
    }
    symlinkSync(repositoryPath('node_modules'), join(source, 'node_modules'))
    const {stdout} = await run(source, 'npm', ['pack', '--json'])
    copyFileSync(join(source, JSON.parse(stdout)[0].filename), tarball)
    await install('tarball', tarball)
  })

  async function expectMainJob(project: string) {
    const command = ['kmeans', 'node_modules/gpumine/datasets/iris.csv', '-k', '3']
    const {stdout: expected} = await gpumine(command.with(1, repositoryPath('datasets/iris.csv')))
    expect(expected).toMatch(/^cluster,size,/)
    for (const flags of [
      ['--workers', '2'],
      ['--hosts', ssh().hostsFile(), '--backend', 'cpu'],
    ]) {
      const {stdout} = await run(scratch.path(project), 'node_modules/.bin/gpumine', [...command, ...flags])
      expect(stdout).toBe(expected)
    }
  }

  it('holds what runs, its types, a licence and credits, and nothing else', () => {
    const top = [
      'LICENSE',
      'README.md',
      'bin',
      'datasets',
      'dist',
      'docs',
      'examples',
      'hosts.example.json',
      'package.json',
    ]
    expect(readdirSync(installed).sort()).toEqual(top)
    const built = readdirSync(join(installed, 'dist'))
    expect(built.filter((name) => !/\.(c?js|wasm)$/.test(name))).toEqual(['CREDITS.md', 'types'])
    const credits = readFileSync(join(installed, 'dist/CREDITS.md'), 'utf8')
    for (const name of ['@oclif/core', '@observablehq/plot', 'ssh2', 'gpu.js']) expect(credits).toContain(`## ${name} `)
  })

  it('runs the main job from its tarball', () => expectMainJob('tarball'))

  it('runs the main job from a git URL', {timeout: 900_000}, async () => {
    await install('git', `git+${pathToFileURL(source).href}`)
    expect(existsSync(scratch.path('git/node_modules/gpumine/dist/types/index.d.ts'))).toBe(true)
    await expectMainJob('git')
  })

  describe('in a program of its own', () => {
    needsSharedData()
    const project = scratch.path('tarball')

    beforeAll(async () => {
      if (!canInstall) return
      copyFileSync(repositoryPath('test/fixtures/programs/load-once.ts'), join(project, 'load-once.ts'))
      cpSync(join(installed, 'examples/jobs'), join(project, 'jobs'), {recursive: true})
      const typeRoots = [repositoryPath('node_modules/@types')]
      const compilerOptions = {
        strict: true,
        module: 'nodenext',
        target: 'es2022',
        lib: ['es2022'],
        types: ['node'],
        typeRoots,
      }
      scratch.write('tarball/tsconfig.json', JSON.stringify({compilerOptions}))
      const tsc = spawnSync(repositoryPath('node_modules/.bin/tsc'), {cwd: project, encoding: 'utf8'})
      expect([tsc.status, tsc.stdout]).toEqual([0, ''])
    })

    async function runProgram(ending: string) {
      copyFileSync(sharedPath('data/kdd99/kddcup.data_10_percent.gz'), join(project, 'kdd.gz'))
      const mark = {GPUMINE_TEST_PROGRAM: project}
      const {stdout, stderr} = await run(project, process.execPath, ['load-once.js', 'kdd.gz', ending], mark)
      expect(stderr).toBe('')
      await until('the workers to end', () => processesWith('GPUMINE_TEST_PROGRAM', project).length === 0)
      return JSON.parse(stdout)
    }

    it('loads KDD once on two workers, for k-means and then naive Bayes', async () => {
      const {loaded, clusters, classes, model} = await runProgram('finish')
      const reference = JSON.parse(readFileSync(sharedPath('reference/bayes/kdd-mixed.json'), 'utf8'))
      expect([classes.classes, classes.classCounts]).toEqual([reference.classes, reference.class_counts])
      expect([model.centroids.length, model.columns.length, clusters.rows]).toEqual([23, 34, 494_021])
      expect(loaded.workers.map(({rows}) => rows > 100_000)).toEqual([true, true])
      // The workers spent no more time taking rows after the load.
      const loadTimes = ({workerTimings}) => workerTimings.map(({loadMs}) => loadMs)
      expect(loadTimes(classes)).toEqual(loadTimes(loaded))
    })

    it('ends by itself after an abort', async () => {
      expect(await runProgram('abort')).toEqual({failure: 'AbortError'})
    })
  })

  it('runs on the CPU where Dawn cannot load', async () => {
    const dawn = 'tarball/node_modules/webgpu/dist'
    for (const name of readdirSync(scratch.path(dawn), {recursive: true, encoding: 'utf8'})) {
      if (name.endsWith('.node')) scratch.write(`${dawn}/${name}`, 'not a library')
    }
    const command = ['kmeans', repositoryPath('datasets/iris.csv'), '--json']
    const gpumineThere = (...flags: string[]) =>
      run(scratch.path('tarball'), 'node_modules/.bin/gpumine', [...command, ...flags])
    await expect(gpumineThere('--backend', 'webgpu')).rejects.toThrow(/Dawn/)
    // With hosts, each worker tries its GPU whatever the size of the job.
    const {stdout} = await gpumineThere('--hosts', ssh().hostsFile(['local', 'host1']))
    expect(JSON.parse(stdout).workers.map(({backend}) => backend)).toEqual(['cpu', 'cpu'])
    rmSync(scratch.path('tarball/node_modules/webgpu'), {recursive: true})
    expect(JSON.parse((await gpumineThere()).stdout).workers[0].backend).toBe('cpu')
  })
})
