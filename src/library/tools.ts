// The functions that the library exports, and what they take.
import {COLUMNS, INPUT, NUMBER, oneOf, PATH, renamed, SIZE, SWITCH, TARGET} from '../core/option-kinds.ts'
import {publicFunction} from '../core/public-function.ts'
import * as cleaning from '../fleet/clean.ts'
import * as checking from '../fleet/doctor.ts'
import {TABLE_FORMATS} from '../output/table-file.ts'
import {COLUMN_OPTIONS, FLEET_OPTIONS, FORMAT_OPTIONS, RUN_OPTIONS} from '../primitives/shared-options.ts'
import * as converting from '../table/convert.ts'
import * as blobs from '../table/generate/blobs.ts'
import * as inflating from '../table/generate/inflate.ts'
import * as inspecting from '../table/inspect.ts'
import * as transforming from './transform.ts'

const READING = {...RUN_OPTIONS, ...FORMAT_OPTIONS, ...COLUMN_OPTIONS, threads: NUMBER}
const GENERATING = {
  ...RUN_OPTIONS,
  rows: NUMBER,
  sizeBytes: SIZE,
  size: renamed('sizeBytes', SIZE),
  seed: NUMBER,
  threads: NUMBER,
  output: PATH,
}

/** `gpumine inspect` */
export const inspectTable: typeof inspecting.inspectTable = publicFunction('inspectTable', inspecting.inspectTable, {
  arguments: {input: INPUT},
  options: READING,
})

/** `gpumine convert` */
export const convertTable: typeof converting.convertTable = publicFunction('convertTable', converting.convertTable, {
  arguments: {input: INPUT},
  options: {...READING, output: PATH, to: oneOf(TABLE_FORMATS), float32: SWITCH, guardFormulas: SWITCH},
  required: ['output'],
})

/** `gpumine transform` */
export const transform: typeof transforming.transform = publicFunction('transform', transforming.transform, {
  arguments: {input: INPUT},
  options: {...READING, ...FLEET_OPTIONS, seed: NUMBER, report: PATH, output: TARGET, guardFormulas: SWITCH},
  required: ['output'],
})

/** `gpumine generate blobs` */
export const generateBlobs: typeof blobs.generateBlobs = publicFunction('generateBlobs', blobs.generateBlobs, {
  options: {...GENERATING, features: NUMBER, k: NUMBER, clusters: renamed('k', NUMBER), labels: SWITCH},
})

/** `gpumine generate inflate` */
export const inflateTable: typeof inflating.inflateTable = publicFunction('inflateTable', inflating.inflateTable, {
  arguments: {input: INPUT},
  options: {...GENERATING, ...FORMAT_OPTIONS, exclude: COLUMNS},
})

/** `gpumine doctor` */
export const doctor: typeof checking.doctor = publicFunction('doctor', checking.doctor, {options: FLEET_OPTIONS})

/** `gpumine clean` */
export const clean: typeof cleaning.clean = publicFunction('clean', cleaning.clean, {options: FLEET_OPTIONS})
