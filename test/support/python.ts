// Other programs that must read what gpumine writes, from conda-forge.
import {execFileSync, spawnSync} from 'node:child_process'
import {existsSync} from 'node:fs'
import {join} from 'node:path'
import {cacheFolder} from './debian.ts'

const PACKAGES = ['python=3.12', 'numpy', 'pyarrow', 'scikit-learn', 'py-xgboost-cpu', 'safetensors']
const prefix = join(cacheFolder, 'python')
const interpreter = process.env.GPUMINE_TEST_PYTHON ?? join(prefix, 'bin/python')

/** The download is large, so only CI starts it unasked. */
export function providePython() {
  if (existsSync(interpreter) || process.env.CI !== 'true') return
  spawnSync('micromamba', ['create', '-qy', '-p', prefix, '-c', 'conda-forge', ...PACKAGES])
}

export const hasPython = () => existsSync(interpreter)

/** Runs a script, with `args` in `sys.argv[1:]`, and parses the JSON that it prints. */
export function python(script: string, ...args: string[]) {
  // pyarrow's threads can abort an interpreter that is shutting down, so it leaves without doing that.
  const whole = `${script}\nimport os, sys; sys.stdout.flush(); os._exit(0)`
  return JSON.parse(execFileSync(interpreter, ['-c', whole, ...args], {encoding: 'utf8', maxBuffer: 2 ** 28}))
}
