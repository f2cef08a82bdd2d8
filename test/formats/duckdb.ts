import {DuckDBInstance} from '@duckdb/node-api'

let instance: Promise<DuckDBInstance> | undefined

/** Writes a query's rows through DuckDB's own client, in the format that the path's ending says. */
export async function writeQuery(path: string, query: string, options = '') {
  instance ??= DuckDBInstance.create(':memory:', {threads: '1', autoinstall_known_extensions: 'false'})
  const connection = await (await instance).connect()
  await connection.run(`COPY (${query}) TO '${path}' ${options && `(${options})`}`)
  connection.closeSync()
  return path
}
