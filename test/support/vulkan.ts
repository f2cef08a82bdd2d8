import {spawnSync} from 'node:child_process'
import {existsSync, mkdirSync} from 'node:fs'
import {join} from 'node:path'
import {cacheFolder, LIBRARY_FOLDER, unpackDebianPackages} from './debian.ts'

const PROBE = `
  const gpu = (await import('webgpu')).create([])
  process.exit((await gpu.requestAdapter()) ? 0 : 1)`

function hasAdapter(env: object): boolean {
  return spawnSync(process.execPath, ['--input-type=module', '-e', PROBE], {env: {...process.env, ...env}}).status === 0
}

// Debian 12's own lavapipe is too old for Dawn. conda-forge's is the only software driver with subgroup matrices.
function lavapipe() {
  const prefix = join(cacheFolder, 'lavapipe')
  const manifest = join(prefix, `share/vulkan/icd.d/lvp_icd.${process.arch === 'x64' ? 'x86_64' : 'aarch64'}.json`)
  if (!existsSync(manifest))
    spawnSync('micromamba', ['create', '-qy', '-p', prefix, '-c', 'conda-forge', 'mesa-lavapipe'])
  return existsSync(manifest) ? manifest : undefined
}

function swiftShader() {
  const folder = unpackDebianPackages('swiftshader', ['chromium-common'])
  return folder && join(folder, 'usr/lib/chromium/vk_swiftshader_icd.json')
}

function withLoader(env: object) {
  const folder = unpackDebianPackages('vulkan-loader', ['libvulkan1'])
  const libraries = join(folder ?? '', LIBRARY_FOLDER)
  return {...env, LD_LIBRARY_PATH: [libraries, process.env.LD_LIBRARY_PATH].filter(Boolean).join(':')}
}

function findEnvironment() {
  // A login through sshd inherits nothing, so a driver that the caller's shell chose is passed on by name.
  const chosen = ['VK_ICD_FILENAMES', 'VK_DRIVER_FILES', '__EGL_VENDOR_LIBRARY_FILENAMES', 'LD_LIBRARY_PATH']
  if (hasAdapter({})) return Object.fromEntries(Object.entries(process.env).filter(([name]) => chosen.includes(name)))
  for (const driver of [lavapipe, swiftShader]) {
    const env = {VK_ICD_FILENAMES: driver()}
    if (!env.VK_ICD_FILENAMES) continue
    if (hasAdapter(env)) return env
    if (hasAdapter(withLoader(env))) return withLoader(env)
  }
  return undefined
}

/** Uses this machine's own adapter, or else a software driver. Test processes inherit the choice. */
export function provideVulkan() {
  // Compiling is most of what lavapipe costs, so all processes share one cache, whatever their homes.
  process.env.MESA_SHADER_CACHE_DIR ??= join(cacheFolder, 'shaders')
  mkdirSync(process.env.MESA_SHADER_CACHE_DIR, {recursive: true})
  const env = findEnvironment()
  if (env) Object.assign(process.env, env, {GPUMINE_TEST_VULKAN: JSON.stringify(env)})
}

/** The variables that give another process, such as a worker behind sshd, the same adapter. Undefined with no adapter. */
export function vulkanEnvironment(): Record<string, string> | undefined {
  return process.env.GPUMINE_TEST_VULKAN ? JSON.parse(process.env.GPUMINE_TEST_VULKAN) : undefined
}
