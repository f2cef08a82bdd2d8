// GPU.js reaches a GPU only through the native package `gl`, which is optional. This finds out what it would get.
import {createRequire} from 'node:module'
import {dirname} from 'node:path'
import {messageOf} from '../../core/errors.ts'
import type {Absence} from '../webgpu/adapter.ts'

export interface FoundContext {
  context: WebGLRenderingContext
  renderer: string
  isSoftware: boolean
}

interface HeadlessGl {
  (width: number, height: number, options: WebGLContextAttributes): WebGLRenderingContext | null
  WebGLRenderingContext: {prototype: WebGLRenderingContext}
}

const SOFTWARE_RENDERERS = /llvmpipe|softpipe|swrast|swiftshader|software|basic render|unknown/i

const SOFTWARE_ABSENCE: Absence = {
  reason: 'its OpenGL context is drawn in software',
  cure: 'Set DISPLAY to an X server that runs on the GPU.',
}

const BUILD_NEEDS =
  'That needs Python and a C++ compiler, and on Debian ' +
  '`apt-get install build-essential pkg-config libxi-dev libxext-dev libglu1-mesa-dev libglew-dev`.'

const requireBeside = createRequire(import.meta.url)

function explainPackage(error: unknown): Absence {
  let folder: string
  try {
    folder = dirname(requireBeside.resolve('gl'))
  } catch {
    const cure = `Install it beside gpumine with \`npm install -g gl\`, or name its node_modules in NODE_PATH. ${BUILD_NEEDS}`
    return {reason: 'the package gl is not installed', cure}
  }
  const [cause] = messageOf(error).split('\n')
  return {
    reason: `the package gl ${cause.includes('locate the bindings') ? 'is not built' : `does not load (${cause})`}`,
    cure: `Run \`npx node-gyp rebuild\` in ${folder}. ${BUILD_NEEDS}`,
  }
}

const lacksDisplay = (): boolean => process.platform === 'linux' && !process.env.DISPLAY

/** `gl` answers "ANGLE" for every device. The native class beneath it knows the real name. */
function rendererOf(gl: HeadlessGl, context: WebGLRenderingContext): string {
  try {
    const native = Object.getPrototypeOf(gl.WebGLRenderingContext.prototype) as WebGLRenderingContext
    const {_ctx: inner} = context.createBuffer() as {_ctx?: unknown}
    return String(native.getParameter.call(inner, context.RENDERER)).replace(/^ANGLE \((.*)\)$/, '$1')
  } catch {
    return 'an unknown renderer'
  }
}

export function closeContext({context}: FoundContext): void {
  ;(context.getExtension('STACKGL_destroy_context') as {destroy(): void} | null)?.destroy()
}

/** A GL context, which may be a software one, or why there is none. */
export function findContext(): FoundContext | Absence {
  let gl: HeadlessGl
  try {
    gl = requireBeside('gl') as HeadlessGl
  } catch (error) {
    return explainPackage(error)
  }
  const context = lacksDisplay() ? null : gl(2, 2, {preserveDrawingBuffer: true})
  if (!context) return {reason: 'the package gl gets no X display with OpenGL', cure: SOFTWARE_ABSENCE.cure}
  const renderer = rendererOf(gl, context)
  const found = {context, renderer, isSoftware: SOFTWARE_RENDERERS.test(renderer)}
  if (context.getExtension('OES_texture_float')) return found
  closeContext(found)
  return {reason: `${renderer} has no float textures`, cure: "Update the GPU's driver."}
}

/** The mode that GPU.js really runs in. Its own `mode` says "gpu" on the CPU too. */
export function deviceOf(found: FoundContext | Absence): {device: string; isGpu: boolean} {
  if (!('context' in found)) return {device: 'GPU.js cpu mode', isGpu: false}
  const device = `GPU.js headlessgl mode on ${found.renderer}${found.isSoftware ? ' (software)' : ''}`
  return {device, isGpu: !found.isSoftware}
}

export const absenceOf = (found: FoundContext | Absence): Absence => ('context' in found ? SOFTWARE_ABSENCE : found)

/** Cheap: false where looking for a context would be wasted. */
export const mayHaveContext = (): boolean => !lacksDisplay()
