import {execFileSync} from 'node:child_process'
import {existsSync, mkdirSync, readdirSync, renameSync, rmSync} from 'node:fs'
import {join} from 'node:path'
import {fileURLToPath} from 'node:url'

export const cacheFolder = process.env.GPUMINE_TEST_CACHE ?? fileURLToPath(new URL('../../.cache', import.meta.url))

export const LIBRARY_FOLDER = `usr/lib/${process.arch === 'x64' ? 'x86_64' : 'aarch64'}-linux-gnu`

/** Unpacks Debian packages into the cache, which needs no root. Returns their folder, or undefined where apt cannot. */
export function unpackDebianPackages(name: string, packages: string[]): string | undefined {
  const folder = join(cacheFolder, name)
  if (existsSync(folder)) return folder
  const draft = `${folder}.${process.pid}`
  try {
    mkdirSync(draft, {recursive: true})
    execFileSync('apt-get', ['download', '-qq', ...packages], {cwd: draft, stdio: 'ignore'})
    for (const archive of readdirSync(draft)) {
      execFileSync('dpkg', ['-x', archive, '.'], {cwd: draft})
      rmSync(join(draft, archive))
    }
    renameSync(draft, folder)
    return folder
  } catch {
    rmSync(draft, {recursive: true, force: true})
    return undefined
  }
}
