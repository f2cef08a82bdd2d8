import {readFileSync} from 'node:fs'
import {builtFile} from './built-files.ts'

/** A WebAssembly memory grows by these. The first is the modules' own. */
export const PAGE_BYTES = 65_536

const modules = new Map<string, WebAssembly.Module>()

/** assembly/NAME.ts, compiled once a thread. */
export function wasmModule(name: string): WebAssembly.Module {
  const module = modules.get(name) ?? new WebAssembly.Module(readFileSync(builtFile(`${name}.wasm`)))
  modules.set(name, module)
  return module
}
