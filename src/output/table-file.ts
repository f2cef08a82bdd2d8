// Chooses a table's format by the name of its file.

export const TABLE_FORMATS = ['csv', 'tsv', 'jsonl', 'parquet', 'npy'] as const
export type TableFormat = (typeof TABLE_FORMATS)[number]

const SYNONYMS: Record<string, string> = {pq: 'parquet', ndjson: 'jsonl'}
const UNWRITTEN_FORMAT = /\.(arrow|bz2|feather|h5|json|npz|orc|xlsx?|xz|zip|zst)$/i

export const isGzipped = (path: string): boolean => /\.gz$/i.test(path)

export function formatOfPath(path: string): TableFormat {
  const ending = /\.(\w+?)(\.gz)?$/i.exec(path)?.[1].toLowerCase() ?? ''
  return TABLE_FORMATS.find((format) => format === ending || format === SYNONYMS[ending]) ?? 'csv'
}

/** The ending of a name that promises a format which gpumine does not write. */
export const foreignEndingOf = (path: string): string | undefined => UNWRITTEN_FORMAT.exec(path)?.[0]
