import type {Extent, Fleet} from '../../core/fleet.ts'
import {type JobReport, jobReport} from '../../core/job.ts'
import type {Run} from '../../core/run.ts'

export function boostReport(fleet: Fleet, run: Run, extent: Extent): JobReport {
  if (fleet.report().workers.some(({backend}) => backend === 'gpujs')) {
    run.note('cpu-kernels', "Boosted trees have no GPU.js kernels, so gpujs ran the CPU's, on one thread.")
  }
  return jobReport(fleet, run, extent)
}
