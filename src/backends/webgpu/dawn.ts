import {existsSync} from 'node:fs'
import {createRequire} from 'node:module'
import {builtFile} from '../../core/built-files.ts'
import {messageOf} from '../../core/errors.ts'

interface Dawn {
  create(flags: string[]): GPU
  globals: {GPUOutOfMemoryError: typeof GPUOutOfMemoryError}
}

let library: Dawn | undefined
// Dawn crashes if one of these is ever collected.
const instances = new Map<string, GPU>()

/** From beside the bundle on a host, or else from its package. Throws where it cannot load. */
export function loadDawn(): Dawn {
  const deployed = builtFile('dawn.node')
  const platform = `${process.platform}-${process.platform === 'darwin' ? 'universal' : process.arch}`
  library ??= createRequire(import.meta.url)(
    existsSync(deployed) ? deployed : `webgpu/dist/${platform}/dawn.node`,
  ) as Dawn
  return library
}

/** An instance remembers the cards that it first saw, so each `view` of them has its own. */
function instance(flags: string[], view: string): GPU {
  const all = process.platform === 'linux' ? [...flags, 'backend=vulkan'] : flags
  const key = [view, ...all].join()
  const gpu = instances.get(key) ?? loadDawn().create(all)
  instances.set(key, gpu)
  return gpu
}

export function requestAdapter(checksIndices: boolean, view: string): Promise<GPUAdapter | null> {
  // Subgroup matrices need the first two.
  const toggles = ['allow_unsafe_apis', 'vulkan_enable_f16_on_nvidia', ...(checksIndices ? [] : ['disable_robustness'])]
  const flags = [`enable-dawn-features=${toggles.join(',')}`, 'disable-dawn-features=timestamp_quantization']
  return instance(flags, view).requestAdapter({powerPreference: 'high-performance'})
}

/** Dawn lists the adapters only in its complaint about a name that none has. It opens no device to do so. */
export async function adapterNames(view: string): Promise<string[]> {
  try {
    await instance(['adapter=no such adapter'], view).requestAdapter()
    return []
  } catch (error) {
    return [...messageOf(error).matchAll(/^ \* .* name: '(.*)'$/gm)].map(([, name]) => name)
  }
}
