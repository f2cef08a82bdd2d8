import {fileURLToPath} from 'node:url'

// Bundled code lies flat in dist/. Under the test runner this file is still in src/.
const BUILD_FOLDER = new URL(import.meta.url.endsWith('.ts') ? '../../dist/' : './', import.meta.url)

/** The path of a thread's entry point or a WebAssembly module. With no name, the folder that holds them. */
export function builtFile(name = ''): string {
  return fileURLToPath(new URL(name, BUILD_FOLDER))
}
