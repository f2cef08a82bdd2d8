import fc from 'fast-check'
import {describe, expect, it} from 'vitest'
import {BroadcastReceiver, BroadcastSender, broadcast} from '../../src/core/broadcast.ts'
import {decode, encode} from '../../src/core/codec.ts'

/** Both ends of a link, with the codec between them. */
function openLink() {
  const [sender, receiver] = [new BroadcastSender(), new BroadcastReceiver()]
  return (message: unknown) => {
    const {json, parts} = encode(sender.pack(message))
    const copies = parts.map((part) => part.slice().buffer)
    const byteCount = parts.reduce((sum, {length}) => sum + length, json.length)
    return {arrived: receiver.unpack(decode(json, copies)), byteCount}
  }
}

const ramp = (length: number) => Float32Array.from({length}, (_, index) => index)

describe('a broadcast', () => {
  it('crosses a link once, wherever it stands, and whole again to a link that lacks it', () => {
    const message = {deep: [{queries: broadcast(ramp(10_000))}], other: Number.NaN}
    const send = openLink()
    const [first, second, elsewhere] = [send(message), send(message), openLink()(message)]
    for (const {arrived} of [first, second, elsewhere]) expect(arrived).toEqual(message)
    expect([first, second, elsewhere].map(({byteCount}) => byteCount > 200)).toEqual([true, false, true])
  })

  it('goes on by its changes, also across two links and past versions that were never sent', () => {
    const [toWorker, toThread] = [openLink(), openLink()]
    let model = broadcast({trees: [ramp(1000)], centroids: ramp(10_000), scales: ramp(1000)})
    const first = toThread(toWorker(model).arrived).arrived
    for (const at of [5, 9000]) {
      const {trees, centroids, scales} = model.value
      model = broadcast({trees: [...trees, ramp(10)], centroids: centroids.with(at, -1), scales}, model)
    }
    const near = toWorker(model)
    const far = toThread(near.arrived)
    expect(far.arrived).toEqual(model)
    expect(Math.max(near.byteCount, far.byteCount)).toBeLessThan(600)
    expect(first.value.centroids).toEqual(ramp(10_000))
  })

  it('arrives as it was, whatever it follows', () => {
    const words = fc.array(fc.constantFrom(0, 0, 0, 0, 0, 0, 0, 0, -0, Number.NaN), {minLength: 60, maxLength: 60})
    const part = fc.oneof(
      words.map((values) => Float32Array.from(values)),
      fc.uint8Array({minLength: 3, maxLength: 4}),
      fc.array(fc.nat(1)),
      fc.constant(undefined),
    )
    const values = fc.array(fc.oneof(part, fc.dictionary(fc.constantFrom('a', 'b'), part, {noNullPrototype: true})))
    fc.assert(
      fc.property(values, (versions) => {
        const send = openLink()
        let latest
        for (const value of versions) {
          latest = broadcast(value, latest)
          expect(send(latest).arrived.value).toEqual(value)
        }
      }),
    )
  })

  it('is dropped once many others have passed, and then sent again', () => {
    const send = openLink()
    const old = broadcast(ramp(10_000))
    send(old)
    for (let count = 0; count < 70; count++) send(broadcast(count))
    const {arrived, byteCount} = send(old)
    expect(arrived).toEqual(old)
    expect(byteCount).toBeGreaterThan(40_000)
  })
})
