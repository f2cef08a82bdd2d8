// Files that a release wrote. They never change: a new format gets a new fixture. The checkpoints and the naive Bayes
// model are opened beside their algorithms' tests.
import {describe, expect, it} from 'vitest'
import {readHostsFile} from '../../src/fleet/hosts-file.ts'
import {predictBayes, predictBoost, predictKMeans} from '../../src/index.ts'
import {gpumine, repositoryPath} from '../support/cli.ts'

const fixture = (name: string) => repositoryPath(`test/fixtures/${name}`)
const asCsv = async (name: string) => (await gpumine(['convert', fixture(name), '--to', 'csv', '--output', '-'])).stdout
const TABLE = 'when,size,kind\n1700000000,0.5,a\n1700000001,1.5,"b,c"\n1700000010,,a\n1700000011,7.25,a\n'

describe('version 1 of', () => {
  it('a k-means model keeps its scaling and its fill for a missing cell', async () => {
    const {stdout} = await gpumine(['kmeans', 'predict', fixture('kmeans-model-v1.json'), '--distance'], {stdin: TABLE})
    const cells = stdout.trim().split(/[\n,]/).slice(2).map(Number)
    // The deviations are 5.0249 and 2.5759, and the rows lie (0.5, 0.5) and (0.5, 2.0833) from their centroids.
    expect(cells).toEqual([0, 0.21812, 0, 0.21812, 1, 0.81487, 1, 0.81487].map((value) => expect.closeTo(value, 4)))
  })

  it('converted data holds every cell', async () => {
    expect(await asCsv('converted-v1.parquet')).toBe(TABLE)
    expect(await asCsv('converted-v1.npy')).toBe('1700000000,0.5\n1700000001,1.5\n1700000010,\n1700000011,7.25\n')
  })

  it('a hosts file keeps every field', async () => {
    const env = {VK_DRIVER_FILES: '/etc/vulkan/icd.d/nvidia_icd.json'}
    const keys = {identityFile: /id_ed25519$/, knownHostsFile: /known_hosts$/, sshConfigFile: /config$/}
    expect(await readHostsFile(fixture('hosts-v1.json'))).toMatchObject([
      {isLocal: true},
      {user: 'ada', ...Object.fromEntries(Object.entries(keys).map(([key, end]) => [key, expect.stringMatching(end)]))},
      {user: 'grace', port: 2222},
      {port: 2222, weight: 2, workDir: '/scratch', env, files: ['/scratch/events/*.csv']},
      {weight: 0.1, backend: 'cpu', threads: 8, node: '/opt/node/bin/node', transport: 'openssh'},
    ])
  })
})

describe('a model with steps', () => {
  // Each holds a logarithm, a one-hot column and two components. Training saw no "west".
  const rows = Buffer.from('spend,visits,region\n2,1,south\n1000,8,west\n')

  it.each(['kmeans-model-v2.json', 'kmeans-v2.safetensors'])("in %s gives NumPy's distances", async (name) => {
    const {distances = []} = await predictKMeans(fixture(name), rows, {distance: true})
    expect([...distances]).toEqual([expect.closeTo(1.45262, 5), expect.closeTo(1.882849, 5)])
  })

  it('predicts the classes of raw rows', async () => {
    expect([...(await predictBayes(fixture('bayes-model-v3.json'), rows)).predictions]).toEqual([0, 1])
    expect([...(await predictBoost(fixture('boost-model-v2.json'), rows)).predictions]).toEqual([0, 1])
  })
})
