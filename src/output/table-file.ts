// Chooses a table's format by the name of its file.
import {type Write, withOutput} from './sink.ts'

export const TABLE_FORMATS = ['csv', 'parquet', 'npy'] as const
export type TableFormat = (typeof TABLE_FORMATS)[number]

export function formatOfPath(path: string): TableFormat | undefined {
  if (/\.(parquet|pq)$/i.test(path)) return 'parquet'
  if (/\.npy$/i.test(path)) return 'npy'
  return path === '-' || /\.csv(\.gz)?$/i.test(path) ? 'csv' : undefined
}

/** `withOutput`, with gzip for a name that ends in .gz. */
export async function withCsvOutput<Result>(path: string, produce: (write: Write) => Promise<Result>): Promise<Result> {
  if (!/\.gz$/i.test(path)) return withOutput(path, produce)
  const [{createGzip}, {pipeline}] = await Promise.all([import('node:zlib'), import('node:stream/promises')])
  return withOutput(path, async (write) => {
    const gzip = createGzip({chunkSize: 1 << 20, level: 3})
    const draining = pipeline(gzip, async (chunks: AsyncIterable<Buffer>) => {
      for await (const chunk of chunks) await write(chunk)
    })
    const producing = produce(
      (data) => new Promise((resolve, reject) => gzip.write(data, (error) => (error ? reject(error) : resolve()))),
    )
    const [result] = await Promise.all([producing.finally(() => gzip.end()), draining])
    return result
  })
}
