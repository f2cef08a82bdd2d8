// Runs once before the tests, and fetches what they need into .cache/.
import {providePython} from './python.ts'
import {provideVulkan} from './vulkan.ts'

export default function setup() {
  provideVulkan()
  providePython()
}
