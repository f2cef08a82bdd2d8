import type {Gpu} from '../../../backends/webgpu/gpu.ts'

interface MatrixInfo {
  subgroupMinSize: number
  subgroupMaxSize: number
  subgroupMatrixConfigs?: Iterable<{
    componentType: string
    resultComponentType: string
    M: number
    N: number
    K: number
  }>
}

/** The subgroup's size, and the side of square f16 matrices that it multiplies into f32. */
export interface MatrixUnit {
  subgroup: number
  side: number
}

export function matrixUnit({device, adapterInfo}: Gpu): MatrixUnit | undefined {
  const {subgroupMinSize, subgroupMaxSize: subgroup, subgroupMatrixConfigs = []} = adapterInfo as unknown as MatrixInfo
  const features = ['shader-f16', 'subgroups', 'chromium-experimental-subgroup-matrix']
  if (!features.every((name) => device.features.has(name)) || subgroupMinSize !== subgroup) return undefined
  const squares = [...subgroupMatrixConfigs].filter(
    ({componentType, resultComponentType, M, N, K}) =>
      componentType === 'f16' && resultComponentType === 'f32' && M === N && N === K,
  )
  const side = [16, 8].find((size) => subgroup % size === 0 && squares.some(({M}) => M === size))
  return side && subgroup <= 32 ? {subgroup, side} : undefined
}
