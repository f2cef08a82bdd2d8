import {afterAll, beforeAll} from 'vitest'
import {needs} from './needs.ts'
import {findSshd, type SshHosts, startSshHosts} from './sshd.ts'

/** Call inside `describe`. In a test, `ssh().hostsFile()` is a path for --hosts. The hosts have the tests' Vulkan driver. */
export function useSshHosts(count = 3): () => SshHosts {
  let hosts: SshHosts
  needs(findSshd(), 'sshd and ssh-keygen on Linux (openssh-server, openssh-client)')
  beforeAll(async () => {
    if (findSshd()) hosts = await startSshHosts(count)
  })
  afterAll(() => hosts?.stop())
  return () => hosts
}
