import {availableParallelism} from 'node:os'
import {defineConfig} from 'vitest/config'

const wgslAsText = {
  name: 'wgsl-as-text',
  transform: (source, id) => (id.endsWith('.wgsl') ? `export default ${JSON.stringify(source)}` : undefined),
}

export default defineConfig({
  plugins: [wgslAsText],
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: ['test/support/setup.ts'],
    // The default would leave one of CI's two cores idle.
    maxWorkers: Math.max(2, availableParallelism() - 1),
    // Generous, because software Vulkan on two busy cores is slow. No test measures time.
    testTimeout: 300_000,
    hookTimeout: 300_000,
  },
})
