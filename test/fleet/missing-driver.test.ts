// A machine where CUDA works and Vulkan does not, as its files would show it.
import {expect, it, vi} from 'vitest'
import {explainAbsence} from '../../src/backends/webgpu/adapter.ts'

const present = vi.hoisted(() => ({names: [] as string[]}))
vi.mock('node:fs', () => ({
  existsSync: (path) => present.names.some((name) => path.endsWith(name)),
  readdirSync: () => [],
}))

it.each([
  [[], 'libvulkan.so.1 and libEGL.so.1 cannot be found', 'apt-get install libvulkan1 libegl1'],
  [['libvulkan.so.1'], 'libEGL.so.1 cannot be found', 'apt-get install libegl1'],
  [['libvulkan.so.1', 'libEGL.so.1'], 'nvidia_icd.json', 'NVIDIA_DRIVER_CAPABILITIES'],
])('with an NVIDIA card and %j, the cure names what is missing', (libraries, reason, cure) => {
  present.names = ['/dev/nvidiactl', ...libraries]
  vi.stubEnv('VK_DRIVER_FILES', undefined).stubEnv('VK_ICD_FILENAMES', undefined)
  expect(explainAbsence()).toEqual({reason: expect.stringContaining(reason), cure: expect.stringContaining(cure)})
})
