export const tuned = (name: string, value: number): number => Number(process.env[`GPUMINE_TUNE_${name}`] ?? value)
