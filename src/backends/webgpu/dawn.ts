import {existsSync} from 'node:fs'
import {createRequire} from 'node:module'
import {builtFile} from '../../core/built-files.ts'

interface Dawn {
  create(flags: string[]): GPU
}

/**
 * Subgroup matrices need the first two. Checks on every index cost the tensor kernel a third of its speed, so NVIDIA cards
 * go without unless GPUMINE_CHECKED is set. The tests on software drivers keep them.
 */
function toggles(hasNvidiaCard: boolean): string[] {
  const unchecked = hasNvidiaCard && !process.env.GPUMINE_CHECKED ? ['disable_robustness'] : []
  return ['allow_unsafe_apis', 'vulkan_enable_f16_on_nvidia', ...unchecked]
}

// Dawn crashes if this object is ever collected.
let instance: GPU | undefined

/** Loads Dawn, from beside the bundle on a host, or else from its package. Throws where it cannot load. */
export function dawn(hasNvidiaCard: boolean): GPU {
  if (!instance) {
    const deployed = builtFile('dawn.node')
    const platform = `${process.platform}-${process.platform === 'darwin' ? 'universal' : process.arch}`
    const library = createRequire(import.meta.url)(
      existsSync(deployed) ? deployed : `webgpu/dist/${platform}/dawn.node`,
    ) as Dawn
    const flags = [
      `enable-dawn-features=${toggles(hasNvidiaCard).join(',')}`,
      'disable-dawn-features=timestamp_quantization',
    ]
    instance = library.create(process.platform === 'linux' ? [...flags, 'backend=vulkan'] : flags)
  }
  return instance
}
