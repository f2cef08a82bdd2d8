export type Constants = Record<string, number | boolean>

/** Expands the lines up to the matching `//#end` or `//#else`, and says which of them it met. */
function expand(lines: string[], from: number, constants: Constants): {text: string; next: number; isElse: boolean} {
  const valueOf = (name: string): number | boolean => {
    if (name in constants || /^\d+$/.test(name)) return constants[name] ?? Number(name)
    throw new Error(`The shader needs the constant ${name}.`)
  }
  let text = ''
  let next = from
  while (next < lines.length) {
    const line = lines[next++]
    const [, directive, first, second] = /^\s*\/\/#(\w+) *(\S*) *(\S*)/.exec(line) ?? []
    if (directive === 'end' || directive === 'else') return {text, next, isElse: directive === 'else'}
    if (directive === 'unroll') {
      const body = expand(lines, next, constants)
      const counter = new RegExp(`\\$${first}(?![a-z])`, 'g')
      for (let index = 0; index < Number(valueOf(second)); index++) text += body.text.replace(counter, String(index))
      next = body.next
    } else if (directive === 'if') {
      const then = expand(lines, next, constants)
      const otherwise = then.isElse ? expand(lines, then.next, constants) : {text: '', next: then.next}
      text += valueOf(first) ? then.text : otherwise.text
      next = otherwise.next
    } else text += `${line}\n`
  }
  return {text, next, isElse: false}
}

/**
 * Joins WGSL files into one shader that is specialised to a shape. Each constant is declared as a `const`.
 * Lines between `//#unroll i COUNT` and `//#end` are repeated with `$i` counting from 0, because drivers keep such loops
 * and their arrays in slow memory. `//#if FLAG`, `//#else` and `//#end` choose lines.
 */
export function specialize(constants: Constants, ...sources: string[]): string {
  const lines = expand(sources.join('\n').split('\n'), 0, constants).text.split('\n')
  const isDirective = (line: string): boolean => /^(enable|requires|diagnostic)\b/.test(line)
  const declarations = Object.entries(constants).map(([name, value]) => `const ${name} = ${value};`)
  return [...new Set(lines.filter(isDirective)), ...declarations, ...lines.filter((line) => !isDirective(line))].join(
    '\n',
  )
}
