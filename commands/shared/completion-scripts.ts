// Completion for each shell, written out in full so that pressing Tab starts no process. oclif's own plugin
// has no fish, and the libraries that have it start the program on each Tab, some through `eval` of the typed line.
import type {Command} from '@oclif/core'
import {commandName} from './command-words.ts'

interface FlagWord {
  word: string
  summary: string
  takesValue: boolean
  options: readonly string[]
}

/** What may follow some command words, such as none, `bayes` or `bayes train`. */
interface Place {
  path: string
  words: {word: string; summary: string}[]
  flags: FlagWord[]
  takesFiles: boolean
}

function flagWordsOf({flags}: Command.Loadable): FlagWord[] {
  return Object.entries(flags).flatMap(([name, flag]) => {
    if (flag.hidden) return []
    const words = [`--${name}`, flag.char && `-${flag.char}`, flag.type === 'boolean' && flag.allowNo && `--no-${name}`]
    const options = (flag.type === 'option' && flag.options) || []
    const summary = flag.summary ?? ''
    return words.flatMap((word) => (word ? {word, summary, takesValue: flag.type === 'option', options} : []))
  })
}

/** The longest paths come first, because the first match wins. */
function placesOf(commands: readonly Command.Loadable[]): Place[] {
  const byName = new Map(commands.map((command) => [commandName(command.id), command]))
  const paths = [...new Set([...byName.keys()].flatMap((name) => [name, name.split(' ')[0], '']))]
  const parentOf = (path: string): string => path.split(' ').slice(0, -1).join(' ')
  const help = {word: '--help', summary: 'Show help.', takesValue: false, options: []}
  const places = paths.map((path): Place => {
    const command = byName.get(path)
    const args = Object.values(command?.args ?? {})
    const children = paths.filter((other) => other !== '' && parentOf(other) === path)
    const words = [
      ...children.map((child) => ({word: child.slice(path.length).trim(), summary: byName.get(child)?.summary ?? ''})),
      ...args.flatMap(({options = []}) => options.map((word) => ({word, summary: ''}))),
    ]
    const flags = [...(command ? flagWordsOf(command) : []), help]
    return {path, words, flags, takesFiles: args.some(({options}) => !options)}
  })
  return places.sort((left, right) => right.path.length - left.path.length)
}

const wordsOf = (items: readonly {word: string}[]): string => items.map(({word}) => word).join(' ')

/** Sets `offers` and `files` from `typed`, `previous`, `current` and `depth`, in the syntax that bash and zsh share. */
function chooser(places: readonly Place[]): string {
  const branch = ({path, words, flags, takesFiles}: Place): string[] => {
    const valued = flags.filter(({takesValue}) => takesValue)
    const free = valued.filter(({options}) => options.length === 0).map(({word}) => word)
    return [
      `    ${path ? `"${path} "` : ''}*) case $previous in`,
      ...valued.flatMap(({word, options}) =>
        options.length > 0 ? `      ${word}) offers='${options.join(' ')}';;` : [],
      ),
      ...(free.length > 0 ? [`      ${free.join('|')}) files=1;;`] : []),
      `      *) if [[ $current == -* ]]; then offers='${wordsOf(flags)}'`,
      `        else files=${takesFiles ? 1 : ''}; [[ $depth == ${path ? path.split(' ').length : 0} ]] && offers='${wordsOf(words)}'; fi;;`,
      '    esac;;',
    ]
  }
  return ["  local offers='' files=''", '  case "$typed " in', ...places.flatMap(branch), '  esac'].join('\n')
}

const bashScript = (places: readonly Place[]): string => `_gpumine() {
  local depth=$((COMP_CWORD - 1)) current=\${COMP_WORDS[COMP_CWORD]} previous=\${COMP_WORDS[COMP_CWORD-1]}
  local typed="\${COMP_WORDS[*]:1:depth}"
  # Bash splits --flag=value at the equals sign.
  [[ $previous == = ]] && previous=\${COMP_WORDS[COMP_CWORD-2]}
  [[ $current == = ]] && current=
${chooser(places)}
  COMPREPLY=($(compgen -W "$offers" -- "$current"))
  [[ $files ]] || return 0
  compopt -o filenames 2>/dev/null
  while IFS= read -r file; do COMPREPLY+=("$file"); done < <(compgen -f -- "$current")
}
complete -F _gpumine gpumine
`

const zshScript = (places: readonly Place[]): string => `_gpumine() {
  local depth=$((CURRENT - 2)) current=$words[CURRENT] previous=$words[CURRENT-1]
  local typed="\${words[2,CURRENT-1]}"
${chooser(places)}
  compadd -- \${=offers}
  [[ -z $files ]] || _files
}
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit; }
compdef _gpumine gpumine
`

function fishScript(places: readonly Place[]): string {
  const quoted = (text: string): string => `'${text.replace(/[\\']/g, '\\$&')}'`
  const linesOf = ({path, words, flags, takesFiles}: Place): string[] => {
    const start = `complete -c gpumine -n '__gpumine_at "${path}"'`
    const right = `complete -c gpumine -n '__gpumine_right_after "${path}"'`
    const flagLine = ({word, summary, takesValue, options}: FlagWord): string => {
      const name = word.startsWith('--') ? `-l ${word.slice(2)}` : `-s ${word.slice(1)}`
      const value = options.length > 0 ? ` -x -a '${options.join(' ')}'` : takesValue ? ' -r -F' : ''
      return `${start} ${name}${value} -d ${quoted(summary)}`
    }
    return [
      ...(takesFiles ? [`${start} -F`] : []),
      ...words.map(({word, summary}) => `${right} -a ${word} -d ${quoted(summary)}`),
      ...flags.map(flagLine),
    ]
  }
  return `function __gpumine_typed
  echo (commandline -opc)[2..]
end
function __gpumine_right_after -a path
  test (__gpumine_typed) = "$path"
end
function __gpumine_at -a path
  set -l typed (__gpumine_typed)
  for known in ${places.flatMap(({path}) => (path ? quoted(path) : [])).join(' ')}
    if string match -q -- "$known *" "$typed "
      test "$known" = "$path"
      return
    end
  end
  test -z "$path"
end
complete -c gpumine -f
${places.flatMap(linesOf).join('\n')}
`
}

const SCRIPTS = {bash: bashScript, zsh: zshScript, fish: fishScript}

export function completionScript(shell: keyof typeof SCRIPTS, commands: readonly Command.Loadable[]): string {
  return SCRIPTS[shell](placesOf(commands.filter(({hidden}) => !hidden)))
}
