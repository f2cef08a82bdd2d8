export interface Address {
  name: string
  user?: string
  port?: number
}

// An ssh config can hand these to a shell (ProxyCommand, Match exec), so they hold nothing that a shell would read.
export const USER_PATTERN = /^\w[\w.@+-]*$/
const NAME_PATTERN = /^[\w:][\w.:%+-]*$/

/** Reads `[user@]name[:port]`. An IPv6 address with a port stands in brackets. */
export function parseAddress(text: string): Address | undefined {
  const [, user, rest] = /^(?:(.*)@)?(.*)$/s.exec(text) ?? []
  const [, name = rest, digits] = /^\[(.*)\](?::(\d+))?$/.exec(rest) ?? /^([^:]*):(\d+)$/.exec(rest) ?? []
  const port = digits === undefined ? undefined : Number(digits)
  const isName = NAME_PATTERN.test(name) && name.split(':').length !== 2
  if (!isName || (user !== undefined && !USER_PATTERN.test(user))) return undefined
  if (port !== undefined && (port < 1 || port > 65_535)) return undefined
  return {name, ...(user && {user}), ...(port && {port})}
}
