import {GPU, type IKernelRunShortcut, Input} from 'gpu.js'
import {UserError} from '../../core/errors.ts'

/** GPU.js indexes with floats, and reads the wrong element past this many without a word. */
const MOST_ELEMENTS = 2 ** 24
/** Any GL device has textures of this size, and one such run blocks the thread only briefly. */
const TILE_ELEMENTS = 2 ** 20

/** f32[height][width]. A kernel reads it as `name[y][x]`. NaN does not survive the trip. */
export interface Grid {
  values: Float32Array
  width: number
}

export interface GpuJsKernel {
  /** A function as text, which no bundler or coverage tool rewrites. It returns one f32 for `this.thread.x`. */
  source: string
  /** Whole numbers, read as `this.constants.NAME`. Bound every loop by one: other loops stop after 1,000 turns. */
  constants: Record<string, number>
}

/** Cuts rows of so many elements into runs that are small enough for one call of a kernel. */
export function tilesOf(rowCount: number, rowElements: number): {first: number; count: number}[] {
  const size = Math.max(1, Math.floor(TILE_ELEMENTS / rowElements))
  return Array.from({length: Math.ceil(rowCount / size)}, (_, tile) => ({
    first: tile * size,
    count: Math.min(size, rowCount - tile * size),
  }))
}

function inputOf({values, width}: Grid): Input {
  if (values.length > MOST_ELEMENTS) {
    throw new UserError(
      `This job needs a table of ${values.length} numbers, and GPU.js reads at most ${MOST_ELEMENTS}.`,
      {
        code: 'too-large',
        cure: 'Make the model smaller, or pass --backend webgpu or --backend cpu.',
      },
    )
  }
  return new Input(values as unknown as number[], [width, values.length / width])
}

/** One GPU.js instance with its compiled kernels. */
export class GpuJs {
  private readonly gpu: GPU
  private readonly hasContext: boolean
  private readonly compiled = new Map<string, IKernelRunShortcut>()

  /** With no context, kernels run in GPU.js's cpu mode, which computes in f64 and rounds the result. */
  constructor(context?: WebGLRenderingContext) {
    this.hasContext = context !== undefined
    this.gpu = new GPU(context ? {context} : {mode: 'cpu'})
  }

  /** Runs the kernel for `this.thread.x` from 0 to `outputCount` − 1. */
  run({source, constants}: GpuJsKernel, outputCount: number, ...inputs: (Grid | number)[]): Float32Array {
    const key = JSON.stringify([source, constants, inputs.map((input) => typeof input !== 'number' && input.width)])
    const kernel =
      this.compiled.get(key) ??
      this.gpu.createKernel(source, {
        constants,
        constantTypes: Object.fromEntries(Object.keys(constants).map((name) => [name, 'Integer' as const])),
        // In cpu mode this makes GPU.js step through every grid by the output's width. Heights may vary without it there.
        dynamicArguments: this.hasContext,
        dynamicOutput: true,
        precision: 'single',
        tactic: 'precision',
      })
    this.compiled.set(key, kernel)
    kernel.setOutput([outputCount])
    return kernel(...inputs.map((input) => (typeof input === 'number' ? input : inputOf(input)))) as Float32Array
  }

  async close(): Promise<void> {
    await this.gpu.destroy()
  }
}
