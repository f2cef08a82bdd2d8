import {spawn} from 'node:child_process'
import {mkdtempSync, rmSync, writeFileSync} from 'node:fs'
import {tmpdir} from 'node:os'
import {join} from 'node:path'
import {fileURLToPath} from 'node:url'
import {afterAll, expect} from 'vitest'

export const repositoryPath = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url))

interface CliOptions {
  stdin?: string | Uint8Array
  env?: Record<string, string | undefined>
  cwd?: string
}

/** Starts the built command. Its stdin stays open unless `stdin` is given. */
export function startGpumine(args: (string | number)[], {stdin, env, cwd}: CliOptions = {}) {
  const child = spawn(process.execPath, [repositoryPath('bin/run.js'), ...args.map(String)], {
    cwd,
    env: {...process.env, ...env},
  })
  child.stdin.on('error', () => {})
  if (stdin !== undefined) child.stdin.end(stdin)
  const output = {stdout: '', stderr: ''}
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text))
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text))
  const ended = new Promise<{status: number | null; stdout: string; stderr: string}>((resolve) =>
    child.on('close', (status) => resolve({status, ...output})),
  )
  return {child, output, ended}
}

export function gpumine(args: (string | number)[], options: CliOptions = {}) {
  return startGpumine(args, {stdin: '', ...options}).ended
}

/** Runs a command that must succeed, and returns its --json report. */
export async function gpumineJson(args: (string | number)[], options: CliOptions = {}) {
  const {status, stdout, stderr} = await gpumine([...args, '--json'], options)
  expect(status, stderr).toBe(0)
  return JSON.parse(stdout)
}

/** Call at the top of a test file. The folder is removed after the file's tests. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'gpumine-test-'))
  afterAll(() => rmSync(folder, {recursive: true, force: true}))
  return {
    folder,
    path: (name: string) => join(folder, name),
    write(name: string, content: string | Uint8Array) {
      writeFileSync(join(folder, name), content)
      return join(folder, name)
    },
  }
}
