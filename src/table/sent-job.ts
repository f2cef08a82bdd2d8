// A parse job has objects for every column, and serves all of a file's pieces. So it crosses to the threads as bytes,
// which each of them unpacks once.
import {deserialize, serialize} from 'node:v8'
import {inSharedMemory} from '../core/shared-changes.ts'
import type {TypedJob} from '../formats/columnar.ts'
import type {StagedTask} from './steps/task.ts'

interface SentJob extends Pick<TypedJob, 'seenTexts'> {
  id: number
  bytes: Uint8Array
}

export type SentTask = Omit<StagedTask, 'job'> & {job: SentJob}

const sentJobs = new WeakMap<TypedJob, SentJob>()
let sentJobCount = 0
/** A load and its read of the carried cells take turns. */
let receivedJobs: {id: number; job: TypedJob}[] = []

export function sentJobOf(job: TypedJob): SentJob {
  const {seenTexts, ...fixed} = job
  const sent = sentJobs.get(job) ?? {
    id: sentJobCount++,
    bytes: inSharedMemory(new Uint8Array(serialize(fixed))) as Uint8Array,
    seenTexts,
  }
  sentJobs.set(job, sent)
  return sent
}

export function receivedJobOf({id, bytes, seenTexts}: SentJob): TypedJob {
  const received = receivedJobs.find((known) => known.id === id) ?? {id, job: deserialize(bytes) as TypedJob}
  receivedJobs = [received, ...receivedJobs.filter((other) => other !== received).slice(0, 1)]
  return {...received.job, seenTexts}
}
