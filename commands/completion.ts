import {Args} from '@oclif/core'
import {GpumineCommand} from './shared/command.ts'

const SHELLS = ['bash', 'zsh', 'fish'] as const

export class Completion extends GpumineCommand {
  static override summary = 'Print a script that completes commands and flags in your shell.'
  static override examples = [
    'gpumine completion bash >> ~/.bashrc',
    'gpumine completion zsh >> ~/.zshrc',
    'gpumine completion fish > ~/.config/fish/completions/gpumine.fish',
  ]
  static override args = {
    shell: Args.string({description: 'The shell.', ignoreStdin: true, options: [...SHELLS], required: true}),
  }

  async run(): Promise<void> {
    const {args} = await this.parse(Completion)
    const {completionScript} = await import('./shared/completion-scripts.ts')
    await this.print(completionScript(args.shell as (typeof SHELLS)[number], this.config.commands))
  }
}
