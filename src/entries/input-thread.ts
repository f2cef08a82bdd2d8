import '../table/thread-main.ts'
import {provideModelSteps} from './model-steps.ts'

provideModelSteps()
