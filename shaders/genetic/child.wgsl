// The genome that an invocation is making, and its scratch words.
// Reference: assembly/genetic/genes.ts.
//
// Shape     A few words stay in registers, which an index cannot address, so they are picked by comparison. A longer
//           genome is a private array. The longest are made in place, because drivers set private memory aside for
//           every invocation that could be resident.

const CODE_MASK = 0xffffffffu >> (32 - GENE_BITS);
// The lowest bit of each code in a word.
const LOWEST_BITS = (0xffffffffu >> (32 - GENES_PER_WORD * GENE_BITS)) / CODE_MASK;

// In `children` and in `spare`.
var<private> child_start: u32;
var<private> scratch_start: u32;

//#if IS_IN_PLACE
fn word(at: u32) -> u32 {
  return children[child_start + 1u + at];
}

fn set_word(at: u32, value: u32) {
  children[child_start + 1u + at] = value;
}

fn scratch(at: u32) -> u32 {
  return spare[scratch_start + at];
}

fn set_scratch(at: u32, value: u32) {
  spare[scratch_start + at] = value;
}

fn save_child() {}
//#else
var<private> words: array<u32, WORD_COUNT>;
var<private> scratch_words: array<u32, max(1, SCRATCH_WORD_COUNT)>;

fn word(at: u32) -> u32 {
  //#if IS_IN_REGISTERS
  var value = 0u;
  //#unroll w WORD_COUNT
  value = select(value, words[$w], at == $w);
  //#end
  return value;
  //#else
  return words[at];
  //#end
}

fn set_word(at: u32, value: u32) {
  //#if IS_IN_REGISTERS
  //#unroll w WORD_COUNT
  words[$w] = select(words[$w], value, at == $w);
  //#end
  //#else
  words[at] = value;
  //#end
}

fn scratch(at: u32) -> u32 {
  return scratch_words[at];
}

fn set_scratch(at: u32, value: u32) {
  scratch_words[at] = value;
}

fn save_child() {
  //#each at WORD_COUNT
  children[child_start + 1u + at] = word(at);
  //#end
}
//#end

// A set of numbers below GENE_COUNT, as bits in the first scratch words.
fn fill_marks(bits: u32) {
  for (var at = 0u; at < MARK_WORD_COUNT; at++) {
    set_scratch(at, bits);
  }
}

fn is_marked(number: u32) -> bool {
  return ((scratch(number / 32u) >> (number % 32u)) & 1u) == 1u;
}

fn set_mark(number: u32, mark: bool) {
  set_scratch(number / 32u, insertBits(scratch(number / 32u), u32(mark), number % 32u, 1u));
}

fn code_in(packed: u32, at: u32) -> u32 {
  return (packed >> (at % GENES_PER_WORD * GENE_BITS)) & CODE_MASK;
}

fn code(at: u32) -> u32 {
  return code_in(word(at / GENES_PER_WORD), at);
}

fn set_code(at: u32, value: u32) {
  //#if IS_IN_REGISTERS
  // Comparisons find the word sooner than a division.
  var shift = at * GENE_BITS;
  //#unroll w WORD_COUNT
  shift -= select(0u, GENES_PER_WORD * GENE_BITS, ($w + 1 < WORD_COUNT) & (at >= ($w + 1) * GENES_PER_WORD));
  //#end
  //#unroll w WORD_COUNT
  let is_in_$w = (at >= $w * GENES_PER_WORD) & (($w + 1 == WORD_COUNT) | (at < ($w + 1) * GENES_PER_WORD));
  words[$w] = select(words[$w], (words[$w] & ~(CODE_MASK << shift)) | (value << shift), is_in_$w);
  //#end
  //#else
  let shift = at % GENES_PER_WORD * GENE_BITS;
  set_word(at / GENES_PER_WORD, (word(at / GENES_PER_WORD) & ~(CODE_MASK << shift)) | (value << shift));
  //#end
}

fn swap_codes(one: u32, other: u32) {
  let kept = code(one);
  set_code(one, code(other));
  set_code(other, kept);
}
