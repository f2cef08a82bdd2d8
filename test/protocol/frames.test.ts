import {PassThrough} from 'node:stream'
import fc from 'fast-check'
import {describe, expect, it} from 'vitest'
import {decode} from '../../src/core/codec.ts'
import {RemoteWorker} from '../../src/fleet/remote-worker.ts'
import {Log} from '../../src/fleet/transport.ts'
import {bodyOf, EMPTY_BODY, FrameError, FrameReader, framePieces} from '../../src/protocol/frames.ts'

const frameOf = (value: unknown, id = 1) => Buffer.concat(framePieces('reply', id, bodyOf(value)))

function read(chunks: Buffer[]) {
  const values: unknown[] = []
  const reader = new FrameReader(({json, parts}) => values.push(decode(json, parts)))
  for (const chunk of chunks) reader.push(chunk)
  return values
}

function edited(frame: Buffer, position: number, word: number) {
  frame.writeUInt32LE(word, position)
  return frame
}

describe('frames', () => {
  const leaf = fc.oneof(
    fc.double(),
    fc.bigInt(),
    fc.string({unit: 'binary'}),
    fc.float32Array(),
    fc.uint8Array(),
    fc.bigInt64Array(),
  )
  const key = fc.oneof(fc.constantFrom('$', 'v', '__proto__'), fc.string())
  const value = fc.dictionary(key, fc.oneof(leaf, fc.array(leaf)), {noNullPrototype: true})

  it('carry plain data unchanged, wherever the stream is cut', () => {
    const property = fc.property(fc.array(value), fc.array(fc.nat()), (values, cuts) => {
      const stream = Buffer.concat(values.map((item) => frameOf(item)))
      const ends = [0, ...cuts.map((cut) => cut % (stream.length + 1)), stream.length].sort(
        (left, right) => left - right,
      )
      expect(read(ends.slice(1).map((end, index) => stream.subarray(ends[index], end)))).toEqual(values)
    })
    fc.assert(property, {seed: 1})
  })

  it('carry an array that outgrows its first buffer', () => {
    const words = Uint32Array.from({length: 9_000_001}, (_, index) => index)
    const stream = frameOf(words)
    const chunks = Array.from({length: Math.ceil(stream.length / 65_536)}, (_, index) =>
      stream.subarray(index * 65_536, (index + 1) * 65_536),
    )
    expect(Buffer.from(read(chunks)[0].buffer).equals(Buffer.from(words.buffer))).toBe(true)
  })

  it('keep the layout of version 1', () => {
    const json = '{"$":"Uint8Array","v":0}'
    const expected = `474d0102 07000000 18000000 01000000 02000000 ${Buffer.from(json).toString('hex')} 0809`
    expect(frameOf(Uint8Array.of(8, 9), 7).toString('hex')).toBe(expected.replaceAll(' ', ''))
  })

  it.each([
    ['text', Buffer.from('Welcome to this fine machine\n'), 'not a frame'],
    ['another version', edited(frameOf(1), 0, 0x02094d47), 'version 9'],
    ['too much JSON', edited(frameOf(1), 8, 2 ** 32 - 1), 'oversized'],
    ['too many parts', edited(frameOf(1), 12, 2 ** 32 - 1), 'oversized'],
    ['too long a part', edited(frameOf(Uint8Array.of(1)), 16, 2 ** 32 - 1), 'oversized'],
  ])('refuse %s', (_, bytes, words) => {
    expect(() => read([bytes])).toThrow(FrameError)
    expect(() => read([bytes])).toThrow(words)
  })

  it('take memory for the bytes that came, not for the length that was announced', () => {
    const before = process.memoryUsage().arrayBuffers
    const reader = new FrameReader(() => expect.unreachable())
    reader.push(edited(frameOf(new Uint8Array(100)), 16, 2e9))
    expect(process.memoryUsage().arrayBuffers - before).toBeLessThan(50e6)
  })
})

describe('a worker behind a transport', () => {
  const beat = framePieces('beat', 0, EMPTY_BODY)[0]
  async function attach(timeoutMs = 60_000) {
    const [input, output] = [new PassThrough(), new PassThrough().resume()]
    input.write(beat)
    const transport = {input, output, ended: new Promise<string>(() => {}), log: new Log(), destroy: () => {}}
    return {input, worker: await RemoteWorker.attach('gpu1', transport, timeoutMs, new AbortController().signal)}
  }

  it.each([
    ['sends noise', (input) => input.write(Buffer.alloc(64, 7)), 'not a frame'],
    ['sends broken JSON', (input) => input.write(frameOf(12).fill('{', 16)), 'malformed frame'],
    [
      'names a part that is not there',
      (input) => input.write(edited(frameOf(Uint8Array.of()), 12, 0).fill('{"$":"Uint8Array","v":0}', 16)),
      'malformed frame',
    ],
    ['answers a call that nobody made', (input) => input.write(frameOf(1, 99)), 'answers no call'],
    ['hangs up inside a frame', (input) => input.end(frameOf('text').subarray(0, 18)), 'closed'],
  ])('is lost when it %s', async (_, misbehave, words) => {
    const {input, worker} = await attach()
    const call = worker.call('release', {id: 1})
    misbehave(input)
    await expect(call).rejects.toMatchObject({code: 'host-lost', host: 'gpu1', message: expect.stringContaining(words)})
    await expect(worker.call('release', {id: 2})).rejects.toMatchObject({code: 'host-lost'})
  })

  it('is lost when it falls silent, but not while a long frame trickles in', async () => {
    const {input, worker} = await attach(100)
    const slow = worker.call('release', {id: 1})
    for (const byte of frameOf('slow but alive')) {
      input.write(Buffer.of(byte))
      await new Promise((resolve) => setTimeout(resolve, 10))
    }
    expect(await slow).toBe('slow but alive')
    await expect(worker.call('release', {id: 2})).rejects.toThrow('Lost gpu1: it was silent for 0.1 s.')
  })
})
