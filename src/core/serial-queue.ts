/** Runs tasks one after another, in the order given. */
export class SerialQueue {
  private tail: Promise<unknown> = Promise.resolve()

  run<Result>(task: () => Result | Promise<Result>): Promise<Result> {
    const result = this.tail.then(task)
    this.tail = result.catch(() => {})
    return result
  }
}
