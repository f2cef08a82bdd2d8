import type {CardProbe} from '../backends/probe.ts'
import {abbreviated, countOf, printable} from '../core/terminal-text.ts'
import type {HostHealth} from './doctor.ts'

function cardText({model, uuid, memoryBytes, freeMemoryBytes = 0, isAllowed}: CardProbe): string {
  const memory = memoryBytes
    ? `${abbreviated(freeMemoryBytes)}B of ${abbreviated(memoryBytes)}B free`
    : 'free memory unknown without nvidia-smi'
  return [model, uuid, memory, !isAllowed && 'not allowed'].filter(Boolean).join(', ')
}

function findings({
  node,
  platform,
  coreCount = 0,
  memoryBytes = 0,
  freeMemoryBytes = 0,
  cards = [],
  backends = [],
}: HostHealth): string[][] {
  if (!node) return []
  const memory = `${abbreviated(memoryBytes)}B of memory, ${abbreviated(freeMemoryBytes)}B free`
  return [
    ['node', `${node.version} at ${node.path}`],
    ['machine', `${platform}, ${countOf(coreCount, 'core')}, ${memory}`],
    ...cards.map((card) => [`card ${card.index}`, cardText(card)]),
    ...backends.flatMap(({backend, device, reason, cure}) => [
      [backend, [device, reason && `no GPU: ${reason}`].filter(Boolean).join('; ')],
      ...(cure ? [['', cure]] : []),
    ]),
  ]
}

function verdict({backend, device, chosenCards = [], warnings = [], error}: HostHealth): string[][] {
  if (error) return [['error', error.message], ...(error.cure ? [['', error.cure]] : [])]
  const cards = chosenCards.length > 0 ? `, card ${chosenCards.join(', ')}` : ''
  return [['chosen', `${backend} on ${device}${cards}`], ...warnings.map(({message}) => ['warning', message])]
}

export function doctorText(hosts: readonly HostHealth[]): string {
  const section = (health: HostHealth): string =>
    [
      health.host,
      ...[...findings(health), ...verdict(health)].map(([label, text]) => `  ${label.padEnd(8)} ${text}`),
    ].join('\n')
  return printable(`${hosts.map(section).join('\n\n')}\n`)
}
