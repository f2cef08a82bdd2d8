import {Flags} from '@oclif/core'

/** For the commands that give --standardize no meaning of their own. */
export const standardizeFlag = Flags.boolean({
  helpGroup: 'STEP',
  summary: 'Give the features of --pca the variance 1 first.',
})
