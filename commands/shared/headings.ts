const COLORS = {error: '1;31', warning: '1;33', note: '36'}

/** The first word of a message on stderr. It is coloured on a terminal, unless NO_COLOR is set. */
export function heading(kind: keyof typeof COLORS): string {
  const hasColor = process.stderr.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb'
  return hasColor ? `\u001b[${COLORS[kind]}m${kind}:\u001b[0m` : `${kind}:`
}
