import {distance} from 'fastest-levenshtein'

const sortedLetters = (text: string): string => text.split('').sort().join('')

/** The known word that was most likely meant, if any is near. Case counts for nothing, and swapped letters for little. */
function likeliestWord(typed: string, known: readonly string[]): string | undefined {
  const text = typed.toLowerCase()
  const costOf = (word: string): number => {
    const edits = distance(text, word)
    if (edits === 2 && sortedLetters(text) === sortedLetters(word)) return 1
    return text.length >= 3 && word.startsWith(text) ? Math.min(edits, 1.5) : edits
  }
  const [best] = known.map((word) => ({word, cost: costOf(word.toLowerCase())})).sort((a, b) => a.cost - b.cost)
  return best?.cost <= (text.length < 3 ? 0 : Math.max(1.5, text.length / 3)) ? best.word : undefined
}

/** A sentence to append to a message, with a space in front, or nothing. */
export function didYouMean(typed: string, known: readonly string[]): string {
  const word = likeliestWord(typed, known)
  return word === undefined ? '' : ` Did you mean "${word}"?`
}
