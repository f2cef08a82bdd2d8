// Scores one individual by an outside program.
import {spawn} from 'node:child_process'
import {existsSync} from 'node:fs'
import {onExit} from '../../../core/cleanup.ts'
import {systemCodeOf} from '../../../core/errors.ts'
import {userFault} from '../../../primitives/user-code/module.ts'

/** A line for the shell, or a program and its arguments. */
export type Command = string | readonly (string | number)[]

const KEPT_LETTERS = 2000
const CURE = 'It must read one line of genes on stdin, print the fitness as its last line, and exit with 0.'

/** Resolves with the number on the last line of the program's output. */
export function scoreByCommand(
  command: Command,
  genes: string,
  {file, folder, signal}: {file: string; folder?: string; signal: AbortSignal},
): Promise<number> {
  const [program, ...args] = [command].flat().map(String)
  const cwd = folder !== undefined && existsSync(folder) ? folder : undefined
  return new Promise((resolve, reject) => {
    // In a group of its own it does not get the terminal's Ctrl-C, which would look like its failure.
    const detached = process.platform !== 'win32'
    const child = spawn(program, args, {cwd, shell: typeof command === 'string', detached})
    const kill = (): void => {
      try {
        if (child.pid) process.kill(detached ? -child.pid : child.pid, 'SIGKILL')
      } catch {
        // It has ended already.
      }
    }
    const withdraw = onExit(kill)
    signal.addEventListener('abort', kill)
    const said = {stdout: '', stderr: ''}
    for (const name of ['stdout', 'stderr'] as const) {
      child[name].setEncoding('utf8').on('data', (text: string) => {
        said[name] = (said[name] + text).slice(-KEPT_LETTERS)
      })
    }
    const fail = (fault: string, cure = CURE): void => {
      const message = `the command "${[program, ...args].join(' ').slice(0, 200)}" ${fault}.\n${said.stderr}`
      reject(userFault(file, undefined, message.trim(), cure))
    }
    child.on('error', (error) =>
      fail(`cannot be run (${systemCodeOf(error)})`, 'It must be on every machine that scores, and be executable.'),
    )
    child.on('close', (status, signalName) => {
      withdraw()
      signal.removeEventListener('abort', kill)
      const last = said.stdout.trim().split('\n').at(-1)?.trim() ?? ''
      const given = `for the genes ${genes.slice(0, 200)}`
      if (status !== 0) fail(`ended with ${signalName ?? `status ${status}`} ${given}`)
      else if (/^[+-]?(nan|inf|infinity)$/i.test(last)) resolve(Number.NaN)
      else if (last === '' || Number.isNaN(Number(last))) fail(`printed "${last.slice(0, 80)}", no number, ${given}`)
      else resolve(Number(last))
    })
    // A program that has the genes as arguments need not read them.
    child.stdin.on('error', () => {}).end(`${genes}\n`)
  })
}
