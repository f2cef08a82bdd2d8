// Each chunk has its own codes for a slot's texts. These give the whole dataset one order.
import type {Chunk} from '../../core/backend.ts'
import type {Pass} from '../../core/pass.ts'

/** A text slot, with every text that it holds anywhere in the dataset. */
export interface TextSlot {
  slot: number
  texts: string[]
}

/** For each of a chunk's codes, its place in `texts`. */
export function placesOfCodes(chunk: Chunk, {slot, texts}: TextSlot): number[] {
  const places = new Map(texts.map((text, place) => [text, place]))
  return (chunk.dictionaries[slot] ?? []).map((text) => {
    const place = places.get(text)
    if (place === undefined) throw new Error(`Slot ${slot} holds "${text}", which was not listed.`)
    return place
  })
}

/** Each slot's texts, sorted. */
export const LIST_TEXTS: Pass<{slots: number[]}, string[][]> = {
  name: 'texts.list',
  combine: (left, right) => left.map((texts, index) => [...new Set([...texts, ...right[index]])].sort()),
}
