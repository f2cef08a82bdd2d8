import {existsSync, readdirSync} from 'node:fs'
import {messageOf} from '../../core/errors.ts'

export interface FoundAdapter {
  adapter: GPUAdapter
  name: string
  isSoftware: boolean
}

/** Why there is no hardware adapter, and what would give one. */
export interface Absence {
  reason: string
  cure: string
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

/** The best adapter, which may be a software one, or why there is none. */
export async function findAdapter(): Promise<FoundAdapter | Absence> {
  let gpu: GPU
  try {
    gpu = (await import('./dawn.ts')).dawn(hasNvidiaCard())
  } catch (error) {
    return {
      reason: `Dawn does not load (${messageOf(error).split('\n')[0]})`,
      cure: 'It needs glibc 2.34 or later on Linux. --backend cpu works without it.',
    }
  }
  const adapter = await gpu.requestAdapter({powerPreference: 'high-performance'}).catch(() => null)
  if (!adapter) return explainAbsence()
  const {architecture, device, isFallbackAdapter} = adapter.info
  const isSoftware = isFallbackAdapter || /software|swiftshader|warp/i.test(architecture)
  // Dawn gives the name as a slug, such as nvidia-h200.
  const words = device.split('-').filter(Boolean).join(' ')
  return {adapter, isSoftware, name: isSoftware ? `${words} (software)` : words.toUpperCase()}
}
