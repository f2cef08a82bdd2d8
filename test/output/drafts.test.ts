import {spawn} from 'node:child_process'
import {once} from 'node:events'
import {readdirSync, readFileSync} from 'node:fs'
import {describe, expect, it, vi} from 'vitest'
import {withOutput} from '../../src/output/sink.ts'
import {scratchFolder, startGpumine} from '../support/cli.ts'

const scratch = scratchFolder()
const hidden = (start: string) => readdirSync(scratch.folder).filter((name) => name.startsWith(`.${start}`))
const save = (name: string, text: string) => withOutput(scratch.path(name), (write) => write(text))

describe('the hidden files of an output', () => {
  it('outlast another run while theirs lives, and are removed by the next once it is killed', async () => {
    const args = ['generate', 'blobs', '--size', '1TB', '--threads', 1, '--output', scratch.path('big.parquet')]
    const {child, ended} = startGpumine(args)
    try {
      await vi.waitFor(() => expect(hidden('big')).toHaveLength(2), 60_000)
      await save('big.parquet', 'meanwhile')
    } finally {
      child.kill('SIGKILL')
    }
    await ended
    expect(hidden('big')).toHaveLength(2)
    await save('big.parquet', 'next')
    expect([hidden('big'), readFileSync(scratch.path('big.parquet'), 'utf8')]).toEqual([[], 'next'])
  })

  it("include the first release's and those of an earlier process with this id, but no other file's", async () => {
    const others = ['.a.csv.gz.0123456789ab.tmp', '.a.csv.mine.tmp']
    for (const name of ['.a.csv.0123456789ab.tmp', `.a.csv.${process.pid}-0123456789ab.tmp`, ...others])
      scratch.write(name, '')
    await save('a.csv', '')
    expect(hidden('a').sort()).toEqual(others)
  })

  it.runIf(process.platform === 'linux')('include those of a process that has ended unheeded', async () => {
    const parent = spawn('sh', ['-c', 'sleep 0.2 & echo $!; exec sleep 100'])
    try {
      const processId = Number(await once(parent.stdout, 'data'))
      await vi.waitFor(() => expect(readFileSync(`/proc/${processId}/stat`, 'utf8')).toContain(') Z '), 60_000)
      scratch.write(`.z.csv.${processId}-0123456789ab.tmp`, '')
      await save('z.csv', '')
      expect(hidden('z')).toEqual([])
    } finally {
      parent.kill()
    }
  })

  it('do not disturb each other within one process', async () => {
    const name = `${'é'.repeat(120)}.csv`
    await withOutput(scratch.path(name), async (write) => {
      await save(name, 'inner')
      await write('outer')
    })
    expect([hidden('é'), readFileSync(scratch.path(name), 'utf8')]).toEqual([[], 'outer'])
  })
})
