// The steps whose columns a kernel makes. They run on the CPU, in the thread that reads the block.
import {CpuChunk} from '../../backends/cpu/chunk.ts'
import {cpuKernels, type KernelSources} from '../../backends/kernel-sources.ts'
import type {ComputedColumn, Computer} from '../../table/steps/computer.ts'
import type {KernelCall} from './kernel-call.ts'

type Values = Uint32Array | Float32Array | Float64Array

function columnsOf(values: Values, width: number, classes?: KernelCall['classes']): ComputedColumn[] {
  if (classes && 'texts' in classes) return [{codes: new Int32Array(values), texts: classes.texts}]
  if (classes) return [new Float64Array(values).map((place) => classes.numbers[place])]
  if (!(values instanceof Float32Array)) return [new Float64Array(values)]
  return Array.from({length: width}, (_, slot) => {
    const column = new Float32Array(values.length / width)
    for (let row = 0; row < column.length; row++) column[row] = values[row * width + slot]
    return column
  })
}

export function computerOf(sources: KernelSources): Computer {
  const kernels = cpuKernels(sources)
  return async ({compute: name, parameters: call, plan, adds}, rows) => {
    const {parameters, member, classes} = call as KernelCall
    if (rows.rowCount === 0) return columnsOf(new Float32Array(), adds.length, classes)
    const chunk = new CpuChunk(plan.fields.length, rows.rowCount, kernels)
    try {
      await chunk.load([rows])
      const output = await chunk.run(name, parameters, rows.id)
      return columnsOf((member ? (output as Record<string, unknown>)[member] : output) as Values, adds.length, classes)
    } finally {
      await chunk.close()
    }
  }
}
