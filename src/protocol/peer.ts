import type {Readable, Writable} from 'node:stream'
import {messageOf} from '../core/errors.ts'
import {EMPTY_BODY, type Frame, FrameError, FrameReader, framePieces} from './frames.ts'

const BEATS_PER_TIMEOUT = 10
const MAX_BEAT_INTERVAL_MS = 3000

export interface Streams {
  input: Readable
  output: Writable
  /** For a stream that another thread holds: from now on that thread cuts the frames, and `input` only ends. */
  divertFrames?(listener: (news: FrameNews) => void): void
}

/** A frame, the bytes of part of one, or why the stream is malformed. */
export type FrameNews = {frame: Frame} | {isAlive: true} | {fault: string}

export const faultOf = (error: unknown): string =>
  error instanceof FrameError ? error.message : `it sent a malformed frame (${messageOf(error)})`

export interface PeerEnd {
  /** `closed`: the stream ended or broke. `silent`: the heartbeat lapsed. `malformed`: see `detail`. */
  cause: 'closed' | 'silent' | 'malformed'
  detail?: string
}

export interface PeerListener {
  /** Heartbeats too. What this throws counts as a malformed frame. */
  onFrame(frame: Frame): void
  /** Called at most once. */
  onEnd(end: PeerEnd): void
}

/** The other end of a transport, for a combiner or a worker: frames in both directions, and heartbeats. */
export class Peer {
  private readonly output: Writable
  private readonly listener: PeerListener
  private timer?: NodeJS.Timeout
  private silentBeatCount = 0
  private isOver = false

  constructor(streams: Streams, listener: PeerListener) {
    const {input, output} = streams
    this.output = output
    this.listener = listener
    const reader = new FrameReader((frame) => listener.onFrame(frame))
    const take = (read: () => void): void => {
      // Any byte is a sign of life, since a heartbeat can wait long behind a large frame.
      this.noteLife()
      try {
        if (!this.isOver) read()
      } catch (error) {
        this.end({cause: 'malformed', detail: faultOf(error)})
      }
    }
    input.on('data', (chunk: Buffer) => take(() => reader.push(chunk)))
    streams.divertFrames?.((news) =>
      take(() => {
        if ('fault' in news) throw new FrameError(news.fault)
        if ('frame' in news) listener.onFrame(news.frame)
      }),
    )
    const close = (): void => this.end({cause: 'closed'})
    input.on('end', close).on('close', close).on('error', close).resume()
    output.on('error', close)
    if (input.readableEnded || input.destroyed) queueMicrotask(close)
  }

  /** Silence is counted in beats and not by the clock, so that a pause on this side is not blamed on the other. */
  startHeartbeat(timeoutMs: number): void {
    const beatCount = Math.max(BEATS_PER_TIMEOUT, Math.ceil(timeoutMs / MAX_BEAT_INTERVAL_MS))
    const beat = (): void => {
      if (this.output.writableLength === 0) this.send(framePieces('beat', 0, EMPTY_BODY))
    }
    beat()
    this.timer = setInterval(() => {
      if (++this.silentBeatCount >= beatCount) this.end({cause: 'silent'})
      else beat()
    }, timeoutMs / beatCount)
  }

  noteLife(): void {
    this.silentBeatCount = 0
  }

  send(pieces: readonly Uint8Array[]): void {
    if (!this.isOver) for (const piece of pieces) this.output.write(piece)
  }

  /** Stops listening and beating. The streams stay open. */
  stop(): void {
    this.isOver = true
    clearInterval(this.timer)
  }

  private end(end: PeerEnd): void {
    if (this.isOver) return
    this.stop()
    this.listener.onEnd(end)
  }
}
