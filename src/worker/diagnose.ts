import {availableParallelism, freemem, totalmem} from 'node:os'
import {probeBackends} from '../backends/probe.ts'
import type {Diagnosis} from '../protocol/calls.ts'

export async function diagnose(): Promise<Diagnosis> {
  const limitBytes = process.constrainedMemory() || Infinity
  return {
    node: {version: process.versions.node, path: process.execPath},
    platform: `${process.platform}-${process.arch}`,
    coreCount: availableParallelism(),
    memoryBytes: Math.min(totalmem(), limitBytes),
    freeMemoryBytes: Math.min(freemem(), limitBytes),
    backends: await probeBackends(),
  }
}
