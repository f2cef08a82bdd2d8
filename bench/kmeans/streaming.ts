// k-means on rows that do not fit the GPU, against the rate at which rows can be uploaded at all.
import type {Gpu} from '../../src/backends/webgpu/gpu.ts'
import {Uploader} from '../../src/backends/webgpu/uploader.ts'
import {withBackend} from '../device.ts'
import {type BenchOptions, check, figure, medianMs, table} from '../harness.ts'
import * as data from '../data.ts'
import {type Iterations, load, timeIterations} from './loaded.ts'

const ITERATION_COUNT = 5

/** Bytes a millisecond through the ring of staging buffers, with nothing else to do. */
async function uploadRate(gpu: Gpu, {values, columnCount}: data.Rows): Promise<number> {
  const rowCount = Math.min(values.length / columnCount, 4e6)
  const cells = values.subarray(0, rowCount * columnCount)
  const buffer = gpu.createBuffer('uploaded rows', cells.byteLength + 2 ** 16)
  const uploader = new Uploader(gpu, 2 ** 24)
  const ms = await medianMs(5, async () => {
    await Promise.all(await uploader.upload(buffer, columnCount, [{cells, start: 0, rowCount}]))
    await gpu.device.queue.onSubmittedWorkDone()
  })
  buffer.destroy()
  return cells.byteLength / ms
}

export async function kmeansStreaming({quick}: BenchOptions): Promise<void> {
  const rows = data.uniform(quick ? 2e5 : 8e6, 32)
  const start = data.startingRows(data.readerOf(rows), 23)
  const fit = (gpuMemoryBytes?: number): Promise<Iterations & {rate: number}> =>
    withBackend({backend: 'webgpu', gpuMemoryBytes}, async ({fleet, gpu}) => {
      const loaded = await load(fleet, rows)
      await timeIterations(loaded, start, 1)
      return {...(await timeIterations(loaded, start, ITERATION_COUNT)), rate: await uploadRate(gpu as Gpu, rows)}
    })
  const resident = await fit()
  const {byteLength} = rows.values
  const title = `k-means on ${figure(byteLength / 1e9)} GB, k = 23, streamed (uploads run at ${figure(resident.rate / 1e6)} GB/s)`
  const print = table(title, ['--gpu-memory', 'ms an iteration', 'Streamed, GB/s', 'Of the upload rate'])
  for (const megabytes of quick ? [7] : [256, 64]) {
    const {centroids, meanMs} = await fit(megabytes * 1e6)
    check(centroids.join() === resident.centroids.join(), 'streaming changed the centroids')
    // At most half of that memory holds resident rows.
    const rate = (byteLength - megabytes * 5e5) / meanMs
    print([`${megabytes}MB`, meanMs, rate / 1e6, `${figure((100 * rate) / resident.rate)}%`])
  }
}
