/** Where this process stands among its step's tasks on this node. Outside a step it is the only one. */
export function placeOnNode(env = process.env): {taskIndex: number; taskCount: number} {
  // "2(x3),1" is three nodes with two tasks each, then a node with one.
  const counts = (env.SLURM_STEP_TASKS_PER_NODE ?? '').split(',').flatMap((term) => {
    const [, count = 1, repeats = 1] = /^(\d+)(?:\(x(\d+)\))?$/.exec(term) ?? []
    return Array<number>(Number(repeats)).fill(Number(count))
  })
  const taskCount = counts[Number(env.SLURM_NODEID)] || 1
  return {taskIndex: (Number(env.SLURM_LOCALID) || 0) % taskCount, taskCount}
}
