await import('./ready.js')
// npm runs scripts in the package's folder, but the user's paths are relative to where they typed the command.
process.chdir(process.env.INIT_CWD ?? '.')
await import('../bin/run.js')
