import {openSync, writeSync} from 'node:fs'
import {ReadStream} from 'node:tty'
import {SerialQueue} from '../../core/serial-queue.ts'
import {printable} from '../../core/terminal-text.ts'
import {abortable} from '../../core/waiting.ts'

const ERASE_LINE = '\r\x1b[K'
const [INTERRUPT, END_OF_INPUT, ERASE_ALL] = ['\x03', '\x04', '\x15']

export const canPrompt = (): boolean => process.stderr.isTTY

/** One login at a time may ask the user something. */
export const terminalTurns = new SerialQueue()

/** Reads a line with no echo. It opens the terminal itself, since stdin may carry the data. Empty for no answer. */
export async function askSecret(question: string, signal: AbortSignal): Promise<string> {
  let descriptor: number
  try {
    descriptor = openSync('/dev/tty', 'r+')
  } catch {
    return ''
  }
  const terminal = new ReadStream(descriptor).setRawMode(true).setEncoding('utf8')
  writeSync(descriptor, ERASE_LINE + printable(question))
  const typed: string[] = []
  const answered = new Promise<string>((resolve) => {
    terminal.on('error', () => resolve('')).on('end', () => resolve(''))
    terminal.on('data', (keys: string) => {
      for (const key of keys) {
        if (key === '\r' || key === '\n' || key === END_OF_INPUT) return resolve(typed.join(''))
        if (key === INTERRUPT) process.kill(process.pid, 'SIGINT')
        else if (key === ERASE_ALL) typed.length = 0
        else if (key === '\x7f' || key === '\b') typed.pop()
        else typed.push(key)
      }
    })
  })
  try {
    return await abortable(answered, signal)
  } finally {
    writeSync(descriptor, '\r\n')
    terminal.setRawMode(false).destroy()
  }
}
