import type {Card} from '../cards/list.ts'
import {underMask} from '../cards/mask.ts'
import {existsSync, readdirSync} from 'node:fs'
import {messageOf, systemCodeOf} from '../../core/errors.ts'

export interface FoundAdapter {
  adapter: GPUAdapter
  name: string
  isSoftware: boolean
  checksIndices: boolean
}

/** Why there is no hardware adapter, and what would give one. */
export interface Absence {
  reason: string
  cure: string
  /** `gpu-unknown`: it may be someone else's. `gpu-busy`: it may have room later. */
  code?: 'gpu-unknown' | 'gpu-busy'
}

export const hasNvidiaCard = (): boolean => existsSync('/dev/nvidiactl') || existsSync('/proc/driver/nvidia/version')

/** False only where Linux shows no graphics device at all, so that loading Dawn would be wasted. */
export function mayHaveGpu(): boolean {
  return process.platform !== 'linux' || hasNvidiaCard() || ['/dev/dri', '/dev/dxg', '/dev/mali0'].some(existsSync)
}

function hasLibrary(name: string): boolean {
  const multiarch = `${process.arch === 'x64' ? 'x86_64' : 'aarch64'}-linux-gnu`
  const system = [`/usr/lib/${multiarch}`, `/lib/${multiarch}`, '/usr/lib64', '/usr/lib', '/usr/local/lib']
  const folders = [...(process.env.LD_LIBRARY_PATH?.split(':') ?? []), ...system, '/usr/local/nvidia/lib64']
  return folders.some((folder) => existsSync(`${folder}/${name}`))
}

function hasNvidiaVulkanDriver(): boolean {
  const folders = ['/usr/share', '/etc', '/usr/local/share'].map((root) => `${root}/vulkan/icd.d`).filter(existsSync)
  const named = process.env.VK_DRIVER_FILES ?? process.env.VK_ICD_FILENAMES
  return (named ? [named] : folders.flatMap((folder) => readdirSync(folder))).some((name) => name.includes('nvidia'))
}

/** The likeliest cause of a missing hardware adapter. */
export function explainAbsence(): Absence {
  if (process.platform !== 'linux') return {reason: 'no GPU answers', cure: "Update the GPU's driver."}
  const needed = hasNvidiaCard()
    ? {'libvulkan.so.1': 'libvulkan1', 'libEGL.so.1': 'libegl1'}
    : {'libvulkan.so.1': 'libvulkan1'}
  const missing = Object.entries(needed).filter(([library]) => !hasLibrary(library))
  if (missing.length > 0) {
    return {
      reason: `${missing.map(([library]) => library).join(' and ')} cannot be found`,
      cure: `Install it, on Debian or Ubuntu with \`apt-get install ${missing.map(([, name]) => name).join(' ')}\`.`,
    }
  }
  if (!mayHaveGpu())
    return {reason: 'this machine shows no graphics device', cure: 'Use a host with a GPU, or --backend cpu.'}
  if (hasNvidiaCard() && !hasNvidiaVulkanDriver()) {
    return {
      reason: "NVIDIA's Vulkan driver (nvidia_icd.json) is not installed, or VK_DRIVER_FILES names another",
      cure: "Install the driver's graphics libraries. In a container, add `graphics` to NVIDIA_DRIVER_CAPABILITIES.",
    }
  }
  return {
    reason: 'no Vulkan driver offers a usable GPU',
    cure: "Update the GPU's driver. GPUMINE_VERBOSE=1 shows its messages.",
  }
}

function explainLoadFailure(error: unknown): Absence {
  if (systemCodeOf(error) === 'MODULE_NOT_FOUND') {
    const reason =
      'Dawn is not here: a host is sent none if its backend is cpu, or if there is no build for its platform'
    return {reason, cure: 'To examine its GPU, give it the backend auto.'}
  }
  const [cause] = messageOf(error).split('\n')
  if (/GLIBCXX_|CXXABI_|libstdc\+\+/.test(cause)) {
    return {
      reason: `Dawn needs libstdc++ 12 or later, which is missing here, as on RHEL 9 (${cause})`,
      cure: 'Without root: `micromamba create -p DIR -c conda-forge libstdcxx` (or the same with conda), then put DIR/lib in LD_LIBRARY_PATH. For a host, set that in its "env".',
    }
  }
  return {
    reason: `Dawn does not load (${cause})`,
    cure: 'It needs glibc 2.34 or later on Linux. --backend cpu works without it.',
  }
}

/** The best adapter, which may be a software one, or why there is none. With `card`, NVIDIA's others are hidden. */
export async function findAdapter(needsChecks = false, card?: Card): Promise<FoundAdapter | Absence> {
  const {loadDawn, requestAdapter} = await import('./dawn.ts')
  try {
    loadDawn()
  } catch (error) {
    return explainLoadFailure(error)
  }
  // Checks on every index cost the tensor kernel a third of its speed, so our own shaders go without on NVIDIA's cards.
  const checksIndices = needsChecks || !hasNvidiaCard() || Boolean(process.env.GPUMINE_CHECKED)
  const adapter = await underMask(card, () => requestAdapter(checksIndices, String(card?.minor))).catch(() => null)
  if (!adapter) return explainAbsence()
  const {architecture, device, isFallbackAdapter} = adapter.info
  const isSoftware = isFallbackAdapter || /software|swiftshader|warp/i.test(architecture)
  // Dawn gives the name as a slug, such as nvidia-h200.
  const words = device.split('-').filter(Boolean).join(' ')
  return {adapter, isSoftware, checksIndices, name: isSoftware ? `${words} (software)` : words.toUpperCase()}
}
