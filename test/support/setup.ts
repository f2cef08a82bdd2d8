// Runs once before the tests, and fetches what they need into .cache/.
import {providePython} from './python.ts'
import {provideVulkan} from './vulkan.ts'

/** Dawn prints these from native code in every test process that finds an adapter, and vitest passes them on. */
const DAWN_WARNING = /^Warning: .*\n/gm

function hideDawnWarnings() {
  const write = process.stderr.write.bind(process.stderr)
  process.stderr.write = (chunk, ...rest) => write(String(chunk).replace(DAWN_WARNING, ''), ...rest)
}

export default function setup() {
  hideDawnWarnings()
  provideVulkan()
  providePython()
}
