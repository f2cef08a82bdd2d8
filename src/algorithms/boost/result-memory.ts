const REUSED_STEPS = 16

/** Fresh pages would cost more than the copy into them, so a tree's first passes use the memory of the tree before. */
export class ResultMemory<Memory extends ArrayBufferLike> {
  private readonly byStep: Memory[] = []
  private readonly type: new (
    bytes: number,
  ) => Memory

  constructor(type: new (bytes: number) => Memory) {
    this.type = type
  }

  /** At least so many bytes, or undefined for a step that is too late to keep its own. */
  take(step: number, bytes: number): Memory | undefined {
    if (step >= REUSED_STEPS) return undefined
    if (!(this.byStep[step]?.byteLength >= bytes)) this.byStep[step] = new this.type(bytes)
    return this.byStep[step]
  }
}
