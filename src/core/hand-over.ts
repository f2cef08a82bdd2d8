const handedOver = new WeakSet<ArrayBufferLike>()

/** Promises that nothing here will use this array's memory again, so that it may move to another thread uncopied. */
export function handOver<View extends ArrayBufferView>(view: View): View {
  if (view.buffer instanceof ArrayBuffer) handedOver.add(view.buffer)
  return view
}

export const isHandedOver = ({buffer}: ArrayBufferView): boolean => handedOver.has(buffer)

/** The memory that was handed over among `value` and its direct fields or items. */
export function movableBuffers(value: unknown): ArrayBuffer[] {
  if (typeof value !== 'object' || value === null) return []
  const parts: unknown[] = ArrayBuffer.isView(value) ? [value] : Object.values(value)
  const buffers = parts.flatMap((part) => (ArrayBuffer.isView(part) ? (part.buffer as ArrayBuffer) : []))
  return [...new Set(buffers)].filter((buffer) => handedOver.has(buffer))
}
