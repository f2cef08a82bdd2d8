// Preloaded into a timed command. Threads load it too.
if (require('node:worker_threads').isMainThread) process.on('exit', () => console.log(process.resourceUsage().maxRSS))
