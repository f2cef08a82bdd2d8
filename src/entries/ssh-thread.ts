// A thread that holds some of a run's ssh2 connections.
import {type MessagePort, parentPort, workerData} from 'node:worker_threads'
import {serveLogins} from '../fleet/ssh/thread-side.ts'

serveLogins(parentPort as MessagePort, workerData)
