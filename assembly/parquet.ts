// Decodes the pages of Parquet's numeric columns, for src/formats/parquet/pages.ts. Anything unsound traps.
export {countEqual, gather, unpackRuns} from './parquet/runs'
export {unsnap} from './parquet/snappy'
export {unzstd} from './parquet/zstd'
