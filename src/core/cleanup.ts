const pending = new Set<() => void>()

function runPending(): void {
  for (const cleanup of pending) cleanup()
}

/**
 * Runs a synchronous clean-up if the process exits first, as it does on a signal or a closed pipe.
 * Returns a function that withdraws it.
 */
export function onExit(cleanup: () => void): () => void {
  if (pending.size === 0) process.on('exit', runPending)
  pending.add(cleanup)
  return () => {
    pending.delete(cleanup)
    if (pending.size === 0) process.off('exit', runPending)
  }
}
